#include "harness/triage/base_files.hpp"

#include <fmt/format.h>

#include <fstream>
#include <map>
#include <set>

#include "harness/base/text.hpp"
#include "harness/system/digest.hpp"

namespace hllcheck::harness {
namespace {

using Paths = std::vector<fs::path>;

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool have_same_content(const fs::path& one, const fs::path& other) {
  return is_file(one) && is_file(other) && fs::file_size(one) == fs::file_size(other) &&
         sha256_of_file(one) == sha256_of_file(other);
}

bool is_binary(const fs::path& file) {
  std::string start(4096, ' ');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return contains(start, '\0');
}

// Python reads a module's bytecode in place of its source. What belongs to the machine is left out,
// and so is what is gone, such as the files of a scratch folder.
Paths code_in(std::span<const fs::path> read) {
  Paths code;
  std::set<fs::path> seen;
  for (fs::path path : read) {
    if (path.parent_path().filename() == "__pycache__") {
      path = path.parent_path().parent_path() /
             (std::string(text_before(path.filename().native(), ".")) + ".py");
    }
    std::error_code error;
    path = fs::canonical(path, error);
    if (!error && !starts_with_any(path.native(), {"/proc", "/sys/", "/dev/", "/etc/", "/run/"}) &&
        seen.insert(path).second) {
      code.push_back(path);
    }
  }
  return code;
}

Paths without(const Paths& all, const Paths& others) {
  const std::set left_out(others.begin(), others.end());
  return filtered(all, [&](const fs::path& one) { return !left_out.contains(one); });
}

/// The two checkouts, as far as the paths of files with the same name show them.
class Checkouts {
 public:
  Checkouts(const Paths& of_base, const Paths& of_change) {
    std::multimap<fs::path, fs::path> by_name;
    for (const fs::path& file : of_change) {
      by_name.emplace(file.filename(), file);
    }
    for (const fs::path& file : of_base) {
      if (by_name.count(file.filename()) == 1) {
        add(file, by_name.find(file.filename())->second);
      }
    }
    for (const auto& [base, change] : folders_) {
      list_files_of(base, change);
    }
  }

  [[nodiscard]] bool base_read_other_code() const { return base_read_other_code_; }

  /// The base's own version of a file, if that file is the change's version or a copy of it.
  [[nodiscard]] std::optional<fs::path> own_version_of(const fs::path& file) const {
    const auto [first, end] = pairs_.equal_range(file.filename());
    for (auto one = first; one != end && fs::file_size(file) > 0; ++one) {
      const auto& [of_base, of_change] = one->second;
      if (have_same_content(file, of_change) && !have_same_content(file, of_base)) {
        return of_base;
      }
    }
    return std::nullopt;
  }

  /// Whether only the change's checkout has the file, outside its installed packages.
  [[nodiscard]] bool is_only_in_change(const fs::path& file) const {
    return std::ranges::any_of(folders_, [&](const auto& folders) {
      const fs::path inside = file.lexically_relative(folders.second);
      return !have_same_content(file, folders.first / inside) &&
             std::ranges::none_of(inside, [](const fs::path& part) {
               const std::string& name = part.native();
               return name.starts_with('.') || name.ends_with("-packages") ||
                      name.ends_with("-info") || name == "node_modules";
             });
    });
  }

 private:
  void add(fs::path base, fs::path change) {
    base_read_other_code_ = base_read_other_code_ || !have_same_content(base, change);
    while (base.filename() == change.filename()) {
      base = base.parent_path();
      change = change.parent_path();
    }
    if (base.has_filename() && change.has_filename()) {
      folders_.emplace(base, change);
    }
  }

  void list_files_of(const fs::path& base, const fs::path& change) {
    constexpr std::size_t kMostFiles = 200'000;
    std::error_code error;
    for (fs::recursive_directory_iterator
             entry(base, fs::directory_options::skip_permission_denied, error),
         end;
         entry != end && pairs_.size() < kMostFiles; entry.increment(error)) {
      const fs::path& path = entry->path();
      if (path.filename() == ".git" || path == change) {
        entry.disable_recursion_pending();
      }
      pairs_.emplace(path.filename(), std::pair(path, change / path.lexically_relative(base)));
    }
  }

  std::set<std::pair<fs::path, fs::path>> folders_;
  /// By their name: each file of the base, and its place in the change.
  std::multimap<fs::path, std::pair<fs::path, fs::path>> pairs_;
  bool base_read_other_code_ = false;
};

}  // namespace

// Both sides rightly read the interpreter and other people's packages. What the base reads before
// its first own file is of that kind, or was named by the user.
std::optional<std::string> doubt_about_base(const FilesRead& base, const FilesRead& changed) {
  const Paths of_base = code_in(base.paths);
  const Paths of_change = code_in(changed.paths);
  const Paths own = filtered(without(of_base, of_change), is_file);
  const Paths only_of_change = filtered(without(of_change, of_base), is_file);
  if (own.empty()) {
    const Paths folders = without(of_base, of_change);
    return folders.empty()
               ? std::nullopt
               : std::optional("the base searches the folder " + folders.front().string() +
                               ", but reads only files that the changed version also reads");
  }
  const Checkouts checkouts(own, only_of_change);
  auto checked_out = fs::file_time_type::max();
  for (const fs::path& file : only_of_change) {
    checked_out = std::min(checked_out, fs::last_write_time(file));
  }
  const Paths shared = filtered(without(of_base, own), is_file);
  const auto first_late = std::max(std::ranges::find(of_base, own.front()) - of_base.begin(),
                                   std::ssize(code_in(std::span(base.paths).first(base.named))));
  const std::set early(of_base.begin(), of_base.begin() + first_late);
  for (const fs::path& file : shared) {
    const bool is_early = early.contains(file);
    if (const std::optional<fs::path> its_own = checkouts.own_version_of(file);
        its_own && !(is_early && checkouts.base_read_other_code())) {
      return fmt::format("the base reads {} from the changed version, instead of its own {}",
                         file.string(), its_own->string());
    }
    // A file that is built has no version in the base's checkout to compare it with.
    if (!is_early && fs::last_write_time(file) >= checked_out &&
        (checkouts.is_only_in_change(file) || (own.size() == 1 && is_binary(file)))) {
      return fmt::format("the base reads {}, which may have been built from the changed version",
                         file.string());
    }
  }
  return std::nullopt;
}

std::optional<std::string> doubt_about_base(const Target& base, const Target& changed,
                                            Duration timeout) {
  try {
    const std::optional<FilesRead> of_base = base.files_read(timeout);
    const std::optional<FilesRead> of_change = of_base ? changed.files_read(timeout) : std::nullopt;
    return of_change ? doubt_about_base(*of_base, *of_change) : std::nullopt;
  } catch (const CheckError& error) {
    return std::string("hllcheck could not see which files the base reads: ") + error.what();
  }
}

Remark remark_on_doubt(const std::string& doubt) {
  return {
      "base_not_used", printable(doubt),
      printable(
          "The base was not used, so old bugs are reported as well as new ones. The base may not "
          "be running its own code: " +
          doubt +
          ". Change the command in --base so that it loads the base's own copy of the library.")};
}

}  // namespace hllcheck::harness
