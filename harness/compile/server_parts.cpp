#include "harness/compile/server_parts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/compile/kit.hpp"
#include "harness/system/digest.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck::harness {
namespace {

constexpr const char* kMakeGoal = "hllcheck-parts";
// A line for each file that a build was made from: its digest, a space, and its path.
constexpr const char* kListingFile = "hllcheck-files.txt";
constexpr std::size_t kLargestListing = 16 << 20;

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
  const std::string listing = read_file(build / kListingFile, kLargestListing);
  const std::vector<std::string_view> lines = lines_of(listing);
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

bool copy_nearest_build(const SourceTree& tree, const std::string& way,
                        const fs::path& reproducer) {
  fs::path nearest;
  std::vector<fs::path> fewest;
  for (const fs::directory_entry& build : fs::directory_iterator(reproducer.parent_path())) {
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
  // make goes by the times of the files.
  run_build("a copy of an earlier build", {"cp", "--archive", nearest / ".", reproducer});
  fs::remove(reproducer / "src" / kMakeGoal);
  for (const fs::path& file : fewest) {
    fs::copy_file(tree.root / file, reproducer / file, fs::copy_options::overwrite_existing);
    fs::last_write_time(reproducer / file, fs::file_time_type::clock::now());
  }
  return true;
}

}  // namespace

fs::path server_parts(const SourceTree& tree, const Toolchain& tools, const Arguments& settings,
                      const std::string& checks) {
  if (!find_program("make")) {
    throw CheckError("building a source: target needs make. On Debian: apt-get install make");
  }
  const fs::path makefile = kit_folder() / "harness/compile/server.mk";
  const std::string way = short_digest(tools.identity() + joined(settings, "\n") +
                                       read_file(makefile, kLargestListing));
  // It is built where it stays, because a Makefile may use whole paths.
  fs::path built = cached(fmt::format("builds/{}-{}", tree.family, way),
                          [&](const fs::path& reproducer) {
                            if (!copy_nearest_build(tree, way, reproducer)) {
                              copy_tree(tree.root, reproducer);
                            }
                            write_file(reproducer / kListingFile, listing_of(tree));
                          }) /
                   "src";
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

}  // namespace hllcheck::harness
