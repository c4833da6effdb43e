#include "harness/compile/source_tree.hpp"

#include <fmt/format.h>

#include "harness/system/digest.hpp"
#include "harness/system/process.hpp"

namespace hllcheck::harness {
namespace {

constexpr std::size_t kLargestSourceFile = std::size_t{256} << 20;

// Empty if there is none. KeyDB's is C++.
fs::path hll_file_in(const fs::path& root) {
  for (const char* file : {"src/hyperloglog.c", "src/hyperloglog.cpp"}) {
    if (std::error_code ignored; fs::exists(root / file, ignored)) {
      return file;
    }
  }
  return {};
}

// What a build left in the tree changes nothing, and jemalloc is not used under ASan.
bool is_left_out(const fs::path& relative) {
  const std::string name = relative.filename();
  const std::string extension = relative.extension();
  const bool built_program =
      relative.parent_path() == "src" && extension.empty() &&
      (name.starts_with("redis-") || name.starts_with("valkey-") || name.starts_with("keydb-"));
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

fs::path root_within(const fs::path& folder, const std::string& name) {
  if (!hll_file_in(folder).empty()) {
    return folder;
  }
  std::vector<fs::path> entries(fs::directory_iterator(folder), {});
  if (entries.size() == 1 && !hll_file_in(entries[0]).empty()) {
    return entries[0];
  }
  throw InputError(
      fmt::format("{} is not a Redis or Valkey source tree: it has no src/hyperloglog.c. Use "
                  "source:PATH with the folder that contains src/ and deps/, or with a tarball of "
                  "that folder. For a library, use library:FILES instead",
                  name));
}

void unpack(const fs::path& tarball, const fs::path& into) {
  const Ending ending = run_program({{"tar", "--extract", "--no-same-owner", "--file",
                                      fs::absolute(tarball), "--directory", into}},
                                    std::chrono::minutes(5));
  if (!ending.succeeded()) {
    throw InputError(
        fmt::format("cannot unpack {}. Use source:PATH with a Redis or Valkey source folder or "
                    "tarball. tar reported:\n{}",
                    tarball.string(), last_lines(ending.output, 4)));
  }
}

}  // namespace

// All files get the same time, so that make does not generate again the sources that a release
// ships.
void copy_tree(const fs::path& from, const fs::path& to) {
  const auto now = fs::file_time_type::clock::now();
  for (const fs::path& file : files_of(from)) {
    make_folder((to / file).parent_path());
    fs::copy_file(from / file, to / file);
    fs::permissions(to / file, fs::perms::owner_write, fs::perm_options::add);
    fs::last_write_time(to / file, now);
  }
}

SourceTree open_source_tree(const std::string& name) {
  fs::path given = name.substr(kSourcePrefix.size());
  // A shell does not expand ~ after a colon.
  if (given.string().starts_with("~/")) {
    given = environment("HOME") + given.string().substr(1);
  }
  std::error_code ignored;
  if (!fs::exists(given, ignored)) {
    throw InputError(
        fmt::format("{} does not exist. Use source:PATH with the path of a Redis or Valkey source "
                    "folder or tarball",
                    name));
  }
  const ScratchFolder unpacked;
  if (!fs::is_directory(given)) {
    unpack(given, unpacked.path());
  }
  const fs::path root = root_within(fs::is_directory(given) ? given : unpacked.path(), name);
  const fs::path hll_file = hll_file_in(root);
  std::string listing;
  std::map<std::string, std::string> digests;
  for (const fs::path& file : files_of(root)) {
    if (file != hll_file) {
      digests[file] = sha256(read_file(root / file, kLargestSourceFile));
      listing += file.string() + '\0' + digests[file];
    }
  }
  const std::string digest = short_digest(listing + read_file(root / hll_file, kLargestSourceFile));
  const fs::path copy =
      cached("trees/" + digest, [&](const fs::path& folder) { copy_tree(root, folder); });
  return {name,
          copy,
          hll_file,
          short_digest(listing),
          std::move(digests),
          fs::is_directory(given) ? root : ""};
}

}  // namespace hllcheck::harness
