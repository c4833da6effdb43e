#include "harness/report/html.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <ctime>
#include <set>

#include "harness/report/html_plot.hpp"

namespace hllcheck {
namespace {

constexpr const char* kStyle = R"(
:root{color-scheme:light dark;--ink:#1c2128;--faint:#59636e;--line:#d5dae0;--panel:#f5f7f9;--paper:#fff;
--good:#16753a;--bad:#c02626;--warn:#925f00}
@media(prefers-color-scheme:dark){:root{--ink:#e4e9ee;--faint:#9aa4af;--line:#363d46;--panel:#191f27;
--paper:#0f1319;--good:#4cc26c;--bad:#ff7b72;--warn:#dba62d}}
body{font:15px/1.5 system-ui,sans-serif;color:var(--ink);background:var(--paper);max-width:62rem;
margin:0 auto;padding:1.5rem 1rem 3rem;overflow-wrap:anywhere}
header{border-left:6px solid;background:var(--panel);padding:.8rem 1.2rem}
header>*{color:var(--ink);margin:.3rem 0}h1{font-size:1.4rem;line-height:1.3}
h2{font-size:1.15rem;margin:2rem 0 .6rem}h3{font-size:1rem;margin:0 0 .4rem}
.scroll{overflow-x:auto}table{border-collapse:collapse;width:100%}
th,td{text-align:left;vertical-align:top;padding:.3rem 1rem .3rem 0;border-bottom:1px solid var(--line);
min-width:6rem}th,.faint,header>.faint{color:var(--faint);font-size:.87rem}
article{border:1px solid var(--line);border-radius:6px;padding:.8rem 1rem;margin:.8rem 0}
article p{margin:.4rem 0 0}.sides{display:grid;grid-template-columns:1fr 1fr;gap:1rem;margin:.5rem 0}
pre,code{font:13px/1.45 ui-monospace,monospace}
pre{background:var(--panel);padding:.5rem .7rem;margin:.3rem 0;white-space:pre-wrap;max-height:16rem;overflow:auto}
pre.case{user-select:all}.good{color:var(--good)}.bad{color:var(--bad)}.warn{color:var(--warn)}
td.good,td.bad,td.warn{font-weight:600}summary{cursor:pointer;color:var(--faint)}
.badge{border:1px solid;border-radius:1rem;font-size:.78rem;padding:0 .55rem;margin-right:.5rem;white-space:nowrap}
figure{margin:0}figcaption span{margin-right:1.5rem}svg text{fill:var(--faint);font-size:13px}
.band{fill:#2878d6;opacity:.08}.grid{stroke:var(--line)}
.curve{fill:none;stroke-linecap:round;stroke-linejoin:round}
@media print{pre{max-height:none}article{break-inside:avoid}}
)";

Markup styled(const char* tag, const char* style, const Markup& content) {
  return Markup::tag(tag, {{"class", style}}, content);
}

const char* style_of(Tone tone) {
  return std::array{"", "", "faint", "good", "bad", "warn"}.at(static_cast<std::size_t>(tone));
}

Markup html_table(const Table& table) {
  Markup rows;
  for (const std::string& column : table.columns) {
    rows += Markup::tag("th", column);
  }
  rows = table.columns.empty() ? rows : Markup::tag("tr", rows);
  for (const Row& row : table.rows) {
    Markup cells;
    for (const Words& cell : row) {
      cells += styled("td", style_of(cell.tone), cell.text);
    }
    rows += Markup::tag("tr", cells);
  }
  return (table.title.empty() ? Markup() : Markup::tag("h2", table.title)) +
         styled("div", "scroll", Markup::tag("table", rows));
}

Markup html_verdict(const Report& report) {
  std::vector<std::string> names;
  for (const TargetReport& target : report.targets) {
    names.push_back(target.name);
  }
  Table answers;
  for (const Answer& answer : report.verdict) {
    answers.rows.push_back({answer.question, {answer.answer, answer.tone}, answer.basis});
  }

  return styled("header", style_of(tone_of(report.status())),
                styled("p", "faint",
                       "hllcheck " + report.command + " " +
                           joined(names, report.command == "audit" ? " → " : ", ")) +
                    Markup::tag("h1", "Verdict: " + report.headline) + html_table(answers));
}

Markup html_evidence(const Finding& finding) {
  Markup sides;
  for (const Side* side : finding.change == Change::fixes
                              ? std::array{&finding.actual, &finding.expected}
                              : std::array{&finding.expected, &finding.actual}) {
    sides += Markup::tag("div", styled("div", "faint", side->who) + Markup::tag("pre", side->what));
  }
  Markup all = styled("div", "sides", sides);
  if (const std::string text = evidence_text(finding); !text.empty()) {
    all += styled("pre", "case", text);
  }
  if (!finding.evidence.log.empty()) {
    all += Markup::tag("details", Markup::tag("summary", "The server's log") +
                                      Markup::tag("pre", finding.evidence.log));
  }
  return all;
}

Markup html_keys(std::span<const Finding> findings) {
  Table keys{.columns = {"key", findings.front().expected.who, findings.front().actual.who}};
  for (const Finding& finding : findings) {
    keys.rows.push_back({place_of_key(finding) + " " + circumstances_of(finding),
                         finding.expected.what, finding.actual.what});
  }
  return html_table(keys) + styled("p", "faint", Markup::tag("code", findings.front().id));
}

Markup html_cause(std::span<const Finding> findings) {
  constexpr std::array kChanges{"TO breaks it", "still so on TO", "changes", "TO fixes it"};
  const Finding& lead = findings.front();
  Markup title = Markup::tag("span", {{"class", std::string("badge ") + style_of(tone_of(lead))}},
                             name(lead.severity));
  if (lead.change) {
    title += styled("span", lead.change == Change::fixes ? "badge good" : "badge",
                    kChanges.at(static_cast<std::size_t>(*lead.change)));
  }
  Markup body = Markup::tag("h3", title + full_title(lead)) +
                (lead.evidence.key ? html_keys(findings) : html_evidence(lead));
  for (const Finding& finding : lead.evidence.key ? findings.first(0) : findings) {
    body +=
        styled("p", "faint", Markup::tag("code", finding.id) + (" " + circumstances_of(finding)));
  }
  return Markup::tag("article", body);
}

Markup html_findings(const char* title, std::span<const Finding> findings) {
  Markup section = findings.empty() ? Markup() : Markup::tag("h2", title);
  for (const std::span<const Finding> cause : causes_in(findings)) {
    section += html_cause(cause);
  }
  return section;
}

Markup html_list(const char* title, const std::vector<std::string>& items) {
  Markup list;
  for (const std::string& item : items) {
    list += Markup::tag("li", item);
  }
  return items.empty() ? list : Markup::tag("h2", title) + Markup::tag("ul", list);
}

Markup html_targets(const Report& report) {
  Table targets{"Targets", {"target", "says it is", "profile", "SHA-256"}};
  Table advisories{"Advisories", {"advisory", "target", "verdict", "evidence"}};
  for (const TargetReport& target : report.targets) {
    targets.rows.push_back({target.name, target.version, target.profile, target.sha256});
    for (const Advisory& advisory : target.advisories) {
      advisories.rows.push_back({advisory.id,
                                 target.name,
                                 {std::string(name(advisory.exposure)), tone_of(advisory.exposure)},
                                 advisory.evidence});
    }
  }
  return (advisories.rows.empty() ? Markup() : html_table(advisories)) +
         (targets.rows.empty() ? Markup() : html_table(targets));
}

Markup html_checks(const Report& report) {
  Table table{.columns = {"requirement", "says", "target", "result", "detail"}};
  for (const Check& check : report.checks) {
    table.rows.push_back({check.id,
                          check.sentence,
                          check.target,
                          {std::string(name(check.result)), tone_of(check.result)},
                          check.detail});
  }
  return table.rows.empty() ? Markup()
                            : Markup::tag("h2", "Requirements") +
                                  Markup::tag("details", Markup::tag("summary", "Every result") +
                                                             html_table(table));
}

Markup html_record(const Report& report) {
  std::vector<std::string> facts{
      "hllcheck " HLLCHECK_VERSION,
      fmt::format("{:%Y-%m-%d %H:%M} UTC", fmt::gmtime(std::time(nullptr))),
      fmt::format("{:.1f} seconds", report.seconds)};
  if (report.seed) {
    facts.push_back(fmt::format("seed {}", *report.seed));
  }
  for (const auto& [what, count] : report.counts) {
    std::string words = what;
    std::replace(words.begin(), words.end(), '_', ' ');
    facts.push_back(words + ": " + grouped(count));
  }
  return Markup::tag("h2", "This run") + styled("p", "faint", joined(facts, " · "));
}

}  // namespace

std::string to_html(const Report& report) {
  Markup body =
      html_verdict(report) + html_list("Gaps: asked for, but not examined", gap_lines(report)) +
      html_findings("Findings", report.findings) + html_findings("Warnings", report.warnings);
  for (const Table& table : report.tables) {
    body += html_table(table);
  }
  for (const Plot& plot : report.plots) {
    body += Markup::tag("h2", plot.title) + draw_plot(plot);
  }
  body += html_targets(report) + html_checks(report) +
          html_findings("Known from the baseline", report.known) +
          html_list("Unexpected passes", unexpected_pass_lines(report)) +
          html_findings("Quirks that both share", report.quirks) +
          html_list("Notes", report.notes) +
          html_list("Not tested", report.not_tested.empty() && report.gaps.empty()
                                      ? std::vector<std::string>{"Nothing was left out."}
                                      : report.not_tested) +
          html_record(report);
  return fmt::format(
      R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
{}<style>{}</style></head>
{}</html>
)",
      Markup::tag("title", "hllcheck " + report.command + ": " + report.headline).html(), kStyle,
      Markup::tag("body", body).html());
}

}  // namespace hllcheck
