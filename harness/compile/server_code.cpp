// A tree's whole server, built by its own Makefile with ASan.
#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/compile/kit.hpp"
#include "harness/compile/source_tree.hpp"
#include "harness/compile/user_code.hpp"
#include "harness/system/digest.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck::harness {
namespace {

// Clang treats some habits of old C as errors, unless all warnings are off.
constexpr const char* kNoClangWarnings = "-Wno-everything";
constexpr const char* kServersOwnMain = "-Wl,--defsym=main=hllcheck_server_main";
constexpr const char* kMakeGoal = "hllcheck-parts";
// In these, server.mk records the arguments of the Makefile's commands, one a line.
constexpr const char* kCompileArguments = "hllcheck-compile.txt";
constexpr const char* kLinkArguments = "hllcheck-link.txt";
// A line for each file that a build was made from: its digest, a space, and its path.
constexpr const char* kListingFile = "hllcheck-files.txt";
constexpr std::size_t kLargestListing = 16 << 20;

Arguments lines_in(const fs::path& file) {
  const std::string text = read_file(file, kLargestListing);
  const std::vector<std::string_view> lines = lines_of(text);
  return {lines.begin(), lines.end()};
}

std::string listing_of(const SourceTree& tree) {
  std::string listing;
  for (const auto& [file, digest] : tree.digests) {
    listing += fmt::format("{} {}\n", digest, file);
  }
  return listing;
}

// The compiler lists what each object file in src depends on, but not for libraries and modules.
bool does_make_track(const fs::path& file) {
  const std::string extension = file.extension();
  return file.parent_path() == "src" && !file.string().ends_with("module.h") &&
         (extension == ".c" || extension == ".cpp" || extension == ".h");
}

// The files in which a finished build differs from the tree; nothing if it cannot be brought up to
// date.
std::optional<std::vector<fs::path>> files_to_replace(const fs::path& build,
                                                      const SourceTree& tree) {
  if (!fs::exists(build / "src" / kMakeGoal) || !fs::exists(build / "src/server.d") ||
      !fs::exists(build / kListingFile)) {
    return std::nullopt;
  }
  const Arguments lines = lines_in(build / kListingFile);
  std::vector<fs::path> changed;
  auto line = lines.begin();
  for (const auto& [file, digest] : tree.digests) {
    if (line == lines.end() || line->substr(line->find(' ') + 1) != file) {
      return std::nullopt;
    }
    if (!(line++)->starts_with(digest)) {
      changed.emplace_back(file);
    }
  }
  const bool fits = line == lines.end() && std::ranges::all_of(changed, does_make_track);
  return fits ? std::optional(changed) : std::nullopt;
}

bool copy_nearest_build(const SourceTree& tree, const std::string& way, const fs::path& folder) {
  fs::path nearest;
  std::vector<fs::path> fewest;
  for (const fs::directory_entry& build : fs::directory_iterator(folder.parent_path())) {
    const auto changed =
        build.path().string().ends_with(way) ? files_to_replace(build, tree) : std::nullopt;
    if (changed && (nearest.empty() || changed->size() < fewest.size())) {
      nearest = build;
      fewest = *changed;
    }
  }
  if (nearest.empty()) {
    return false;
  }
  // The copy keeps the modification times, because make relies on them.
  run_build("a copy of an earlier build", {"cp", "--archive", nearest / ".", folder});
  fs::remove(folder / "src" / kMakeGoal);
  for (const fs::path& file : fewest) {
    fs::copy_file(tree.root / file, folder / file, fs::copy_options::overwrite_existing);
    fs::last_write_time(folder / file, fs::file_time_type::clock::now());
  }
  return true;
}

// Builds all of a tree's server but its HyperLogLog file, and returns the build's src folder in the
// cache. `settings` are for make, and `checks` tells the user what they turn on. If a tree that
// differs only in some source files was built in the same way, only what depends on those is
// compiled.
fs::path server_parts(const SourceTree& tree, const Toolchain& tools, const Arguments& settings,
                      const std::string& checks) {
  if (!find_program("make")) {
    throw CheckError(
        "cannot build a source: target, because make is not on PATH. Install the package make");
  }
  const fs::path makefile = kit_folder() / "harness/compile/server.mk";
  const std::string way = short_digest(tools.identity() + joined(settings, "\n") +
                                       read_file(makefile, kLargestListing));
  // The tree is built in its final folder, because a Makefile may use absolute paths.
  const auto copy_files = [&](const fs::path& folder) {
    if (!copy_nearest_build(tree, way, folder)) {
      copy_tree(tree.root, folder);
    }
    write_file(folder / kListingFile, listing_of(tree));
  };
  fs::path built = cached(fmt::format("builds/{}-{}", tree.family, way), copy_files) / "src";
  const FileLock lock(built / "hllcheck.lock");
  if (!fs::exists(built / kMakeGoal)) {
    tools.progress().say(fmt::format("Building the server of {} with {}", tree.name, checks));
    fs::copy_file(makefile, built / "hllcheck.mk", fs::copy_options::overwrite_existing);
    run_build("the server of " + tree.name,
              Arguments{"make", "-C", built, "-f", "hllcheck.mk",
                        "-j" + std::to_string(usable_cores()), kMakeGoal} +
                  settings);
  }
  return built;
}

// The rest of the server is built without UBSan, because its unrelated reports would be blamed on a
// case.
Arguments make_settings(const Toolchain& tools) {
  return {"CC=" + joined(tools.c_compiler(), " "), "CXX=" + joined(tools.cxx_compiler(), " "),
          "HLLCHECK_FLAGS=-fsanitize=address -fno-omit-frame-pointer -g1 " +
              std::string(tools.c_compiler_is_clang() ? kNoClangWarnings : "-w"),
          "HLLCHECK_STRING_FLAGS=-fsanitize=undefined -fno-sanitize=alignment"};
}

// MemorySanitizer must see every write, so the libraries in deps/ get it too, through CC. Old code
// passes arguments that it has not set, and never reads.
Arguments make_settings_for_initialisation(const Toolchain& tools) {
  const Arguments checks{"-fsanitize=memory", "-fsanitize-memory-track-origins",
                         "-fno-sanitize-memory-param-retval"};
  return {"CC=" + joined(tools.clang() + checks, " "),
          "CXX=" + joined(tools.clang_cxx() + checks, " "), "CCC_OVERRIDE_OPTIONS=O0",
          std::string("HLLCHECK_FLAGS=-g1 ") + kNoClangWarnings};
}

// The server's main() is renamed to hllcheck_server_main(). After an edit of the HyperLogLog file,
// only that file is compiled again.
class ServerCode final : public UserCode {
 public:
  ServerCode(SourceTree tree, const Toolchain& tools)
      : UserCode(tools),
        tree_(std::move(tree)),
        parts_with_asan_(server_parts(tree_, tools, make_settings(tools), "sanitizers")) {}

