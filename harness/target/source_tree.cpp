#include "harness/target/source_tree.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/system/digest.hpp"
#include "harness/system/parallel.hpp"
#include "harness/system/process.hpp"

namespace hllcheck {
namespace {

constexpr const char* kHllSource = "src/hyperloglog.c";
constexpr std::size_t kLargestSourceFile = std::size_t{256} << 20;

// Read after the tree's own Makefile. The flags are private to their targets, so that the tree does
// not take them for changed settings and start again. UBSan is kept from the rest of the server,
// whose own oddities would be blamed on a case. The hash reads unaligned words on purpose.
constexpr std::string_view kSanitizedMakefile = R"(
%.o: private FINAL_CFLAGS += -fsanitize=address -fno-omit-frame-pointer -g1 -w
hyperloglog.o sds.o: private FINAL_CFLAGS += -O1 -fsanitize=undefined -fno-sanitize=alignment
redis-server valkey-server: private FINAL_LDFLAGS += -fsanitize=address,undefined
)";

// What a build left in the tree changes nothing, and jemalloc is not used under ASan.
bool is_left_out(const fs::path& relative) {
  const std::string name = relative.filename();
  const std::string extension = relative.extension();
  const bool built_program = relative.parent_path() == "src" && extension.empty() &&
                             (name.starts_with("redis-") || name.starts_with("valkey-"));
  return name.starts_with('.') || relative == "deps/jemalloc" || relative == "src/release.h" ||
         name == "Makefile.dep" || built_program || extension == ".o" || extension == ".a" ||
         extension == ".d" || extension == ".so" || extension == ".rdb";
}

std::vector<fs::path> files_of(const fs::path& root) {
  std::vector<fs::path> files;
  for (const char* part : {"src", "deps", "utils", "modules"}) {
    if (!fs::is_directory(root / part)) {
      continue;
    }
    for (auto entry = fs::recursive_directory_iterator(root / part); entry != fs::end(entry);
         ++entry) {
      const fs::path relative = entry->path().lexically_relative(root);
      if (is_left_out(relative)) {
        entry.disable_recursion_pending();
      } else if (entry->is_regular_file()) {
        files.push_back(relative);
      }
    }
  }
  std::sort(files.begin(), files.end());
  return files;
}

// All get one time, so that make does not generate again the sources that a release ships.
void copy_tree(const fs::path& from, const fs::path& to) {
  const auto now = fs::file_time_type::clock::now();
  for (const fs::path& file : files_of(from)) {
    make_folder((to / file).parent_path());
    fs::copy_file(from / file, to / file);
    fs::permissions(to / file, fs::perms::owner_write, fs::perm_options::add);
    fs::last_write_time(to / file, now);
  }
}

fs::path root_within(const fs::path& folder, const std::string& name) {
  std::error_code ignored;
  if (fs::exists(folder / kHllSource, ignored)) {
    return folder;
  }
  std::vector<fs::path> entries(fs::directory_iterator(folder), {});
  if (entries.size() == 1 && fs::exists(entries[0] / kHllSource, ignored)) {
    return entries[0];
  }
  throw InputError(
      fmt::format("{} is no Redis or Valkey tree: it has no {}. Give the folder that holds src/ "
                  "and deps/, or a tarball of it.",
                  name, kHllSource));
}

void unpack(const fs::path& tarball, const fs::path& into) {
  const Ending ending = run_program({{"tar", "--extract", "--no-same-owner", "--file",
                                      fs::absolute(tarball), "--directory", into}},
                                    std::chrono::minutes(5));
  if (!ending.succeeded()) {
    throw InputError(fmt::format(
        "cannot unpack {}. Give a Redis or Valkey tree, or a tarball of one. tar says:\n{}",
        tarball.string(), last_lines(ending.output, 4)));
  }
}

std::string c_compiler() {
  for (const char* name : {"clang", "cc"}) {
    if (find_program(name) && find_program("make")) {
      return name;
    }
  }
  throw CheckError(
      "building a source: target needs make and a C compiler. On Debian: apt-get install make "
      "clang libclang-rt-dev");
}

}  // namespace

SourceTree open_source_tree(const std::string& name) {
  fs::path given = name.substr(kSourcePrefix.size());
  // A shell does not expand ~ after a colon.
  if (given.string().starts_with("~/")) {
    given = environment("HOME") + given.string().substr(1);
  }
  std::error_code ignored;
  if (!fs::exists(given, ignored)) {
    throw InputError(
        fmt::format("{} does not exist. Give a Redis or Valkey tree, or a tarball of one.", name));
  }
  const ScratchFolder unpacked;
  if (!fs::is_directory(given)) {
    unpack(given, unpacked.path());
  }
  const fs::path root = root_within(fs::is_directory(given) ? given : unpacked.path(), name);
  std::string listing;
  for (const fs::path& file : files_of(root)) {
    if (file != kHllSource) {
      listing += file.string() + '\0' + sha256(read_file(root / file, kLargestSourceFile));
    }
  }
  const std::string digest =
      short_digest(listing + read_file(root / kHllSource, kLargestSourceFile));
  const fs::path copy =
      cached("trees/" + digest, [&](const fs::path& draft) { copy_tree(root, draft); });
  return {name, copy, short_digest(listing)};
}

fs::path build_sanitized_server(const SourceTree& tree, Progress& progress) {
  const std::string compiler = c_compiler();
  const std::string settings = short_digest(compiler + std::string(kSanitizedMakefile));
  const char* program =
      fs::exists(tree.root / "src/valkey-cli.c") ? "valkey-server" : "redis-server";
  const auto build = [&](const fs::path& draft) {
    progress.say("Building the server of " + tree.name + " with sanitizers");
    // Whoever edits the HyperLogLog code and tries again waits for that one file.
    const fs::path work = cached(fmt::format("builds/{}-{}", tree.family, settings),
                                 [&](const fs::path& fresh) { copy_tree(tree.root, fresh); });
    const FileLock lock(work / "lock");
    write_file(work / kHllSource, read_file(tree.hll_source(), kLargestSourceFile));
    write_file(work / "src/sanitized.mk", kSanitizedMakefile);
    const Ending ending = run_program(
        {.command = {"make", "-C", work / "src", "-f", "Makefile", "-f", "sanitized.mk",
                     "-j" + std::to_string(usable_cores()), "CC=" + compiler, "MALLOC=libc",
                     "OPTIMIZATION=-O0", "DEBUG=", "USE_SYSTEMD=no", "BUILD_TLS=no", program},
         .environment = {"MAKEFLAGS=", "CFLAGS=", "CXXFLAGS=", "LDFLAGS="}},
        std::chrono::minutes(30));
    if (!ending.succeeded()) {
      throw CheckError(fmt::format("the server of {} does not build. The output ends:\n{}",
                                   tree.name, last_lines(ending.output, 20)));
    }
    fs::rename(work / "src" / program, draft / program);
  };
  return cached(fmt::format("servers/{}-{}", tree.root.filename().string(), settings), build) /
         program;
}

}  // namespace hllcheck
