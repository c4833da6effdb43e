#include "harness/report/page.hpp"

#include <algorithm>
#include <array>

#include "harness/base/text.hpp"
#include "harness/system/files.hpp"

namespace hllcheck::harness {
namespace {

constexpr std::size_t kPageWidth = 100;

// A line feed in a name or an error must not start what looks like a line of the report.
std::string on_one_line(std::string_view text) {
  std::string safe;
  for (const char c : printable(text)) {
    safe += c == '\n' ? "\\n" : std::string(1, c);
  }
  return safe;
}

}  // namespace

void Page::heading(const std::string& title) {
  if (!text_.empty()) {
    blank();
  }
  line(0, {{title, Tone::strong}});
}

void Page::line(std::size_t indent, const Row& parts) {
  constexpr std::array<const char*, 6> kEscapes{"",           "\x1b[1m",    "\x1b[2m",
                                                "\x1b[1;32m", "\x1b[1;31m", "\x1b[1;33m"};
  text_.append(indent, ' ');
  for (const Words& part : parts) {
    const bool coloured = in_colour_ && part.tone != Tone::plain;
    text_ += coloured ? kEscapes.at(static_cast<std::size_t>(part.tone)) : "";
    text_ += on_one_line(part.text);
    text_ += coloured ? "\x1b[0m" : "";
  }
  text_.erase(text_.find_last_not_of(' ') + 1);
  blank();
}

void Page::paragraph(std::size_t indent, const Words& words) {
  std::string_view rest = words.text;
  const std::size_t mark = rest.find_first_not_of("0123456789");
  const bool is_item =
      rest.starts_with("- ") || (mark > 0 && mark <= 2 && rest.substr(mark, 2) == ". ");
  const std::size_t hanging = is_item ? mark + 2 : 0;
  for (std::size_t margin = indent; !rest.empty(); margin = indent + hanging) {
    const std::size_t room = kPageWidth - margin;
    std::size_t end = rest.size() <= room ? rest.size() : rest.rfind(' ', room);
    end = end == std::string_view::npos ? std::min(rest.find(' '), rest.size()) : end;
    line(margin, {{std::string(rest.substr(0, end)), words.tone}});
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
}

void Page::block(std::size_t indent, std::string_view lines, Tone tone) {
  for (const std::string_view one : lines_of(lines)) {
    line(indent, {{std::string(one), tone}});
  }
}

void Page::table(std::size_t indent, const std::vector<Row>& rows) {
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column + 1 < row.size(); ++column) {
      widths[column] = std::max(widths[column], on_one_line(row[column].text).size());
    }
  }
  for (const Row& row : rows) {
    Row padded;
    for (std::size_t column = 0; column < row.size(); ++column) {
      padded.push_back(row[column]);
      if (column + 1 < row.size()) {
        padded.emplace_back(
            std::string(widths[column] + 2 - on_one_line(row[column].text).size(), ' '));
      }
    }
    line(indent, padded);
  }
}

bool output_takes_colour() {
  return isatty(STDOUT_FILENO) != 0 && environment("NO_COLOR").empty() &&
         environment("TERM") != "dumb";
}

}  // namespace hllcheck::harness
