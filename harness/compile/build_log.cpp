#include "harness/compile/build_log.hpp"

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/system/process.hpp"

namespace hllcheck {
namespace {

bool names_an_error(std::string_view line) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"error: ", "undefined reference", "multiple definition", "cannot find ", ": not found"});
  return std::any_of(kWords.begin(), kWords.end(), [&](std::string_view words) {
    return line.find(words) != std::string_view::npos;
  });
}

}  // namespace

std::string first_error_in(std::string_view log) {
  constexpr std::size_t kMostLines = 6;
  const std::vector<std::string_view> lines = lines_of(log);
  auto line = std::find_if(lines.begin(), lines.end(), names_an_error);
  if (line == lines.end()) {
    return last_lines(log, 2 * kMostLines);
  }
  // Compilers indent the source that they quote.
  std::string error(*line);
  for (std::size_t count = 1;
       ++line != lines.end() && count < kMostLines && line->starts_with(' ') &&
       line->find('\x1b') == std::string_view::npos;
       ++count) {
    error.append("\n").append(*line);
  }
  return last_lines(error, kMostLines);
}

}  // namespace hllcheck
