#include "harness/report/sarif_location.hpp"

#include <uriparser/Uri.h>

#include <array>
#include <fstream>
#include <iomanip>
#include <sstream>

namespace hllcheck {
namespace {

fs::path repository_root() {
  std::error_code ignored;
  fs::path here = fs::current_path(ignored);
  for (fs::path folder = here; folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / ".git", ignored)) {
      return folder;
    }
  }
  return here;
}

// A program that was built is not in the repository.
bool is_source_file(const fs::path& file) {
  std::array<char, 512> start{};
  std::ifstream stream(file, std::ios::binary);
  stream.read(start.data(), start.size());
  return std::count(start.begin(), start.begin() + stream.gcount(), '\0') == 0;
}

std::vector<fs::path> files_named_by(const std::string& target) {
  const std::string rest = target.substr(target.find(':') + 1);
  if (target.starts_with("source:")) {
    return {fs::path(rest) / "src/hyperloglog.c"};
  }
  std::vector<fs::path> files{target};
  std::istringstream words(rest);
  for (std::string word;
       words >> std::quoted(word, (words >> std::ws).peek() == '"' ? '"' : '\'');) {
    files.emplace_back(word);
  }
  return files;
}

}  // namespace

std::optional<std::string> uri_in_repository(const fs::path& file) {
  std::error_code ignored;
  const fs::path inside = fs::relative(file, repository_root(), ignored);
  if (!fs::is_regular_file(file, ignored) || inside.empty() || *inside.begin() == "..") {
    return std::nullopt;
  }
  std::string uri(3 * inside.native().size() + 1, '\0');
  uriUnixFilenameToUriStringA(inside.c_str(), uri.data());
  return uri.substr(0, uri.find('\0'));
}

std::optional<std::string> likeliest_location(const Report& report, const fs::path& otherwise) {
  for (const TargetReport& target : report.targets) {
    for (const fs::path& file : files_named_by(target.name)) {
      if (auto uri = uri_in_repository(file); uri && is_source_file(file)) {
        return uri;
      }
    }
  }
  return uri_in_repository(otherwise);
}

}  // namespace hllcheck
