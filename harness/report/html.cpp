#include <fmt/chrono.h>
#include <fmt/format.h>

#include <ctime>
#include <set>

#include "harness/report/formats.hpp"

namespace hllcheck::harness {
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
.points{margin:.5rem 0;padding-left:1.2rem}.points li{margin:.3rem 0}.points li.faint{font-size:1em}
.points li:not(.faint)>span{color:var(--ink)}.strong{font-weight:600}.whole{white-space:nowrap}
section h2{margin:1.4rem 0 .3rem}
.fold{border-top:1px solid var(--line);padding:.5rem 0}section+.fold{margin-top:1.5rem}
.fold>summary{color:var(--ink);font-weight:600}.bar{fill:var(--faint)}.bar.good{fill:var(--good)}.bar.bad{fill:var(--bad)}
@media(max-width:40rem){body{padding-top:.6rem}header{padding:.5rem .8rem}h1{font-size:1.25rem}
.sides{grid-template-columns:1fr}th,td{min-width:5rem;padding-right:.6rem}
.cards th{display:none}.cards tr{display:block;border-bottom:1px solid var(--line);padding:.4rem 0}
.cards td{display:block;border:0;padding:0}.cards td:first-child{font-weight:600}
.cards td+td:before{content:attr(data-column) ": ";color:var(--faint);font-weight:400}}
@media print{body{font-size:13px;padding:0}pre{max-height:none}article,section,tr,figure{break-inside:avoid}
h2{break-after:avoid}details:not([open]){display:none}}
)";

Markup styled(const char* tag, const char* style, const Markup& content) {
  return Markup::tag(tag, {{"class", style}}, content);
}

const char* style_of(Tone tone) {
  return std::array{"", "strong", "faint", "good", "bad", "warn"}.at(
      static_cast<std::size_t>(tone));
}

Markup html_table(const Table& table) {
  Markup rows;
  for (const std::string& column : table.columns) {
    rows += Markup::tag("th", column);
  }
  rows = table.columns.empty() ? rows : Markup::tag("tr", rows);
  for (const Row& row : table.rows) {
    Markup cells;
    for (std::size_t at = 0; at < row.size(); ++at) {
      cells += Markup::tag("td",
                           {{"class", style_of(row[at].tone)},
                            {"data-column", at < table.columns.size() ? table.columns[at] : ""}},
                           row[at].text);
    }
    rows += Markup::tag("tr", cells);
  }
  return (table.title.empty() ? Markup() : Markup::tag("h2", table.title)) +
         styled("div", "scroll", Markup::tag("table", rows));
}

// A flag or an ACL rule that is broken after its hyphen reads as another.
Markup html_prose(std::string_view text) {
  Markup prose;
  for (std::size_t at = 0; (at = text.find(" -")) != std::string_view::npos;) {
    const std::string_view rest = text.substr(at + 1);
    const std::string_view word = rest.substr(0, std::min<std::size_t>(rest.find(' '), 30));
    prose +=
        Markup(std::string(text.substr(0, at + 1))) + styled("span", "whole", std::string(word));
    text = rest.substr(word.size());
  }
  return prose + std::string(text);
}

// The marker has the colour, so that long lines stay easy to read.
Markup html_item(const Words& words, const Markup& below = {}) {
  return styled("li", style_of(words.tone), Markup::tag("span", html_prose(words.text)) + below);
}

Markup html_items(std::span<const Words> items) {
  Markup list;
  for (const Words& item : items) {
    list += html_item(item);
  }
  return items.empty() ? list : styled("ul", "points", list);
}

Markup html_remedies(std::span<const Remedy> remedies) {
  std::vector<Words> items;
  for (const Remedy& remedy : remedies) {
    items.emplace_back(remedy_text(remedy), remedy.verified ? Tone::good : Tone::plain);
  }
  return html_items(items);
}

Markup html_sections(std::span<const Section> sections) {
  Markup all;
  for (const Section& section : sections) {
    Markup list;
    for (const Section::Item& item : section.items) {
      list += html_item(item.words, html_remedies(item.remedies));
    }
    all += Markup::tag("section", Markup::tag("h2", section.title) +
                                      styled(section.is_numbered ? "ol" : "ul", "points", list));
  }
  return all;
}

Markup html_answers(const Report& report, const char* title) {
  Table answers{title};
  for (const Answer& answer : report.verdict) {
    answers.rows.push_back({answer.question, {answer.answer, answer.tone}, answer.basis});
  }
  return html_table(answers);
}

