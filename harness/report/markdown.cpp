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
std::string inline_text(std::string_view text) {
  std::string escaped;
  for (const char c : printable(abridged(text, kLongestMarkdownText))) {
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

// An indented block has no end mark that its text could hold.
std::string code_block(std::string_view text) {
  const std::string shown = printable(abridged(text, kLongestMarkdownCase));
  std::string block;
  for (const std::string_view line : lines_of(shown)) {
    block += fmt::format("    {}\n", line);
  }
  return block + "\n";
}

std::string markdown_table(const std::vector<std::string>& columns, const std::vector<Row>& rows) {
  std::string text;
  const auto add_row = [&](const Row& cells) {
    for (const Words& cell : cells) {
      text += "| " + inline_text(cell.text) + " ";
    }
    text += "|\n";
  };
  add_row(Row(columns.begin(), columns.end()));
  add_row(Row(columns.size(), "---"));
  std::for_each_n(rows.begin(), std::min(rows.size(), 4 * kMostMarkdownItems), add_row);
  return rows.empty() ? "" : text + "\n";
}

std::string and_the_rest(std::size_t items) {
  return items <= kMostMarkdownItems
             ? ""
             : fmt::format("{} more are in the JSON report.\n\n", items - kMostMarkdownItems);
}

std::string markdown_list(const char* title, const std::vector<std::string>& items) {
  std::string text = fmt::format("### {}\n\n", title);
  std::for_each_n(items.begin(), std::min(items.size(), kMostMarkdownItems),
                  [&](const std::string& item) { text += "- " + inline_text(item) + "\n"; });
  return items.empty() ? "" : text + "\n" + and_the_rest(items.size());
}

std::string markdown_keys(std::span<const Finding> findings, const Report& report) {
  const Finding& lead = findings.front();
  std::string text = fmt::format("#### {}: {}\n\nFinding: {}\n\n", name(lead.severity),
                                 inline_text(full_title(lead)), inline_text(lead.id));
  for (const Remedy& remedy : lead.remedies) {
    text += inline_text(remedy_text(remedy)) + "\n\n";
  }
  std::vector<Row> rows;
  for (const Finding& finding : findings.first(std::min(findings.size(), kMostMarkdownItems))) {
    const auto side = [](const Side& one) { return one.who + ": " + one.what; };
    rows.push_back({place_of_key(finding),
                    (finding.change ? side(finding.expected) + "; " + side(finding.actual)
                                    : finding.actual.what) +
                        " " + circumstances_of(finding)});
  }
  return text + markdown_table({"key", "what"}, rows) +
         and_the_rest(findings.size() + count_of(report.more_findings, lead.id));
}

std::string markdown_cause(std::span<const Finding> findings, const Report& report) {
  const Finding& lead = findings.front();
  if (lead.evidence.key) {
    return markdown_keys(findings, report);
  }
  std::vector<std::string> ids;
  for (const Finding& finding : findings) {
    ids.push_back(finding.id);
  }
  std::string text = fmt::format("#### {}: {}\n\nFindings: {} {}\n\n", name(lead.severity),
                                 inline_text(full_title(lead)), inline_text(joined(ids, ", ")),
                                 inline_text(circumstances_of(lead)));
  text += markdown_table({"who", "what"}, {{lead.expected.who, lead.expected.what},
                                           {lead.actual.who, lead.actual.what}});
  if (is_dangerous(lead.signature)) {
    return text + "It may be a vulnerability, so its case is not shown here.\n\n";
  }
  return evidence_text(lead).empty() ? text : text + code_block(evidence_text(lead));
}

std::vector<std::string> titles_of(const std::vector<Finding>& findings) {
  std::vector<std::string> titles;
  for (const Finding& finding : findings) {
    titles.push_back(finding.id + ": " + full_title(finding) +
                     (finding.evidence.key ? ": " + place_of_key(finding) : ""));
  }
  return titles;
}

}  // namespace

std::string to_markdown(const Report& report) {
  constexpr std::array kStatusWords{"nothing to act on", "findings to act on", "bad input",
                                    "not checked in full"};
  std::string text = fmt::format("## hllcheck {}: {}\n\nResult: {}\n\n", report.command,
                                 kStatusWords.at(static_cast<std::size_t>(report.status())),
                                 inline_text(report.headline));
  std::vector<Row> rows;
  for (const Answer& answer : report.verdict) {
    rows.push_back({answer.question, answer.answer, answer.basis});
  }
  text += markdown_table({"check", "result", "basis"}, rows);
  rows.clear();
  for (const TargetReport& target : report.targets) {
    rows.push_back({target.name, target.version, target.profile});
  }
  text += markdown_table({"target", "version", "profile"}, rows);
  for (const Table& table : report.tables) {
    text += "### " + inline_text(table.title) + "\n\n" + markdown_table(table.columns, table.rows);
  }
  const std::vector<std::span<const Finding>> causes = causes_in(report.findings);
  text += causes.empty() ? "" : "### Findings\n\n";
  std::for_each_n(causes.begin(), std::min(causes.size(), kMostMarkdownItems),
                  [&](std::span<const Finding> cause) { text += markdown_cause(cause, report); });
  return text + and_the_rest(causes.size()) + markdown_list("Gaps", gap_lines(report)) +
         markdown_list("Warnings", titles_of(report.warnings)) +
         markdown_list("In the baseline, but passing now", unexpected_pass_lines(report)) +
         markdown_list("Known from the baseline", titles_of(report.known)) +
         markdown_list("Notes", report.notes) + markdown_list("Not tested", report.not_tested);
}

}  // namespace hllcheck::harness
