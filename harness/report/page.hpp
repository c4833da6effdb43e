// Text for a terminal. Whatever is put on a page stays text: only the page itself adds escapes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hllcheck::harness {

enum class Tone { plain, strong, faint, good, bad, warn };

struct Words {
  std::string text;
  Tone tone = Tone::plain;

  Words(std::string words, Tone in_tone = Tone::plain) : text(std::move(words)), tone(in_tone) {}
  Words(const char* words) : text(words) {}
};

using Row = std::vector<Words>;

/// Whose cases a page shows, among the findings that may be vulnerabilities.
enum class CrashCases { all, new_in_change, none };

class Page {
 public:
  explicit Page(bool in_colour) : in_colour_(in_colour) {}

  /// After a blank line, unless it is the first thing on the page.
  void heading(const std::string& title);
  void blank() { text_ += '\n'; }
  void line(std::size_t indent, const Row& parts);
  /// Wrapped at spaces; after "- " or "1. ", with a hanging indent.
  void paragraph(std::size_t indent, const Words& words);
  /// Each line as it is, so that it can be copied.
  void block(std::size_t indent, std::string_view lines, Tone tone = Tone::plain);
  /// With the columns lined up.
  void table(std::size_t indent, const std::vector<Row>& rows);
  /// Nothing at all if there are no items.
  void list(const std::string& title, const std::vector<std::string>& items);

  [[nodiscard]] const std::string& text() const { return text_; }

  CrashCases crash_cases = CrashCases::all;

 private:
  bool in_colour_;
  std::string text_;
};

/// Whether standard output is a terminal that takes colour, and NO_COLOR is not set.
bool output_takes_colour();

}  // namespace hllcheck::harness
