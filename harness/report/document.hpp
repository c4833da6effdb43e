// A report as a tree of parts, paragraphs, lists, tables, code and figures. The terminal, Markdown
// and HTML each render this tree, and know nothing of findings.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "harness/triage/cost.hpp"

namespace hllcheck::harness {

enum class Tone { plain, strong, faint, good, bad, warn };

struct Words {
  std::string text;
  Tone tone = Tone::plain;

  Words(std::string words, Tone in_tone = Tone::plain) : text(std::move(words)), tone(in_tone) {}
  Words(const char* words) : text(words) {}
};

using Row = std::vector<Words>;

struct Paragraph {
  Words words;
  /// Otherwise a terminal keeps it on one line, so that it can be searched for.
  bool wraps = true;
};

/// One point of a list.
struct Item : Words {
  Item(std::string words) : Words(std::move(words)) {}
  Item(const char* words) : Words(words) {}
  Item(Words words, std::vector<std::string> lines = {})
      : Words(std::move(words)), commands(std::move(lines)) {}

  /// For formats that have only plain text: the words, and then each command on its own line.
  [[nodiscard]] std::string plain_text() const {
    std::string all = text;
    for (const std::string& command : commands) {
      all += "\n" + command;
    }
    return all;
  }

  /// Lines for a shell. They are set as code under the words, so that they can be copied.
  std::vector<std::string> commands;
};

struct List {
  std::vector<Item> items;
  bool is_numbered = false;
};

/// Text that is shown as it is, so that it can be copied.
struct Code {
  std::string text;
  /// It is to be pasted, so no format cuts it short.
  bool is_commands = false;
};

struct Table {
  /// How a terminal shows it. The other formats always have a row of headings.
  enum class Layout { with_headings, without_headings, indented, row_by_row };

  std::string title;
  std::vector<std::string> columns;
  std::vector<Row> rows;
  Layout layout = Layout::with_headings;
};

/// What two sides did: each is a name and a text.
struct Sides {
  std::vector<Row> rows;
};

struct Curve {
  std::string name;
  std::vector<std::pair<double, double>> points;
};

/// Only the HTML page draws it.
struct Plot {
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<Curve> curves;
  bool x_is_logarithmic = false;
  /// If not 0, bands of one, two and three times this are shaded around y = 0.
  double sigma = 0;
  /// Each point stands alone.
  bool is_scatter = false;
};

/// Only the HTML page draws it, as a bar for each ratio.
struct CostChart {
  std::vector<Cost> costs;
};

struct Block;
using Document = std::vector<Block>;

struct Part {
  enum class Type {
    verdict,
    section,
    /// One finding, or one target.
    entry,
    /// Sections that the HTML page folds away at first. The other formats show them as they are.
    fold,
    /// Only the HTML page has it, folded away.
    details
  };

  Type type = Type::section;
  Row title;
  Document content;
  /// Short labels in front of the title, such as a severity.
  Row badges;
};

struct Block {
  template <typename Content>
  Block(Content content) requires(!std::is_same_v<Content, Block>) : value(std::move(content)) {}

  std::variant<Paragraph, List, Code, Table, Sides, Plot, CostChart, Part> value;
};

}  // namespace hllcheck::harness
