#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/report/formats.hpp"

namespace hllcheck::harness {
namespace {

// GitHub drops a summary of more than 1 MiB, so each part has a limit.
constexpr std::size_t kMostMarkdownItems = 50;
constexpr std::size_t kLongestMarkdownText = 600;
constexpr std::size_t kLongestMarkdownCase = 2000;

// On one line, and with no markup, link or table cell of its own.
std::string inline_text(std::string_view text, std::size_t longest = kLongestMarkdownText) {
  std::string escaped;
  for (const char c : printable(abridged(text, longest))) {
    if (std::string_view("<>&@").find(c) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(c));
      continue;
    }
    const bool starts_a_link =
        (c == '/' && escaped.ends_with(':')) || (c == '.' && escaped.ends_with("www"));
    const bool is_markup = std::string_view("\\`*_[]|#~$!").find(c) != std::string_view::npos;
    escaped += is_markup || starts_a_link ? "\\" : "";
    escaped += c == '\n' ? ' ' : c;
  }
  return escaped;
}

std::string indented(std::string_view code, std::size_t margin) {
  std::string block;
  const std::string shown = printable(code);
  for (const std::string_view line : lines_of(shown)) {
    block += fmt::format("{:{}}{}\n", "", margin, line);
  }
  return block;
}

struct MarkdownWriter {
  std::string text;

  // Writes the first `most` items, and says how many are left.
  template <typename Items, typename Write>
  void write_some(const Items& items, std::size_t most, Write write) {
    std::for_each_n(items.begin(), std::min(items.size(), most), write);
    text += text.ends_with("\n\n") ? "" : "\n";
    if (items.size() > most) {
      text += fmt::format("The JSON report lists {} more.\n\n", items.size() - most);
    }
  }

  void write(const Document& document) {
    write_some(document, kMostMarkdownItems,
               [&](const Block& block) { std::visit(*this, block.value); });
  }

  void operator()(const Paragraph& paragraph) {
    text += paragraph.words.text.empty()
                ? ""
                : inline_text(trimmed(paragraph.words.text), kLongestMarkdownCase) + "\n\n";
  }

  void operator()(const List& list) {
    std::size_t number = 0;
    write_some(list.items, kMostMarkdownItems, [&](const Item& item) {
      const std::string mark = list.is_numbered ? fmt::format("{}. ", ++number) : "- ";
      text += mark + inline_text(item.text, kLongestMarkdownCase) + "\n";
      for (const std::string& command : item.commands) {
        text += "\n" + indented(command, mark.size() + 4) + "\n";
      }
    });
  }

  // An indented block has no end mark that its text could hold. It would belong to a list that came
  // just before it, so a comment ends that list.
  void operator()(const Code& code) {
    text += "<!-- -->\n\n" +
            indented(code.is_commands ? code.text : abridged(code.text, kLongestMarkdownCase), 4) +
            "\n";
  }

  void operator()(const Table& table) {
    const auto write_row = [&](const Row& cells) {
      for (const Words& cell : cells) {
        text += "| " + inline_text(cell.text) + " ";
      }
      text += "|\n";
    };
    if (!table.rows.empty()) {
      write_row(Row(table.columns.begin(), table.columns.end()));
      write_row(Row(table.columns.size(), "---"));
      write_some(table.rows, 4 * kMostMarkdownItems, write_row);
    }
  }

  void operator()(const Sides& sides) { (*this)(Table{"", {"source", "result"}, sides.rows}); }
  void operator()(const Plot& /*plot*/) const {}
  void operator()(const CostChart& /*chart*/) const {}

  void operator()(const Part& part) {
    const std::string title = inline_text(joined(mapped(part.title, &Words::text), ""));
    const std::string badges = inline_text(joined(mapped(part.badges, &Words::text), ", "));
    if (part.type == Part::Type::verdict) {
      text += "**" + title + "**\n\n";
    } else if (part.type == Part::Type::section) {
      text += "### " + title + "\n\n";
    } else if (part.type == Part::Type::entry) {
      text += "#### " + badges + (badges.empty() ? "" : ": ") + title + "\n\n";
    }
    if (part.type != Part::Type::details) {
      write(part.content);
    }
  }
};

}  // namespace

std::string to_markdown(const Report& report) {
  constexpr std::array kStatusWords{"nothing to act on", "findings to act on", "bad input",
                                    "incomplete, because something could not be examined"};
  MarkdownWriter writer{fmt::format("## hllcheck {}: {}\n\n", report.command,
                                    kStatusWords.at(static_cast<std::size_t>(report.status())))};
  writer.write(
      ReportParts(report, {.crash_cases = CrashCases::none, .most_keys = kMostMarkdownItems})
          .whole());
  return writer.text;
}

}  // namespace hllcheck::harness
