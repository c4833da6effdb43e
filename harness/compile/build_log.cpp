// Reads what compilers, linkers and make print.
#include "harness/base/text.hpp"
#include "harness/compile/toolchain.hpp"

namespace hllcheck::harness {
namespace {

bool names_an_error(std::string_view line) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"error: ", "undefined reference", "multiple definition", "cannot find ", ": not found"});
  return std::ranges::any_of(
      kWords, [&](std::string_view words) { return line.find(words) != std::string_view::npos; });
}

// The symbols that are missing or defined twice. A linker repeats each for every use.
std::vector<std::string> linker_errors_in(std::span<const std::string_view> lines) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"undefined reference to ", "undefined symbol: ", "multiple definition of ",
       "duplicate symbol: ", "cannot find -l", "unable to find library "});
  std::vector<std::string> errors;
  for (const std::string_view line : lines) {
    for (const std::string_view words : kWords) {
      if (const std::size_t at = line.find(words); at != std::string_view::npos) {
        add_once(errors, std::string(line.substr(at)));
      }
    }
  }
  return errors;
}

}  // namespace

std::string first_error_in(std::string_view log) {
  constexpr std::size_t kMostLines = 6;
  const std::vector<std::string_view> lines = lines_of(log);
  if (std::vector<std::string> errors = linker_errors_in(lines); !errors.empty()) {
    constexpr std::size_t kMostErrors = 40;
    if (const std::size_t all = errors.size(); all > kMostErrors) {
      errors.resize(kMostErrors);
      errors.push_back("and " + grouped(all - kMostErrors) + " more");
    }
    return printable(joined(errors, "\n"));
  }
  auto line = std::ranges::find_if(lines, names_an_error);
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

}  // namespace hllcheck::harness
