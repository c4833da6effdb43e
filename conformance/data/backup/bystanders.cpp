#include "conformance/data/backup/bystanders.hpp"

#include <algorithm>
#include <set>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

bool is_desktop_litter(const std::string& name, std::string_view start) {
  using namespace std::string_view_literals;
  return (name.starts_with("._") && start.starts_with("\0\5\x16\7"sv)) || name == ".DS_Store" ||
         name == "Thumbs.db";
}

bool is_named_as_text(const fs::path& name) {
  static const std::set<std::string> kEndings{
      ".acl",    ".asc",    ".cfg",  ".conf",      ".config", ".crt",  ".csv", ".env",  ".ini",
      ".json",   ".key",    ".lock", ".log",       ".lua",    ".md",   ".md5", ".pem",  ".pid",
      ".py",     ".redis",  ".rst",  ".service",   ".sh",     ".sha1", ".sum", ".toml", ".tsv",
      ".sha256", ".sha512", ".txt",  ".sha256sum", ".md5sum", ".yaml", ".yml"};
  static const std::set<std::string> kNames{
      ".gitattributes", ".gitignore", ".gitkeep", ".keep",      "_success",   "changelog",
      "checksums",      "dockerfile", "license",  "makefile",   "manifest",   "md5sums",
      "notes",          "readme",     "sha1sums", "sha256sums", "sha512sums", "version"};
  // A log that was rotated has a number or a date added.
  const std::string whole = lower_case(name.string());
  const fs::path unrotated = whole.substr(0, whole.find_last_not_of("0123456789.-") + 1);
  return kNames.contains(whole) || kEndings.contains(fs::path(whole).extension()) ||
         unrotated.extension() == ".log";
}

}  // namespace

bool is_plainly_no_backup(const fs::path& name, std::string_view start) {
  const bool is_text = start.starts_with("\xff\xfe") || std::ranges::none_of(start, [](char c) {
                         return static_cast<std::uint8_t>(c) < '\t';
                       });
  return is_desktop_litter(name, start) ||
         (is_text && (is_named_as_text(name) || start.starts_with("#!/")));
}

}  // namespace hllcheck::conformance
