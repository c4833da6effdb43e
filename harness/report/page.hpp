// Text for a terminal. Whatever is put on a page stays text: only the page itself adds escapes.
#pragma once

#include "harness/report/document.hpp"

namespace hllcheck::harness {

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
  /// All of it but its figures and its details.
  void add(const Document& document);

  [[nodiscard]] const std::string& text() const { return text_; }

  CrashCases crash_cases = CrashCases::all;

 private:
  bool in_colour_;
  std::string text_;
};

/// Whether standard output is a terminal that takes colour, and NO_COLOR is not set.
bool output_takes_colour();

}  // namespace hllcheck::harness
