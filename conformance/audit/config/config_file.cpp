#include <fmt/format.h>
#include <glob.h>

#include <memory>

#include "conformance/audit/config/directives.hpp"
#include "harness/base/text.hpp"
#include "harness/system/user_files.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kLargestConfigFile = std::size_t{16} << 20;
constexpr std::size_t kMostConfigFiles = 1000;

std::vector<fs::path> files_matching(const fs::path& pattern) {
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
  glob(pattern.c_str(), 0, nullptr, &found);
  return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

class ConfigReader {
 public:
  std::vector<Directive> read(const fs::path& file) && {
    folder_ = fs::absolute(file).parent_path();
    read_lines(file);
    if (directives_.empty()) {
      throw InputError(
          file.string() +
          " contains no directives. Give --config the redis.conf or valkey.conf of your server");
    }
    // Only the last aclfile counts, and the server reads it after it has changed to its folder.
    const auto acl = std::find_if(directives_.rbegin(), directives_.rend(),
                                  [](const Directive& one) { return one.name == "aclfile"; });
    if (acl != directives_.rend() && acl->arguments.size() == 1 && !acl->arguments[0].empty()) {
      is_in_acl_file_ = true;
      follow(Directive(*acl), file);
    }
    return std::move(directives_);
  }

 private:
  void read_lines(const fs::path& file) {
    if (++files_read_ > kMostConfigFiles || contains(open_files_, fs::weakly_canonical(file))) {
      throw InputError(
          fmt::format("{} includes itself, or the configuration includes more than {} files. Check "
                      "the include directives",
                      file.string(), grouped(kMostConfigFiles)));
    }
    open_files_.push_back(fs::weakly_canonical(file));
    const std::string text = read_text_file(file, kLargestConfigFile);
    std::size_t number = 0;
    for (const std::string_view line : lines_of(text)) {
      const std::string place = fmt::format("{}, line {}", file.string(), ++number);
      if (trimmed(line).starts_with('#') && is_in_acl_file_) {
        directives_.push_back({kAclComment, {}, place, true});
      }
      if (trimmed(line).empty() || trimmed(line).starts_with('#')) {
        continue;
      }
      const Directive directive = directive_in(line, place);
      directives_.push_back(directive);
      if (is_in_acl_file_) {
        continue;
      }
      if (directive.name == "dir" && directive.arguments.size() == 1) {
        folder_ /= directive.arguments[0];
      } else if (directive.name == "include") {
        follow(directive, file);
      }
    }
    open_files_.pop_back();
  }

  // Errors never quote the line, because it may contain a password.
  [[nodiscard]] Directive directive_in(std::string_view line, const std::string& place) const {
    try {
      const auto split = is_in_acl_file_ ? acl_words(trimmed(line)) : redis_words(line);
      std::vector<std::string> words = split ? *split : throw InputError("a quote is not closed");
      if (is_in_acl_file_ && words.front() != "user") {
        return {"acl-line", {}, place, true};
      }
      const std::string name = lower_case(words.front());
      if (name.empty() || name.starts_with('-') ||
          name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") != std::string::npos ||
          line.find('\0') != std::string_view::npos) {
        throw InputError(
            "the line does not start with the name of a directive. Check that the file is a "
            "redis.conf or valkey.conf");
      }
      return {name, {words.begin() + 1, words.end()}, place, is_in_acl_file_};
    } catch (const InputError& error) {
      throw InputError(place + ": " + error.what());
    }
  }

  // A relative path starts in the server's folder. A file may also have been copied from the server
  // along with the one that names it.
  void follow(const Directive& directive, const fs::path& named_in) {
    if (directive.arguments.size() != 1) {
      throw InputError(
          fmt::format("{}: {} requires exactly one path", directive.place, directive.name));
    }
    const fs::path path = directive.arguments[0];
    const fs::path here = named_in.parent_path();
    std::vector<fs::path> found;
    for (const fs::path& place : {folder_ / path, here / path, path,
                                  here / path.parent_path().filename() / path.filename()}) {
      found = found.empty() ? files_matching(place) : found;
    }
    const bool is_pattern = path.string().find_first_of("*?[") != std::string::npos;
    found =
        found.empty() && !is_pattern && !fs::equivalent(here / path.filename(), named_in, ignored_)
            ? files_matching(here / path.filename())
            : found;
    if (found.empty() &&
        !(is_pattern && (fs::is_directory(folder_ / path.parent_path(), ignored_) ||
                         fs::is_directory(here / path.parent_path(), ignored_)))) {
      throw InputError(
          fmt::format("{}: cannot find {}. Copy the missing file to the folder that contains {}",
                      directive.place, path.string(), named_in.string()));
    }
    for (const fs::path& file : found) {
      read_lines(file);
    }
  }

  std::vector<Directive> directives_;
  std::vector<fs::path> open_files_;
  std::size_t files_read_ = 0;
  bool is_in_acl_file_ = false;
  fs::path folder_;
  std::error_code ignored_;
};

}  // namespace

std::vector<std::string> acl_words(std::string_view line) {
  std::vector<std::string> words;
  for (std::size_t at = 0; (at = line.find_first_not_of(' ', at)) != std::string_view::npos;) {
    at += words.emplace_back(line.substr(at, line.find(' ', at) - at)).size();
  }
  return words;
}

std::vector<Directive> read_config(const fs::path& file) { return ConfigReader().read(file); }

}  // namespace hllcheck::conformance
