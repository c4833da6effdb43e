#include "conformance/audit/migration/migration.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck::conformance {
namespace {

Words result_words(Result result) {
  return result > Result::failed
             ? Words("not tested", Tone::warn)
             : Words(result == Result::passed ? "works" : "fails", tone_of(result));
}

std::string migration_id(const MigrationMethod& method, bool is_forward) {
  return fmt::format("migration.{}.{}", is_forward ? "forward" : "back", method.id);
}

void report_failure(Upgrade& upgrade, const MigrationMethod& method, bool is_forward,
                    const MigrationOutcome& outcome, const MigrationOutcome& opposite) {
  const std::string& destination = upgrade.version(is_forward).role;
  Finding finding = *outcome.finding;
  finding.id = migration_id(method, is_forward);
  if (finding.signature.is_failure()) {
    finding.title =
        fmt::format("{} {} during a {} by {}", upgrade.version(outcome.blames_new).role,
                    finding.signature.kind == Kind::crash ? "crashes" : "stops responding",
                    is_forward ? "migration" : "rollback", method.title);
  } else {
    finding.signature = {Kind::migration};
    finding.title =
        fmt::format("You cannot {} to {} by {}", is_forward ? "migrate your data" : "roll back",
                    destination, method.title);
  }
  if (!outcome.fixed_by.empty()) {
    finding.remedies = {
        {fmt::format(
             "Set {0} on {1}, so that it can load HyperLogLogs from {2}. Keys of a data type that "
             "{1} does not support still fail to load, so try this on a copy of your data first.",
             outcome.fixed_by, destination, upgrade.version(!is_forward).role),
         true}};
  }
  if (finding.signature.is_failure() && outcome.blames_new) {
    const bool is_shared =
        opposite.finding && !opposite.blames_new && fail_alike(*opposite.finding, finding);
    record_finding(upgrade, std::move(finding), is_shared ? kOnBoth : kOnNewOnly);
  } else if (is_forward) {
    record_finding(upgrade, std::move(finding), outcome.blames_new ? kOnNewOnly : kOnNeither);
  } else {
    finding.severity = finding.signature.is_failure() ? finding.severity : Severity::info;
    upgrade.report.warnings.push_back(std::move(finding));
  }
}

void report_divergence(Upgrade& upgrade, const MigrationMethod& method, bool is_forward,
                       const Divergence& divergence) {
  if (const std::optional<Case>& source = divergence.shown_by) {
    upgrade.report.warnings.push_back(
        {.id = migration_id(method, is_forward) + ".replica-diverges",
         .signature = {Kind::migration},
         .title = fmt::format(
             "A malformed value makes a {} replica silently diverge from its {} primary",
             upgrade.version(is_forward).role, upgrade.version(!is_forward).role),
         .severity = Severity::info,
         .expected = {"the primary", divergence.on_primary},
         .actual = {"the replica", divergence.on_replica},
         .evidence = {{*source}, source->steps.size() - 1}});
  }
  if (divergence.after_errors && is_forward) {
    upgrade.report.add_note(
        "When PFADD fails on a malformed value, the elements that it added before the error are "
        "not replicated.");
  }
}

Answer direction_answer(const Upgrade& upgrade, bool is_forward) {
  const std::vector<std::string> working = upgrade.methods_that(Result::passed, is_forward);
  const std::vector<std::string> failing = upgrade.methods_that(Result::failed, is_forward);
  Answer answer{is_forward ? "forward" : "back", is_forward ? "Migrating the data" : "Rolling back",
                "works", "with all five methods"};
  if (working.size() == upgrade.migrations.size()) {
    return answer;
  }
  answer.answer = failing.empty() ? "unknown" : "fails";
  answer.tone = failing.empty() ? Tone::warn : Tone::bad;
  const std::size_t untested = upgrade.methods_that(Result::not_tested, is_forward).size();
  std::vector<std::string> parts;
  if (!working.empty() || untested == 0) {
    parts.push_back(working.empty() ? "no method works" : "works by " + joined(working, ", "));
  }
  if (untested > 0) {
    parts.push_back(counted(untested, "method") + " not tested");
  }
  answer.basis = joined(parts, "; ");
  return answer;
}

struct MigrationAttempt {
  const MigrationMethod& method;
  const Subject& source;
  const MigrationSamples& samples;
  Duration timeout;
  Divergence divergence;

