#include "harness/report/terminal.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/case/case_file.hpp"
#include "harness/system/crash_log.hpp"

namespace hllcheck::harness {
namespace {

constexpr std::size_t kLongestCaseShown = 2000;

void print_case(Page& page, const Finding& finding) {
  const bool may_show =
      page.crash_cases == CrashCases::all ||
      (page.crash_cases == CrashCases::new_in_change && finding.is_absent_on_base);
  if (is_dangerous(finding.signature) && !may_show) {
    page.line(6, {{"(It may be a vulnerability, so its case is only in --out and --json.)",
                   Tone::faint}});
    return;
  }
  const std::string text = to_text(finding.evidence.shown_by.content) + finding.evidence.dialogue;
  if (text.size() <= kLongestCaseShown) {
    page.block(6, text);
    return;
  }
  const std::vector<std::string_view> lines = lines_of(text);
  for (std::size_t i = lines.size() - std::min<std::size_t>(lines.size(), 6); i < lines.size();
       ++i) {
    page.line(6, {abridged(lines[i], 94)});
  }
  page.line(6, {{"(cut short; --out and --json give the whole case)", Tone::faint}});
}

void print_keys(Page& page, std::span<const Finding> findings, std::size_t unheld) {
  constexpr std::size_t kKeysShown = 10;
  std::vector<Row> rows;
  for (const Finding& finding : findings.first(std::min(findings.size(), kKeysShown))) {
    const auto side = [](const Side& one) { return one.who + ": " + one.what; };
    rows.push_back({place_of_key(finding),
                    finding.change ? side(finding.expected) : finding.actual.what,
                    finding.change ? side(finding.actual) : "",
                    {circumstances_of(finding), Tone::faint}});
  }
  page.table(6, rows);
  const std::size_t more = findings.size() + unheld - rows.size();
  page.line(4, {{"id:   " + findings.front().id +
                     (more > 0 ? fmt::format(" (--json lists {} more)", grouped(more)) : ""),
                 Tone::faint}});
}

void print_evidence(Page& page, std::span<const Finding> findings) {
  const Finding& lead = findings.front();
  print_case(page, lead);
  std::vector<Row> sides{{lead.expected.who, lead.expected.what},
                         {lead.actual.who, lead.actual.what}};
  if (lead.change == Change::fixes) {
    std::swap(sides[0], sides[1]);  // an audit always shows today's version first
  }
  constexpr std::size_t kWidestColumn = 32;
  if (std::max(lead.expected.who.size(), lead.actual.who.size()) <= kWidestColumn) {
    page.table(4, sides);
  } else {
    for (const Row& side : sides) {
      page.line(4, {{side[0].text + ":"}});
      page.line(6, {side[1]});
    }
  }
  if (lead.signature.kind == Kind::crash) {
    for (const std::string& line : telling_lines(lead.evidence.log)) {
      page.line(4, {{"log: " + abridged(line, 160), Tone::faint}});
    }
  }
  for (const Finding& finding : findings) {
    page.line(4, {{fmt::format("{} {} {}", &finding == &lead ? "id:  " : "also:", finding.id,
                               circumstances_of(finding)),
                   Tone::faint}});
  }
}

void print_sections(Page& page, std::span<const Section> sections) {
  for (const Section& section : sections) {
    page.heading(section.title);
    std::size_t number = 0;
    for (const Section::Item& item : section.items) {
      const std::string mark = section.is_numbered ? fmt::format("{}. ", ++number) : "- ";
      page.paragraph(2, {mark + item.words.text, item.words.tone});
      for (const Remedy& remedy : item.remedies) {
        page.paragraph(4, "- " + remedy_text(remedy));
      }
    }
  }
}

void print_table(Page& page, const Table& table) {
  page.heading(table.title);
  std::vector<Row> rows(1);
  for (const std::string& column : table.columns) {
    rows[0].emplace_back(column, Tone::faint);
  }
  extend(rows, table.rows);
  page.table(2, rows);
}

// Side by side, its cells would be too wide for a terminal.
void print_row_by_row(Page& page, const Table& table) {
  page.heading(table.title);
  for (const Row& row : table.rows) {
    page.line(2, {{row.front().text, Tone::strong}});
    std::vector<Row> cells;
    for (std::size_t at = 1; at < row.size(); ++at) {
      cells.push_back({{table.columns[at], Tone::faint}, row[at]});
    }
    page.table(4, cells);
  }
}

void print_cause(Page& page, std::span<const Finding> findings,
                 std::span<const MoreFindings> more) {
  const Finding& lead = findings.front();
  page.line(2, {{fmt::format("[{}] ", name(lead.severity)), tone_of(lead)},
                {full_title(lead), Tone::strong}});
  page.paragraph(4, needs_text(lead));
  for (const Remedy& remedy : lead.remedies) {
    page.paragraph(4, "- " + remedy_text(remedy));
  }
  lead.is_of_stored_key() ? print_keys(page, findings, count_of(more, lead.id))
                          : print_evidence(page, findings);
}

}  // namespace

void print_verdict(Page& page, const Report& report) {
  page.paragraph(0,
                 {"Verdict: " + report.headline, report.tone.value_or(tone_of(report.status()))});
  if (report.sections.empty()) {
    print_answers(page, report);
    return;
  }
  for (const Words& reason : report.reasons) {
    page.paragraph(2, "- " + reason.text);
  }
  if (report.choices) {
    print_row_by_row(page, *report.choices);
  }
  print_sections(page, report.sections);
  page.blank();
  page.paragraph(0, {report.scope, Tone::faint});
}

void print_answers(Page& page, const Report& report) {
  std::vector<Row> rows;
  for (const Answer& answer : report.verdict) {
    rows.push_back({answer.question, {answer.answer, answer.tone}, {answer.basis, Tone::faint}});
  }
  page.table(2, rows);
}

void print_targets(Page& page, const Report& report, std::span<const std::string> roles) {
  if (!report.targets.empty()) {
    page.heading("Targets");
  }
  for (std::size_t i = 0; i < report.targets.size(); ++i) {
    const TargetReport& target = report.targets[i];
    std::vector<std::string> about;
    if (!target.version.empty()) {
      about.push_back(target.version);
    }
    if (!target.profile.empty()) {
      about.push_back(((report.command == "audit" || report.command == "fuzz") &&
                               target.profile != kGenericProfile
                           ? "nearest profile "
                           : "judged under profile ") +
                      target.profile);
    }
    page.line(2, {i < roles.size() ? roles[i] + " " : "",
                  {target.name, Tone::strong},
                  about.empty() ? "" : " (" + joined(about, "; ") + ")"});
    std::vector<Row> rows;
    for (const Advisory& advisory : target.advisories) {
      rows.push_back({advisory.id,
                      {std::string(name(advisory.exposure)), tone_of(advisory.exposure)},
                      {advisory.evidence, Tone::faint}});
    }
    page.table(4, rows);
  }
}

void print_findings(Page& page, std::span<const Finding> findings,
                    std::span<const MoreFindings> more) {
  for (const std::span<const Finding> cause : causes_in(findings)) {
    if (cause.data() != findings.data()) {
      page.blank();
    }
    print_cause(page, cause, more);
  }
}

void print_tables(Page& page, const Report& report) {
  for (const Table& table : report.tables) {
    print_table(page, table);
  }
}

void print_remarks(Page& page, const Report& report) {
  print_sections(page, report.appendices);
  std::vector<std::string> known;
  for (const Finding& finding : report.known) {
    known.push_back(fmt::format("{} on {} {}", finding.id, joined(finding.targets, ", "),
                                circumstances_of(finding)));
  }
  page.list("Gaps: asked for, but not examined", gap_lines(report));
  page.list("Known already", known);
  page.list("Unexpected passes", unexpected_pass_lines(report));
  if (!report.warnings.empty()) {
    page.heading("Warnings");
    print_findings(page, report.warnings);
  }
  if (!report.quirks.empty()) {
    page.heading("Quirks that both share");
    print_findings(page, report.quirks);
  }
  page.list("Notes", report.notes);
  page.list("Not tested", report.not_tested);
}

}  // namespace hllcheck::harness