  [[nodiscard]] fs::path link(const std::string& program, const Arguments& ours,
                              Instrumentation instrumentation) const override {
    const Source source = sources().front();
    const Arguments object = instrumented_objects(
        tools_, {compiler_for(source, instrumentation) + Arguments{source.path}}, instrumentation);
    const fs::path parts = parts_for(instrumentation);
    return tools_.make(program, in_folder(parts) + tools_.clang_cxx() + Toolchain::quick_linker() +
                                    Arguments{sanitizers_for(instrumentation)} + ours + object +
                                    lines_in(parts / kLinkArguments));
  }

  // With Clang, it shares its HyperLogLog object file with the fuzzers.
  [[nodiscard]] fs::path server() const override {
    if (tools_.c_compiler_is_clang()) {
      return link("server", {kServersOwnMain}, Instrumentation::guidance);
    }
    const Arguments compiler =
        in_folder(parts_with_asan_) + (is_cxx() ? tools_.cxx_compiler() : tools_.c_compiler());
    const Arguments object = tools_.objects(
        {compiler + lines_in(parts_with_asan_ / kCompileArguments) +
         Arguments{
             "-O1", kSanitizers, "-fsanitize=float-cast-overflow", "-fno-sanitize=alignment",
             "-ffile-prefix-map=" + tree_.root.string() + "/=", tree_.root / tree_.hll_file}});
    return tools_.make("server", compiler + Arguments{kSanitizers, kServersOwnMain} + object +
                                     lines_in(parts_with_asan_ / kLinkArguments));
  }

  [[nodiscard]] fs::path server_for_initialisation() const override {
    return link("server", {kServersOwnMain}, Instrumentation::initialisation);
  }

  [[nodiscard]] bool is_library() const override { return false; }
  [[nodiscard]] bool is_plain_c() const override { return !is_cxx(); }
  [[nodiscard]] std::vector<Source> sources() const override {
    return {{tree_.hll_file, tree_.root / tree_.hll_file}};
  }

  // Reports name the file as it is in the user's tree, not the copy in the cache.
  [[nodiscard]] Arguments compiler_for(const Source& /*source*/,
                                       Instrumentation instrumentation) const override {
    const fs::path parts = parts_for(instrumentation);
    Arguments command = in_folder(parts) + (is_cxx() ? tools_.clang_cxx() : tools_.clang()) +
                        lines_in(parts / kCompileArguments) + Arguments{kNoClangWarnings} +
                        flags_for(instrumentation);
    if (instrumentation == Instrumentation::line_coverage) {
      return command;
    }
    if (instrumentation == Instrumentation::initialisation) {
      command.emplace_back("-fno-sanitize-memory-param-retval");
    }
    const std::string root = tree_.root.string();
    return command +
           Arguments{"-fsanitize-undefined-strip-path-components=-2", "-fdebug-compilation-dir=.",
                     "-fdebug-prefix-map=" + root + "/=", "-fmacro-prefix-map=" + root + "/="};
  }

  [[nodiscard]] std::optional<std::string> own_file(const std::string& file) const override {
    const fs::path path = fs::path(file).lexically_normal();
    for (const fs::path& candidate : {path, "src" / path.filename()}) {
      if (candidate == tree_.hll_file || tree_.digests.contains(candidate)) {
        return candidate;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] fs::path users_path(const std::string& name) const override {
    return (tree_.users_root / name).lexically_normal();
  }
  [[nodiscard]] Digests other_files() const override { return tree_.digests; }

 private:
  // The src folder in which make built the rest of the server to go with such code.
  [[nodiscard]] fs::path parts_for(Instrumentation instrumentation) const {
    return instrumentation == Instrumentation::initialisation
               ? server_parts(tree_, tools_, make_settings_for_initialisation(tools_),
                              "MemorySanitizer")
               : parts_with_asan_;
  }

  [[nodiscard]] bool is_cxx() const { return tree_.hll_file.extension() != ".c"; }

  SourceTree tree_;
  fs::path parts_with_asan_;
};

}  // namespace

std::unique_ptr<UserCode> open_server_code(const std::string& name, const Toolchain& tools) {
  return std::make_unique<ServerCode>(open_source_tree(name), tools);
}

}  // namespace hllcheck::harness
