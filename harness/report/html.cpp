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
.points li:not(.faint)>span,.points pre{color:var(--ink)}.strong{font-weight:600}.whole{white-space:nowrap}
section h2{margin:1.4rem 0 .3rem}
body>details{border-top:1px solid var(--line);padding:.5rem 0}body>p+details{margin-top:1.5rem}
body>details>summary{color:var(--ink);font-weight:600}.bar{fill:var(--faint)}.bar.good{fill:var(--good)}.bar.bad{fill:var(--bad)}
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

Markup html_of(const Document& document);

Markup html_of(const Paragraph& paragraph) {
  const Words& words = paragraph.words;
  return words.text.empty()
             ? Markup()
             : styled("p", style_of(words.tone),
                      paragraph.wraps ? html_prose(words.text) : Markup::tag("code", words.text));
}

// The marker has the colour, so that long lines stay easy to read.
Markup html_of(const List& list) {
  Markup items;
  for (const Item& item : list.items) {
    Markup content = Markup::tag("span", html_prose(item.text));
    for (const std::string& command : item.commands) {
      content += styled("pre", "case", command);
    }
    items += styled("li", style_of(item.tone), content);
  }
  return list.items.empty() ? items : styled(list.is_numbered ? "ol" : "ul", "points", items);
}

Markup html_of(const Code& code) { return styled("pre", "case", code.text); }

Markup html_of(const Table& table) {
  Markup rows;
  for (const std::string& column : table.columns) {
    rows += Markup::tag("th", column);
  }
  rows = table.layout == Table::Layout::without_headings ? Markup() : Markup::tag("tr", rows);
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
  return styled("div", table.layout == Table::Layout::row_by_row ? "scroll cards" : "scroll",
                Markup::tag("table", rows));
}

Markup html_of(const Sides& sides) {
  Markup both;
  for (const Row& side : sides.rows) {
    both +=
        Markup::tag("div", styled("div", "faint", side[0].text) + Markup::tag("pre", side[1].text));
  }
  return styled("div", "sides", both);
}

Markup html_of(const Plot& plot) { return Markup::tag("h2", plot.title) + draw_plot(plot); }

Markup html_of(const CostChart& chart) {
  return Markup::tag("h2", "How costs change") + draw_costs(chart.costs);
}

Markup html_of(const Part& part) {
  const std::string title = joined(mapped(part.title, &Words::text), "");
  Markup content = html_of(part.content);
  Markup badges;
  for (const Words& badge : part.badges) {
    badges +=
        Markup::tag("span", {{"class", std::string("badge ") + style_of(badge.tone)}}, badge.text);
  }
  switch (part.type) {
    case Part::Type::verdict:
      return styled("header", style_of(part.title[0].tone),
                    styled("p", "faint", part.badges[0].text) + Markup::tag("h1", title) + content);
    case Part::Type::section:
      return Markup::tag("section", Markup::tag("h2", title) + content);
    case Part::Type::entry:
      return Markup::tag("article", Markup::tag("h3", badges + title) + content);
    default:
      return title.empty() ? content
                           : Markup::tag("details", Markup::tag("summary", title) + content);
  }
}

Markup html_of(const Document& document) {
  Markup all;
  for (const Block& block : document) {
    all += std::visit([](const auto& value) { return html_of(value); }, block.value);
  }
  return all;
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
      Markup::tag("body", html_of(ReportParts(report, Detail()).whole())).html());
}

}  // namespace hllcheck::harness