Markup html_verdict(const Report& report) {
  std::vector<std::string> names;
  for (const TargetReport& target : report.targets) {
    names.push_back(target.name);
  }
  const Markup header = styled(
      "header", style_of(report.tone.value_or(tone_of(report.status()))),
      styled("p", "faint",
             "hllcheck " + report.command +
                 (report.sections.empty() ? " " + joined(names, ", ") : "")) +
          Markup::tag("h1", "Verdict: " + report.headline) +
          (report.sections.empty()
               ? html_answers(report, "")
               : html_items(report.reasons) + styled("p", "faint", html_prose(report.scope))));
  return report.sections.empty()
             ? header
             : header +
                   (report.choices ? styled("div", "cards", html_table(*report.choices))
                                   : Markup()) +
                   html_sections(report.sections);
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

Markup html_cause(std::span<const Finding> findings, bool is_folded) {
  constexpr std::array kChanges{"new", "in both versions", "changes", "fixed by the move"};
  const Finding& lead = findings.front();
  Markup title = Markup::tag("span", {{"class", std::string("badge ") + style_of(tone_of(lead))}},
                             name(lead.severity));
  if (lead.change) {
    title += styled("span", lead.change == Change::fixes ? "badge good" : "badge",
                    kChanges.at(static_cast<std::size_t>(*lead.change)));
  }
  const Markup advice = (needs_text(lead).empty() ? Markup() : Markup::tag("p", needs_text(lead))) +
                        html_remedies(lead.remedies);
  Markup evidence = lead.is_of_stored_key() ? html_keys(findings) : html_evidence(lead);
  for (const Finding& finding : lead.is_of_stored_key() ? findings.first(0) : findings) {
    evidence +=
        styled("p", "faint", Markup::tag("code", finding.id) + (" " + circumstances_of(finding)));
  }
  return Markup::tag(
      "article",
      Markup::tag("h3", title + full_title(lead)) + advice +
          (is_folded && !lead.evidence.key
               ? Markup::tag("details", Markup::tag("summary", "The case and its ids") + evidence)
               : evidence));
}

Markup html_findings(const char* title, std::span<const Finding> findings, const Report& report) {
  Markup section = findings.empty() ? Markup() : Markup::tag("h2", title);
  for (const std::span<const Finding> cause : causes_in(findings)) {
    section += html_cause(cause, !report.sections.empty());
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
  for (const CheckResult& check : report.checks) {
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

Markup html_figures(const Report& report) {
  Markup figures;
  if (!report.costs.empty()) {
    figures += Markup::tag("h2", "How costs change") + draw_costs(report.costs);
  }
  for (const Table& table : report.tables) {
    figures += html_table(table);
  }
  for (const Plot& plot : report.plots) {
    figures += Markup::tag("h2", plot.title) + draw_plot(plot);
  }
  return figures;
}

Markup html_body(const Report& report) {
  // A report that ends in a decision shows only that at first.
  const bool decides = !report.sections.empty();
  const auto part = [&](const char* summary, const Markup& content) {
    return decides && !content.html().empty()
               ? styled("details", "fold", Markup::tag("summary", summary) + content)
               : content;
  };
  return html_verdict(report) +
         part("What was compared",
              (decides ? html_answers(report, "What was compared") : Markup()) +
                  html_list("Gaps: asked for, but not examined", gap_lines(report))) +
         part("Each finding, with its evidence",
              html_findings("Findings", report.findings, report) +
                  html_findings("Warnings", report.warnings, report)) +
         part("Costs, moving the data, and accuracy", html_figures(report)) +
         part("Targets, advisories, and what was not tested",
              html_sections(report.appendices) + html_targets(report) + html_checks(report) +
                  html_findings("Known already", report.known, report) +
                  html_list("Unexpected passes", unexpected_pass_lines(report)) +
                  html_findings("Quirks that both share", report.quirks, report) +
                  html_list("Notes", report.notes) +
                  html_list("Not tested", report.not_tested.empty() && report.gaps.empty()
                                              ? std::vector<std::string>{"Nothing was left out."}
                                              : report.not_tested) +
                  html_record(report));
}

}  // namespace

std::string to_html(const Report& report) {
  return fmt::format(
      R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
{}<style>{}</style></head>
{}</html>
)",
      Markup::tag("title", "hllcheck " + report.command + ": " + report.headline).html(), kStyle,
      Markup::tag("body", html_body(report)).html());
}

}  // namespace hllcheck::harness
