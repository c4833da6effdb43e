// A document on a terminal.

#include <fmt/format.h>

#include <utility>

#include "harness/base/containers.hpp"
#include "harness/report/page.hpp"

namespace hllcheck::harness {
namespace {

struct TerminalWriter {
  Page& page;
  std::size_t indent = 0;
  /// Findings have a blank line between them.
  bool follows_a_finding = false;

  void write(const Document& document) {
    for (const Block& block : document) {
      std::visit(*this, block.value);
    }
  }

  void operator()(const Paragraph& paragraph) const {
    if (indent == 0) {
      page.blank();
    }
    paragraph.wraps ? page.paragraph(indent, paragraph.words)
                    : page.line(indent, {paragraph.words});
  }

  void operator()(const List& list) const {
    std::size_t number = 0;
    for (const Item& item : list.items) {
      const std::string mark = list.is_numbered ? fmt::format("{}. ", ++number) : "- ";
      page.paragraph(indent, mark + item.text);
      for (const std::string& command : item.commands) {
        page.line(indent + mark.size() + 2, {{command, Tone::strong}});
      }
    }
  }

  void operator()(const Code& code) const { page.block(indent + 2, code.text); }

  void operator()(const Table& table) const {
    const Row headings =
        mapped(table.columns, [](const std::string& one) { return Words(one, Tone::faint); });
    if (table.layout != Table::Layout::row_by_row) {
      std::vector<Row> rows(table.layout == Table::Layout::with_headings ? 1 : 0, headings);
      extend(rows, table.rows);
      return page.table(indent + (table.layout == Table::Layout::indented ? 2 : 0), rows);
    }
    for (const Row& row : table.rows) {
      page.line(indent, {{row.front().text, Tone::strong}});
      std::vector<Row> cells;
      for (std::size_t at = 1; at < row.size(); ++at) {
        cells.push_back({headings[at], row[at]});
      }
      page.table(indent + 2, cells);
    }
  }

  void operator()(const Sides& sides) const {
    constexpr std::size_t kWidestName = 32;
    if (std::ranges::all_of(sides.rows,
                            [](const Row& side) { return side[0].text.size() <= kWidestName; })) {
      return page.table(indent, sides.rows);
    }
    for (const Row& side : sides.rows) {
      page.line(indent, {side[0].text + ":"});
      page.line(indent + 2, {side[1]});
    }
  }

  void operator()(const Plot& /*plot*/) const {}
  void operator()(const CostChart& /*chart*/) const {}

  void operator()(const Part& part) {
    if (part.type == Part::Type::verdict) {
      page.paragraph(0, part.title[0]);
    } else if (part.type == Part::Type::section) {
      page.heading(part.title[0].text);
    } else if (part.type == Part::Type::entry) {
      if (std::exchange(follows_a_finding, !part.badges.empty())) {
        page.blank();
      }
      Row title = mapped(part.badges,
                         [](const Words& one) { return Words("[" + one.text + "] ", one.tone); });
      extend(title, part.title);
      page.line(indent, title);
    }
    if (part.type != Part::Type::details) {
      TerminalWriter{page, indent + (part.type == Part::Type::fold ? 0 : 2)}.write(part.content);
    }
  }
};

}  // namespace

void Page::add(const Document& document) { TerminalWriter{*this}.write(document); }

}  // namespace hllcheck::harness
