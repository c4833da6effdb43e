#include "conformance/audit/advice/advice.hpp"
#include "harness/report/report_parts.hpp"

namespace hllcheck::conformance {
namespace {

bool is_for(const Remedy& remedy, const Version& version) {
  return remedy.stopgap && contains(remedy.stopgap->versions, version.role);
}

// Those of the first finding that has any. Two are equal if they read the same.
std::vector<Remedy> stopgaps_for(std::span<const Finding> cause, const Version& version) {
  std::vector<Remedy> stopgaps;
  for (std::size_t i = 0; i < cause.size() && stopgaps.empty(); ++i) {
    stopgaps = filtered(cause[i].remedies, [&](const Remedy& one) { return is_for(one, version); });
  }
  for (Remedy& remedy : stopgaps) {
    remedy.stopgap.value().versions.clear();
  }
  return stopgaps;
}

Document blocks_for(std::span<const Remedy> stopgaps) {
  Document blocks;
  for (const Remedy& remedy : stopgaps) {
    const std::string choice = blocks.empty() ? "First choice: " : "Alternative: ";
    blocks.emplace_back(Paragraph{(stopgaps.size() > 1 ? choice : "") + remedy_item(remedy).text});
    extend(blocks, commands_of(remedy));
  }
  return blocks;
}

}  // namespace

Section stopgap_section(const Upgrade& upgrade, bool is_for_new) {
  Section section{is_for_new ? "Workarounds for " + upgrade.new_version.role
                             : "If you cannot upgrade yet"};
  std::vector<std::vector<Remedy>> shown;
  bool has_commands = false;
  for (const auto* findings : {&upgrade.report.findings, &upgrade.report.warnings}) {
    for (const std::span<const Finding> cause : bugs_in(*findings)) {
      const std::vector<Remedy> stopgaps = stopgaps_for(cause, upgrade.version(is_for_new));
      if (stopgaps.empty()) {
        continue;
      }
      const std::string label = summary_of(cause, upgrade).label;
      const std::string bug =
          contains(mapped(cause, &Finding::advisory), label) ? label : "the " + label;
      if (const auto same = std::ranges::find(shown, stopgaps); same != shown.end()) {
        const auto at = static_cast<std::size_t>(same - shown.begin());
        std::string& title = std::get<Part>(section.rest[at].value).title.front().text;
        title += contains(title, bug) ? "" : " and " + bug;
        continue;
      }
      shown.push_back(stopgaps);
      const bool is_above = is_for_new && stopgaps == stopgaps_for(cause, upgrade.old_version);
      section.rest.emplace_back(Part{
          Part::Type::entry,
          {{"Workaround for " + bug, Tone::strong}},
          is_above
              ? Document{Paragraph{"Use the same commands as under \"If you cannot upgrade yet\"."}}
              : blocks_for(stopgaps)});
      has_commands = has_commands || (!is_above && !commands_of(stopgaps.front()).empty());
    }
  }
  if (has_commands) {
    section.rest.emplace_back(Paragraph{kHowToApplyStopgaps});
  }
  return section;
}

}  // namespace hllcheck::conformance
