#include "harness/report/terminal.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/case/case_writer.hpp"

namespace hllcheck {
namespace {

constexpr std::size_t kLongestCaseShown = 2000;
constexpr std::size_t kLogLinesShown = 4;

Tone tone_of(Exposure exposure) {
  if (exposure == Exposure::unknown) {
    return Tone::strong;
  }
  return exposure == Exposure::fixed ? Tone::good : Tone::bad;
}

void print_case(Page& page, const Finding& finding) {
  const std::string text = to_text(finding.shown_by.content) + finding.dialogue;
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

// The lines that say why a server died; the JSON report has more.
void print_log(Page& page, const std::string& log) {
  std::vector<std::string> telling;
  for (const std::string_view line : lines_of(log)) {
    for (const char* sign :
         {"crashed by", "got signal", "==> ", "Guru Meditation", "Sanitizer", "runtime error"}) {
      if (line.find(sign) != std::string_view::npos && telling.size() < kLogLinesShown) {
        const std::size_t prefix = line.find(" # ");  // Redis's process id and time
        telling.emplace_back(line.substr(prefix == std::string_view::npos ? 0 : prefix + 3));
      }
    }
  }
  if (telling.empty() && !log.empty()) {
    telling.emplace_back(lines_of(log).back());
  }
  for (const std::string& line : telling) {
    page.line(4, {{"log: " + abridged(line, 120), Tone::faint}});
  }
}

void print_keys(Page& page, std::span<const Finding> findings) {
  constexpr std::size_t kKeysShown = 10;
  std::vector<Row> rows;
  for (const Finding& finding : findings.first(std::min(findings.size(), kKeysShown))) {
    const auto side = [](const Side& one) { return one.who + ": " + one.what; };
    rows.push_back({place_of_key(finding),
                    finding.change ? side(finding.expected) : finding.actual.what,
                    finding.change ? side(finding.actual) : ""});
  }
  page.table(6, rows);
  const std::size_t more = findings.size() - rows.size();
  page.line(4, {{"id:   " + findings.front().id() +
                     (more > 0 ? fmt::format(" (--json lists {} more)", grouped(more)) : ""),
                 Tone::faint}});
}

void print_cause(Page& page, std::span<const Finding> findings) {
  const Finding& lead = findings.front();
  Tone tone = lead.severity == Severity::info ? Tone::strong : Tone::bad;
  tone = tone == Tone::strong && lead.change == Change::fixes ? Tone::good : tone;
  page.line(2, {{fmt::format("[{}] ", name(lead.severity)), tone}, {lead.title, Tone::strong}});
  if (lead.key) {
    print_keys(page, findings);
    return;
  }
  print_case(page, lead);
  std::vector<Row> sides{{lead.expected.who, lead.expected.what},
                         {lead.actual.who, lead.actual.what}};
  if (lead.change == Change::fixes) {
    std::swap(sides[0], sides[1]);  // an audit always shows FROM, then TO
  }
  page.table(4, sides);
  if (lead.signature.kind == Kind::crash) {
    print_log(page, lead.log);
  }
  for (const Finding& finding : findings) {
    page.line(4, {{fmt::format("{} {} {}", &finding == &lead ? "id:  " : "also:", finding.id(),
                               circumstances_of(finding)),
                   Tone::faint}});
  }
}

}  // namespace

void print_verdict(Page& page, const Report& report) {
  const Tone tone = report.status == Status::nothing_to_act_on ? Tone::good : Tone::bad;
  page.paragraph(0, {"Verdict: " + report.headline, tone});
  std::vector<Row> rows;
  for (const Answer& answer : report.verdict) {
    rows.push_back({answer.question,
                    {answer.answer, answer.is_good ? Tone::good : Tone::bad},
                    {answer.basis, Tone::faint}});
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
      about.push_back((report.command == "audit" || report.command == "fuzz"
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

void print_findings(Page& page, std::span<const Finding> findings) {
  while (!findings.empty()) {
    print_cause(page, take_cause(findings));
    if (!findings.empty()) {
      page.blank();
    }
  }
}

void print_tables(Page& page, const Report& report) {
  for (const Table& table : report.tables) {
    page.heading(table.title);
    std::vector<Row> rows(1);
    for (const std::string& column : table.columns) {
      rows[0].emplace_back(column, Tone::faint);
    }
    for (const std::vector<std::string>& cells : table.rows) {
      rows.emplace_back(cells.begin(), cells.end());
    }
    page.table(2, rows);
  }
}

void print_remarks(Page& page, const Report& report) {
  std::vector<std::string> known;
  for (const Finding& finding : report.known) {
    known.push_back(fmt::format("{} on {}{}{}", finding.id(), joined(finding.targets, ", "),
                                finding.reason.empty() ? "" : ": ", finding.reason));
  }
  page.list("Known from the baseline", known);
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

}  // namespace hllcheck