  Outcome run(const Subject& destination) {
    std::size_t comparisons = 0;
    Fixture::run(timeout, [&](Fixture& fixture) {
      Divergence seen;
      method.run({source, destination, samples, fixture, seen});
      divergence = std::move(seen);
      comparisons = fixture.comparisons();
    });
    return Outcome::passed(comparisons);
  }
};

// With this setting, a server loads data in a newer format than its own. Returns the setting if the
// transfer then works, and otherwise an empty string.
std::string setting_that_fixes(MigrationAttempt attempt, const Subject& destination) {
  const Outcome outcome = triage_check("rdb-version-check", *destination.target, [&] {
    const Subject lenient =
        destination.with_target(destination.target->with_flags({"--rdb-version-check", "relaxed"}));
    try {
      return attempt.run(lenient);
    } catch (const Mismatch&) {  // it points to `lenient`, so it must not leave this scope
      return Outcome::unsupported("the migration also fails with this setting");
    }
  });
  return outcome.result() == Result::passed ? "rdb-version-check relaxed" : "";
}

}  // namespace

std::vector<MigrationOutcome> try_migrations(const CaseRunner& runner, const RunContext& context) {
  const std::array sides{&runner.subjects()[kFrom], &runner.subjects()[kTo]};
  const MigrationSamples samples =
      valid_samples(context.seed, *sides[0]->target, *sides[1]->target);
  std::vector<MigrationOutcome> outcomes(
      2 * migration_methods().size(), {Outcome::error("the audit stopped before this check ran")});
  // Replication starts first, since a replica that fails waits a second before it tries again.
  in_parallel(outcomes.size(), 3, [&](std::size_t task) {
    const std::size_t at = outcomes.size() - 1 - task;
    const Subject& destination = *sides.at(1 - at % 2);
    MigrationAttempt attempt{migration_methods()[at / 2], *sides.at(at % 2), samples,
                             context.timeout};
    const Outcome outcome =
        triage_check(fmt::format("Migrating the data by {}", attempt.method.title),
                     *destination.target, [&] { return attempt.run(destination); });
    outcomes[at] = {outcome, outcome.blamed == sides[1]->target.get(), attempt.divergence};
    if (outcome.finding && !outcome.finding->signature.is_failure()) {
      outcomes[at].fixed_by = setting_that_fixes(attempt, destination);
    }
  });
  return outcomes;
}

void report_migrations(std::span<const MigrationOutcome> outcomes, Upgrade& upgrade) {
  Report& report = upgrade.report;
  Table table{"Data migration",
              {"method", "to " + upgrade.new_version.role, "back to " + upgrade.old_version.role}};
  std::map<std::pair<std::string, bool>, std::set<std::string>> untested;
  for (std::size_t at = 0; at < outcomes.size(); ++at) {
    const MigrationOutcome& outcome = outcomes[at];
    const MigrationMethod& method = migration_methods()[at / 2];
    const bool is_forward = at % 2 == 0;
    if (is_forward) {
      upgrade.migrations.push_back(
          {method.id, method.title, outcome.shown(), outcomes[at + 1].shown()});
      table.rows.push_back(
          {method.title, result_words(outcome.shown()), result_words(outcomes[at + 1].shown())});
    }
    if (outcome.finding) {
      report_failure(upgrade, method, is_forward, outcome, outcomes[at ^ 1U]);
      upgrade.cannot_replicate_back |= !is_forward && method.replicates;
    } else if (!outcome.was_tested()) {
      untested[{outcome.detail, outcome.is_gap()}].insert(method.title);
    }
    report.take_in(outcome.aside);
    report_divergence(upgrade, method, is_forward, outcome.divergence);
  }
  for (const auto& [why, titles] : untested) {
    report.leave_out(
        "Migrating the data by " + joined(std::vector(titles.begin(), titles.end()), ", "),
        why.first, why.second);
  }
  if (upgrade.methods_that(Result::not_tested, true).size() == upgrade.migrations.size()) {
    report.add_gap(
        {"Whether the data can be migrated", "none of the migration methods could be tested"});
  }
  report.verdict.push_back(direction_answer(upgrade, true));
  report.verdict.push_back(direction_answer(upgrade, false));
  report.tables.push_back(std::move(table));
}

Json migration_json(std::span<const Migration> migrations) {
  Json json = Json::object();
  for (const Migration& migration : migrations) {
    json[migration.id] = {{"forward", result_words(migration.forward).text},
                          {"back", result_words(migration.back).text}};
  }
  return json;
}

}  // namespace hllcheck::conformance
