#include "harness/compile/server_code.hpp"

#include "harness/base/text.hpp"
#include "harness/compile/server_parts.hpp"

namespace hllcheck::harness {
namespace {

constexpr std::size_t kLargestCommand = 1 << 20;
constexpr const char* kServersOwnMain = "-Wl,--defsym=main=hllcheck_server_main";

// Clang stops at some of the habits of old C unless it is told to see none.
Arguments without_warnings(bool is_clang) { return {is_clang ? "-Wno-everything" : "-w"}; }

// UBSan is kept from the rest of the server, whose own oddities would be blamed on a case.
Arguments make_settings(const Toolchain& tools) {
  return {"CC=" + joined(tools.c_compiler(), " "), "CXX=" + joined(tools.cxx_compiler(), " "),
          "HLLCHECK_FLAGS=-fsanitize=address -fno-omit-frame-pointer -g1 " +
              without_warnings(tools.c_compiler_is_clang()).front(),
          "HLLCHECK_STRING_FLAGS=-fsanitize=undefined -fno-sanitize=alignment"};
}

// MemorySanitizer must see every write, so the libraries in deps/ get it too, through CC. Old code
// passes arguments that it has not set, and never reads.
Arguments make_settings_for_initialisation(const Toolchain& tools) {
  const Arguments checks{"-fsanitize=memory", "-fsanitize-memory-track-origins",
                         "-fno-sanitize-memory-param-retval"};
  return {"CC=" + joined(tools.clang() + checks, " "),
          "CXX=" + joined(tools.clang_cxx() + checks, " "), "CCC_OVERRIDE_OPTIONS=O0",
          "HLLCHECK_FLAGS=-g1 " + without_warnings(true).front()};
}

// The arguments that the Makefile gave to a command, but for its output.
Arguments recorded(const fs::path& file) {
  const std::string text = read_file(file, kLargestCommand);
  const std::vector<std::string_view> lines = lines_of(text);
  return {lines.begin(), lines.end()};
}

}  // namespace

ServerCode::ServerCode(SourceTree tree, const Toolchain& tools)
    : tree_(std::move(tree)),
      tools_(tools),
      parts_with_asan_(server_parts(tree_, tools, make_settings(tools), "sanitizers")) {}

fs::path ServerCode::parts_for(Instrumentation instrumentation) const {
  return instrumentation == Instrumentation::initialisation
             ? server_parts(tree_, tools_, make_settings_for_initialisation(tools_),
                            "MemorySanitizer")
             : parts_with_asan_;
}

// Reports name the file as it is in the user's tree, not the copy in the cache.
Arguments ServerCode::compiler_for(const Source& /*source*/,
                                   Instrumentation instrumentation) const {
  const fs::path parts = parts_for(instrumentation);
  Arguments command = in_folder(parts) + (is_cxx() ? tools_.clang_cxx() : tools_.clang()) +
                      recorded(parts / "hllcheck-compile.txt") + without_warnings(true) +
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

fs::path ServerCode::link(const std::string& program, const Arguments& ours,
                          Instrumentation instrumentation) const {
  const Source source = sources().front();
  const Arguments object = instrumented_objects(
      tools_, {compiler_for(source, instrumentation) + Arguments{source.path}}, instrumentation);
  const fs::path parts = parts_for(instrumentation);
  return tools_.make(program, in_folder(parts) + tools_.clang_cxx() + Toolchain::quick_linker() +
                                  Arguments{sanitizers_for(instrumentation)} + ours + object +
                                  recorded(parts / "hllcheck-link.txt"));
}

// With Clang, it shares its HyperLogLog object file with the fuzzers.
fs::path ServerCode::server() const {
  if (tools_.c_compiler_is_clang()) {
    return link("server", {kServersOwnMain}, Instrumentation::guidance);
  }
  const Arguments compiler =
      in_folder(parts_with_asan_) + (is_cxx() ? tools_.cxx_compiler() : tools_.c_compiler());
  const Arguments object = tools_.objects(
      {compiler + recorded(parts_with_asan_ / "hllcheck-compile.txt") +
       Arguments{"-O1", kSanitizers, "-fsanitize=float-cast-overflow", "-fno-sanitize=alignment",
                 "-ffile-prefix-map=" + tree_.root.string() + "/=", tree_.root / tree_.hll_file}});
  return tools_.make("server", compiler + Arguments{kSanitizers, kServersOwnMain} + object +
                                   recorded(parts_with_asan_ / "hllcheck-link.txt"));
}

fs::path ServerCode::server_for_initialisation() const {
  return link("server", {kServersOwnMain}, Instrumentation::initialisation);
}

std::vector<UserCode::Source> ServerCode::sources() const {
  return {{tree_.hll_file, tree_.root / tree_.hll_file}};
}

std::optional<std::string> ServerCode::own_file(const std::string& file) const {
  const fs::path path = fs::path(file).lexically_normal();
  for (const fs::path& candidate : {path, "src" / path.filename()}) {
    if (candidate == tree_.hll_file || tree_.digests.contains(candidate)) {
      return candidate;
    }
  }
  return std::nullopt;
}

fs::path ServerCode::users_path(const std::string& name) const {
  return (tree_.users_root / name).lexically_normal();
}

}  // namespace hllcheck::harness
