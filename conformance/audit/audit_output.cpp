#include <fmt/format.h>

#include "conformance/audit/audit.hpp"
#include "conformance/audit/migration/migration.hpp"
#include "conformance/audit/parts.hpp"
#include "harness/base/text.hpp"
#include "harness/report/report_parts.hpp"

namespace hllcheck::conformance {
namespace {

Json sentences_json(std::span<const SummaryItem> points) {
  return mapped(points, &SummaryItem::sentence);
}

Json decision_json(const Upgrade& upgrade) {
  const Decision& decision = upgrade.decision;
  return {{"advice", name(decision.advice)},
          {"to", upgrade.report.targets[kTo].name},
          {"reasons", mapped(decision.reasons, &Words::text)},
          {"steps", mapped(upgrade.report.steps, &Item::plain_text)},
          {"exposed_today", sentences_json(decision.exposed_today)},
          {"closes", sentences_json(decision.closes)},
          {"brings", sentences_json(decision.brings)},
          {"stays_open", sentences_json(decision.stays_open)},
          {"rollback", decision.rollback.sentence},
          {"scope", upgrade.report.scope}};
}

Json upgrade_json(const Upgrade& upgrade, const Report& report) {
  Json json{{"decision", decision_json(upgrade)}};
  json.update(to_json(report));
  json["migration"] = migration_json(upgrade.migrations);
  for (const auto& [field, shifts] :
       {std::pair("count_shifts", &upgrade.shifts), {"own_count_shifts", &upgrade.own_shifts}}) {
    if (shifts->any()) {
      json[field] = shifts->json();
    }
  }
  return json;
}

void print_evidence_of_audit(Page& page, const Report& report) {
  const ReportParts parts(report, page);
  page.add(joined({parts.answers("What was compared"), parts.tables()}));
  for (const auto& [change, title] : {std::pair(Change::breaks, "Evidence: new bugs"),
                                      {Change::changes, "Evidence: changed behaviour"},
                                      {Change::remains, "Evidence: bugs in both versions"},
                                      {Change::fixes, "Evidence: bugs that the upgrade fixes"}}) {
    const auto is_such = [wanted = change](const Finding& one) { return one.change == wanted; };
    page.add(parts.findings(title, filtered(report.findings, is_such)));
  }
  page.add(joined({parts.targets(), parts.remarks()}));
}

}  // namespace

Json audit_json(const Audit& audit) {
  Json json = upgrade_json(audit.upgrades[audit.best], audit.report);
  if (!audit.configuration.origin.empty()) {
    json["configuration"] = configuration_json(audit.configuration);
  }
  for (const StandInUse& use : audit.stand_ins) {
    json["stand_ins"].push_back(
        {{"for", use.stands_for}, {"name", use.name}, {"same_build", use.is_same_build}});
  }
  for (const Upgrade& upgrade :
       audit.upgrades.size() > 1 ? std::span(audit.upgrades) : std::span<const Upgrade>()) {
    const Json whole = upgrade_json(upgrade, upgrade.report);
    Json& new_version = json["candidates"].emplace_back(whole["decision"]);
    for (const char* field :
         {"status", "verdict", "migration", "findings", "warnings", "known", "gaps", "costs"}) {
      if (whole.contains(field)) {
        new_version[field] = whole[field];
      }
    }
  }
  return json;
}

void print_audit(Page& page, const Report& report, bool is_verbose) {
  page.add(ReportParts(report, page).verdict());
  if (is_verbose) {
    print_evidence_of_audit(page, report);
  }
  page.blank();
  page.line(0,
            {{fmt::format("Ran {} ({}) on each version in {:.1f} s, seed {}.{}",
                          counted(report.counts.at("cases"), "case"),
                          counted(report.counts.at("commands"), "command"), report.seconds,
                          report.seed.value_or(0), is_verbose ? "" : " Add --verbose for details."),
              Tone::faint}});
}

}  // namespace hllcheck::conformance
