#include "conformance/data/backup/manifest.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/data/backup/input.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

// A line is pairs of a field and its value, such as "file x.1.base.rdb seq 1 type b".
std::map<std::string, std::string> fields_in(std::string_view line) {
  const auto words = redis_words(line).value_or(std::vector<std::string>());
  std::map<std::string, std::string> fields;
  for (std::size_t i = 0; i + 1 < words.size(); i += 2) {
    fields[lower_case(words[i])] = words[i + 1];
  }
  return fields;
}

}  // namespace

bool is_manifest_name(const fs::path& path) { return path.extension() == ".manifest"; }

bool is_part_name(const fs::path& path) {
  const fs::path role = path.stem().extension();
  return (role == ".base" || role == ".incr") &&
         (path.extension() == ".rdb" || path.extension() == ".aof");
}

Manifest parse_manifest(std::string_view text, const fs::path& folder, const std::string& name) {
  Manifest manifest;
  bool has_base = false;
  text.remove_prefix(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
  for (const std::string_view line : lines_of(text)) {
    if (trimmed(line).empty() || line.starts_with('#')) {
      continue;
    }
    std::map<std::string, std::string> fields = fields_in(line);
    const std::string& file = fields["file"];
    const std::string& type = fields["type"];
    // A name with a slash could lead anywhere on this machine.
    if (file.empty() || file.find_first_of({"/\0", 2}) != std::string::npos ||
        !(type == "i" || type == "h" || (type == "b" && !std::exchange(has_base, true)))) {
      throw BadBackup(fmt::format("{} is not a valid AOF manifest. This line is invalid: {}", name,
                                  quote(abridged(line, 60))));
    }
    std::vector<fs::path>& list = type == "h" ? manifest.history : manifest.parts;
    list.insert(type == "b" ? list.begin() : list.end(), folder / file);
  }
  if (manifest.parts.empty()) {
    throw damaged_file(name, "the manifest lists no base file and no incremental file");
  }
  return manifest;
}

Manifest read_manifest(const fs::path& path, const std::string& name) {
  constexpr std::size_t kLongestManifest = 1 << 20;
  FileInput file(path, name);
  const std::string_view text = file.peek(kLongestManifest);
  if (text.size() >= kLongestManifest) {
    throw BadBackup(name + " is too large for an AOF manifest: the limit is 1 MiB");
  }
  return parse_manifest(text, path.parent_path(), name);
}

std::optional<fs::path> ManifestFinder::listing(const fs::path& file) {
  const auto [folder, is_new] =
      manifests_.try_emplace(file.has_parent_path() ? file.parent_path() : ".");
  for (const fs::path& sibling : is_new ? files_in(folder->first) : std::vector<fs::path>()) {
    try {
      const Manifest manifest = is_manifest_name(sibling) ? read_manifest(sibling, "") : Manifest{};
      for (const fs::path& part : manifest.parts) {
        folder->second.emplace(part.filename(), sibling.lexically_normal());
      }
    } catch (const BadBackup&) {
      continue;  // A part that has no readable manifest is reported later.
    }
  }
  const auto found = folder->second.find(file.filename());
  return found == folder->second.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace hllcheck::conformance
