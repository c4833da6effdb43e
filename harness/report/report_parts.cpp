#include "harness/report/report_parts.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/system/crash_log.hpp"

namespace hllcheck::harness {
namespace {

Document part_of(Part::Type type, const std::string& title, Document content) {
  return content.empty() ? Document() : Document{Part{type, {title}, std::move(content)}};
}

Document section_of(const std::string& title, Document content) {
  return part_of(Part::Type::section, title, std::move(content));
}

Document list_of(const std::string& title, const std::vector<std::string>& items) {
  return items.empty() ? Document() : section_of(title, {List{{items.begin(), items.end()}}});
}

Document sections_of(std::span<const Section> sections) {
  Document all;
  for (const Section& section : sections) {
    const Document list(section.items.empty() ? 0 : 1,
                        List{{section.items.begin(), section.items.end()}});
    extend(all, section_of(section.title, joined({list, section.rest})));
  }
  return all;
}

Paragraph faint_line(std::string text) { return {{std::move(text), Tone::faint}, false}; }

Table answers_of(const Report& report) {
  Table table{.columns = {"check", "result", "detail"}, .layout = Table::Layout::without_headings};
  for (const Answer& answer : report.verdict) {
    table.rows.push_back(
        {answer.question, {answer.answer, answer.tone}, {answer.basis, Tone::faint}});
  }
  return table;
}

// If none was tested, and all for the same reason, one sentence says so.
Block advisories_of(const TargetReport& target) {
  const std::vector<Advisory>& all = target.advisories;
  if (all.size() > 1 && std::ranges::all_of(all, [&](const Advisory& one) {
        return one.exposure == Exposure::unknown && one.evidence == all.front().evidence;
      })) {
    return Paragraph{
        {"Known vulnerabilities were not tested: " + all.front().evidence + ".", Tone::faint}};
  }
  Table table{
      .columns = {"known vulnerability", "result", "evidence"},
      .layout = all.empty() ? Table::Layout::without_headings : Table::Layout::with_headings};
  for (const Advisory& advisory : all) {
    table.rows.push_back({advisory.id,
                          {std::string(name(advisory.exposure)), tone_of(advisory.exposure)},
                          {advisory.evidence, Tone::faint}});
  }
  return table;
}

Document results_of_checks(const Report& report) {
  Table table{.columns = {"requirement", "description", "target", "result", "detail"}};
  for (const CheckResult& check : report.checks) {
    table.rows.push_back({check.id,
                          check.sentence,
                          check.target,
                          {std::string(name(check.result)), tone_of(check.result)},
                          check.detail});
  }
  return part_of(Part::Type::details, "The result of every requirement",
                 table.rows.empty() ? Document() : Document{table});
}

Document figures_of(const Report& report) {
  Document all(report.plots.begin(), report.plots.end());
  if (!report.costs.empty()) {
    all.insert(all.begin(), CostChart{report.costs});
  }
  return all;
}

Document record_of_the_run(const Report& report) {
  std::vector<std::string> facts{"hllcheck " HLLCHECK_VERSION, time_text(start_of_run()),
                                 fmt::format("{:.1f} seconds", report.seconds)};
  if (report.seed) {
    facts.push_back(fmt::format("seed {}", *report.seed));
  }
  for (const auto& [what, count] : report.counts) {
    std::string words = what;
    std::ranges::replace(words, '_', ' ');
    facts.push_back(words + ": " + grouped(count));
  }
  return section_of("This run", {Paragraph{{joined(facts, " · "), Tone::faint}}});
}

}  // namespace

Document joined(std::initializer_list<Document> parts) {
  Document all;
  for (const Document& part : parts) {
    extend(all, part);
  }
  return all;
}

Document commands_of(const Remedy& remedy) {
  if (!remedy.stopgap || remedy.stopgap->commands.empty()) {
    return {};
  }
  return {Code{joined(remedy.stopgap->commands, "\n"), true}, Paragraph{"To undo it:"},
          Code{joined(remedy.stopgap->undo, "\n"), true}};
}

Document ReportParts::verdict() const {
  const Words headline{"Verdict: " + report_.headline,
                       report_.tone.value_or(tone_of(report_.status()))};
  const std::string targets =
      decides() ? "" : " " + joined(mapped(report_.targets, &TargetReport::name), ", ");
  Part head{Part::Type::verdict, {headline}, {}, {"hllcheck " + report_.command + targets}};
  head.content.push_back(decides() ? Block(List{{report_.reasons.begin(), report_.reasons.end()}})
                                   : answers_of(report_));
  for (const Remark& remark : report_.remarks) {
    head.content.emplace_back(Paragraph{remark.words});
  }
  Document all{std::move(head)};
  if (report_.choices) {
    Table choices = *report_.choices;
    choices.layout = Table::Layout::row_by_row;
    extend(all, section_of(choices.title, {choices}));
  }
  std::vector<Item> steps = report_.steps;
  if (!decides() && !report_.gaps.empty()) {  // a decision has its gaps among its reasons
    extend(all, gaps());
    steps.emplace_back("Resolve each item under \"Not examined\", then run hllcheck again.");
  }
  extend(all, section_of("What to do", Document(steps.empty() ? 0 : 1, List{steps, true})));
  extend(all, sections_of(report_.sections));
  if (decides()) {
    all.emplace_back(Paragraph{{report_.scope, Tone::faint}});
  }
  return all;
}

Document ReportParts::answers(const char* title) const {
  return section_of(title, {answers_of(report_)});
}

Document ReportParts::keys_of(std::span<const Finding> cause) const {
  const Finding& lead = cause.front();
  const auto side = [](const Side& one) { return one.who + ": " + one.what; };
  Table keys{.columns = {"key", lead.expected.who, lead.actual.who, ""},
             .layout = Table::Layout::indented};
  for (const Finding& finding : cause.first(std::min(cause.size(), detail_.most_keys))) {
    Row row{place_of_key(finding),
            finding.expected.what,
            finding.actual.what,
            {circumstances_of(finding), Tone::faint}};
    if (detail_.is_brief) {  // there are no headings to name the sides
      row[1] = finding.change ? side(finding.expected) : finding.actual.what;
      row[2] = finding.change ? side(finding.actual) : "";
    }
    keys.rows.push_back(std::move(row));
  }
  const std::size_t more =
      cause.size() + count_of(report_.more_findings, lead.id) - keys.rows.size();
  return {std::move(keys),
          faint_line("id:   " + lead.id +
                     (more > 0 ? fmt::format(" ({} more are not shown here; --json lists them)",
                                             grouped(more))
                               : ""))};
}

Document ReportParts::case_of(const Finding& finding) const {
  constexpr std::size_t kLongestBriefCase = 2000;
  constexpr std::size_t kLinesOfALongCase = 6;
  const bool may_show =
      detail_.crash_cases == CrashCases::all ||
      (detail_.crash_cases == CrashCases::new_in_change && finding.is_absent_on_base);
  if (is_dangerous(finding.signature) && !may_show) {
    return {Code{
        "(The case is not shown, because this may be a vulnerability. --out and --json save it.)"}};
  }
  if (finding.evidence.is_of_calls) {
    constexpr std::size_t kLongestShownFile = 100'000;
    const std::string file = detail_.is_brief ? "" : to_text(finding.evidence.shown_by);
    const bool shows_file = !file.empty() && file.size() <= kLongestShownFile;
    return joined({{Code{evidence_text(finding)}},
                   part_of(Part::Type::details, "The case file",
                           shows_file ? Document{Code{file}} : Document())});
  }
  std::string text = detail_.is_brief
                         ? to_text(finding.evidence.shown_by.content) + finding.evidence.dialogue
                         : evidence_text(finding);
  if (detail_.is_brief && text.size() > kLongestBriefCase) {
    const std::vector<std::string_view> lines = lines_of(text);
    const auto last = std::span(lines).last(std::min(lines.size(), kLinesOfALongCase));
    text = joined(mapped(last, [](std::string_view line) { return abridged(line, 94); }), "\n") +
           "\n(shortened; --out and --json save the complete case)";
  }
  return text.empty() ? Document() : Document{Code{text}};
}

Document ReportParts::evidence_of(std::span<const Finding> cause) const {
  const Finding& lead = cause.front();
  Document all = case_of(lead);
  Sides sides{{{lead.expected.who, lead.expected.what}, {lead.actual.who, lead.actual.what}}};
  if (lead.change == Change::fixes) {
    std::swap(sides.rows[0], sides.rows[1]);  // an audit always shows the old version first
  }
  all.emplace_back(std::move(sides));
  if (detail_.is_brief && lead.signature.kind == Kind::crash) {
    for (const std::string& line : telling_lines(lead.evidence.log)) {
      all.emplace_back(faint_line("log: " + abridged(line, 160)));
    }
  } else if (!lead.evidence.log.empty()) {
    extend(all, part_of(Part::Type::details, "The server's log", {Code{lead.evidence.log}}));
  }
  all.emplace_back(faint_line(fmt::format("id:   {} {}", lead.id, circumstances_of(lead))));
  if (cause.size() > 1) {
    const auto entry = [&](const Finding& one) {
      const std::string details = detail_.is_brief ? "" : circumstances_of(one);
      return one.id + (details.empty() ? "" : " " + details);
    };
    all.emplace_back(Paragraph{{"The same problem also causes these findings: " +
                                    listed_with(mapped(cause.subspan(1), entry), " and ") + ".",
                                Tone::faint}});
  }
  return all;
}

Part ReportParts::entry_for(std::span<const Finding> cause) const {
  constexpr std::array kChanges{"new", "in both versions", "changed", "fixed by the upgrade"};
  const Finding& lead = cause.front();
  Part entry{Part::Type::entry,
             {{full_title(lead), Tone::strong}},
             {Paragraph{needs_text(lead)}},
             {{std::string(name(lead.severity)), tone_of(lead)}}};
  if (lead.change && !detail_.is_brief) {  // a terminal has a section for each
    entry.badges.emplace_back(kChanges.at(static_cast<std::size_t>(*lead.change)),
                              lead.change == Change::fixes ? Tone::good : Tone::plain);
  }
  bool has_commands = false;
  for (const Remedy& remedy : lead.remedies) {
    const std::string versions =
        remedy.stopgap ? "On " + listed_with(remedy.stopgap->versions, " and ") + ": " : "";
    Item item = remedy_item(remedy);
    item.text.insert(0, versions);
    entry.content.emplace_back(List{{std::move(item)}});
    const Document commands = commands_of(remedy);
    extend(entry.content, commands);
    has_commands = has_commands || !commands.empty();
  }
  entry.content.emplace_back(Paragraph{has_commands ? kHowToApplyStopgaps : ""});
  if (lead.is_of_stored_key()) {  // the remedies refer to the keys, so those come first
    entry.content = joined({keys_of(cause), entry.content});
  } else {
    extend(entry.content,
           part_of(Part::Type::fold, decides() ? "The commands that reproduce it" : "",
                   evidence_of(cause)));
  }
  return entry;
}

Document ReportParts::findings(const char* title, std::span<const Finding> some) const {
  return section_of(title, mapped(causes_in(some), [&](std::span<const Finding> cause) {
                      return Block(entry_for(cause));
                    }));
}

Document ReportParts::tables() const {
  return mapped(report_.tables,
                [](const Table& table) { return section_of(table.title, {table})[0]; });
}

Document ReportParts::targets(std::span<const std::string> roles) const {
  const bool detects = report_.command == "audit" || report_.command == "fuzz";
  Document entries;
  for (const TargetReport& target : report_.targets) {
    const bool is_nearest = detects && target.profile != kGenericProfile;
    std::vector about{target.version,
                      target.profile.empty()
                          ? ""
                          : (is_nearest ? "closest profile: " : "profile: ") + target.profile};
    std::erase(about, "");
    Part entry{Part::Type::entry,
               {entries.size() < roles.size() ? roles[entries.size()] + " " : "",
                {target.name, Tone::strong},
                about.empty() ? "" : " (" + joined(about, "; ") + ")"},
               {advisories_of(target)}};
    if (!detail_.is_brief && !target.sha256.empty()) {
      entry.content.emplace_back(faint_line("SHA-256: " + target.sha256));
    }
    entries.emplace_back(std::move(entry));
  }
  return section_of("Targets", std::move(entries));
}

Document ReportParts::gaps() const {
  return list_of("Not examined", mapped(report_.gaps, gap_text));
}

Document ReportParts::known() const {
  const auto line_for = [&](std::span<const Finding> cause) {
    Finding lead = cause.front();
    // A baseline that hllcheck wrote has the title as its reason.
    std::erase_if(lead.remarks,
                  [&](const Remark& one) { return one.words.starts_with(full_title(lead)); });
    const std::string details = circumstances_of(lead);
    const auto label = [](const Finding& one) {
      return one.evidence.key ? place_of_key(one) : one.id;
    };
    const std::size_t shown = std::min(cause.size(), detail_.most_keys);
    const std::size_t more = cause.size() + count_of(report_.more_known, lead.id) - shown;
    return fmt::format("{}{}{}: {}{}", full_title(lead), details.empty() ? "" : " " + details,
                       report_.targets.size() > 1 && lead.targets.size() == 1
                           ? ", on " + lead.targets.front()
                           : "",
                       joined(mapped(cause.first(shown), label), ", "),
                       more == 0 ? "" : " and " + grouped(more) + " more");
  };
  const auto unexpected_pass = [](const auto& pass) {
    return fmt::format("{} now passes on {}. You can remove it from the baseline.", pass.first,
                       pass.second);
  };
  return joined({list_of("Known findings, which do not affect the exit status",
                         mapped(causes_in(report_.known), line_for)),
                 part_of(Part::Type::details, "The evidence for the known findings",
                         detail_.is_brief ? Document() : findings("Known findings", report_.known)),
                 list_of("Fixed since the baseline was written",
                         mapped(report_.unexpected_passes, unexpected_pass))});
}

Document ReportParts::remarks() const {
  return joined({sections_of(report_.appendices), decides() ? gaps() : Document(), known(),
                 findings("Warnings", report_.warnings),
                 findings("Harmless oddities in both versions", report_.quirks),
                 list_of("Notes", report_.notes), list_of("Not tested", report_.not_tested)});
}

Document ReportParts::whole() const {
  // A report that ends in a decision shows only that at first.
  const auto fold = [&](const char* title, std::initializer_list<Document> parts) {
    return part_of(Part::Type::fold, decides() ? title : "", joined(parts));
  };
  const bool is_complete = report_.not_tested.empty() && report_.gaps.empty();
  return joined(
      {verdict(),
       fold("What was compared",
            {decides() ? joined({answers("What was compared"), gaps()}) : Document()}),
       fold("Each finding, with its evidence",
            {findings(), findings("Warnings", report_.warnings)}),
       fold("Costs, migration methods and accuracy", {tables(), figures_of(report_)}),
       fold("Targets, known vulnerabilities, and what was not tested",
            {sections_of(report_.appendices), targets(), results_of_checks(report_), known(),
             findings("Harmless oddities in both versions", report_.quirks),
             list_of("Notes", report_.notes),
             list_of("Not tested", is_complete ? std::vector<std::string>{"Nothing was skipped."}
                                               : report_.not_tested),
             record_of_the_run(report_)})});
}

}  // namespace hllcheck::harness
