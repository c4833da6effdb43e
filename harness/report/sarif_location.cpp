#include <uriparser/Uri.h>

#include <array>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "harness/report/formats.hpp"
#include "harness/system/crash_log.hpp"

namespace hllcheck::harness {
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

std::string uri_of(const fs::path& file) {
  std::string uri(3 * file.native().size() + 8, '\0');
  uriUnixFilenameToUriStringA(file.c_str(), uri.data());
  return uri.substr(0, uri.find('\0'));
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
  return uri_of(inside);
}

SarifLocation likeliest_location(const Report& report, const fs::path& otherwise) {
  for (const TargetReport& target : report.targets) {
    for (const fs::path& file : files_named_by(target.name)) {
      if (auto uri = uri_in_repository(file); uri && is_source_file(file)) {
        return {uri, 1, true};
      }
    }
  }
  return {uri_in_repository(otherwise), 1, true};
}

std::vector<SarifLocation> own_locations(const Finding& finding, const SarifLocation& usual) {
  std::vector<SarifLocation> locations;
  for (const SourceLine& suspect : finding.suspects) {
    if (std::optional<std::string> uri = uri_in_repository(suspect.path); uri || !usual.uri) {
      locations.push_back({uri.value_or(uri_of(suspect.file)), suspect.line});
    }
  }
  // The user may have built it with a sanitizer.
  const Crash crash = crash_in(finding.evidence.log);
  std::vector<Frame> frames = crash.frames;
  frames.insert(frames.begin(), crash.place);
  for (const Frame& frame : frames) {
    if (const auto uri =
            locations.empty() && frame.line > 0 ? uri_in_repository(frame.file) : std::nullopt) {
      locations.push_back({uri, frame.line});
    }
  }
  return locations;
}

}  // namespace hllcheck::harness
