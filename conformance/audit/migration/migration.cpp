#include "conformance/audit/migration/migration.hpp"

#include <fmt/format.h>

#include <set>

#include "conformance/audit/upgrade/change.hpp"
#include "harness/base/text.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck::conformance {
namespace {

Words result_words(Result result) {
  return result > Result::failed
             ? Words("not tested", Tone::warn)
             : Words(result == Result::passed ? "works" : "fails", tone_of(result));
}

struct Direction {
  const Way& way;
  bool is_forward;
  const Subject& from;
  const Subject& to;

  [[nodiscard]] std::string id() const {
    return fmt::format("migration.{}.{}", is_forward ? "forward" : "back", way.id);
  }
};

void report_failure(Upgrade& upgrade, const Direction& direction, const MigrationOutcome& outcome,
                    const MigrationOutcome& opposite) {
  Finding finding = *outcome.finding;
  finding.id = direction.id();
  const std::string& blamed = (outcome.blames_new ? direction.to : direction.from).role;
  if (finding.signature.is_failure()) {
    finding.title = fmt::format("{} {} while data is moved {} by {}", blamed,
                                finding.signature.kind == Kind::crash ? "dies" : "stops answering",
                                direction.is_forward ? "forward" : "back", direction.way.title);
  } else {
    finding.signature = {Kind::migration};
    finding.title = direction.is_forward ? fmt::format("You cannot move to {} by {}",
                                                       direction.to.role, direction.way.title)
                                         : fmt::format("You cannot roll back to {} by {}",
                                                       direction.from.role, direction.way.title);
  }
  if (!outcome.fixed_by.empty()) {
    finding.remedies = {
        {fmt::format("Set {} on {}: HyperLogLogs then arrive whole. Keys of a type that it lacks "
                     "still do not load, so try it on a copy of your data.",
                     outcome.fixed_by, (direction.is_forward ? direction.to : direction.from).role),
         true}};
  }
  if (finding.signature.is_failure() && outcome.blames_new) {
    const bool is_shared =
        opposite.finding && !opposite.blames_new && fail_alike(*opposite.finding, finding);
    record_finding(upgrade, std::move(finding), is_shared ? kOnBoth : kOnNewAlone);
  } else if (direction.is_forward) {
    record_finding(upgrade, std::move(finding), outcome.blames_new ? kOnNewAlone : kOnNeither);
  } else {
    finding.severity = finding.signature.is_failure() ? finding.severity : Severity::info;
    upgrade.report.warnings.push_back(std::move(finding));
  }
}

void report_divergence(Report& report, const Direction& direction, const Divergence& divergence) {
  if (const std::optional<Case>& source = divergence.shown_by) {
    const auto [primary, replica] = direction.is_forward ? std::tie(direction.from, direction.to)
                                                         : std::tie(direction.to, direction.from);
    report.warnings.push_back(
        {.id = direction.id() + ".replica-diverges",
         .signature = {Kind::migration},
         .title = fmt::format("A malformed value makes {} as a replica of {} diverge silently",
                              replica.role, primary.role),
         .severity = Severity::info,
         .expected = {"the primary", divergence.on_primary},
         .actual = {"the replica", divergence.on_replica},
         .evidence = {{*source}, source->steps.size() - 1}});
  }
  if (divergence.after_errors && direction.is_forward) {
    report.add_note(
        "What a PFADD adds before it fails on a malformed value does not reach a replica.");
  }
}

Answer direction_answer(std::span<const Migration> migrations, bool is_forward) {
  std::map<Result, std::vector<std::string>> ways;
  for (const Migration& migration : migrations) {
    ways[std::min(is_forward ? migration.forward : migration.back, Result::not_supported)]
        .push_back(migration.title);
  }
  const std::vector<std::string>& working = ways[Result::passed];
  const std::vector<std::string>& failing = ways[Result::failed];
  Answer answer{is_forward ? "forward" : "back", is_forward ? "Moving forward" : "Rolling back",
                "works", "in all five ways"};
  if (working.size() == migrations.size()) {
    return answer;
  }
  answer.answer = failing.empty() ? "unknown" : "fails";
  answer.tone = failing.empty() ? Tone::warn : Tone::bad;
  const std::size_t untested = ways[Result::not_supported].size();
  std::vector<std::string> parts;
  if (!working.empty() || untested == 0) {
    parts.push_back(working.empty() ? "no way works" : "works by " + joined(working, ", "));
  }
  if (untested > 0) {
    parts.push_back(counted(untested, "way") + " not tested");
  }
  answer.basis = joined(parts, "; ");
  return answer;
}

// Settings with which a server takes data in a format that it otherwise refuses.
constexpr std::array<std::array<const char*, 2>, 1> kLenientSettings{
    {{"rdb-version-check", "relaxed"}}};

Outcome outcome_of_transfer(Duration timeout, const std::function<void(Fixture&)>& transfer) {
  std::size_t comparisons = 0;
  Fixture::run(timeout, [&](Fixture& fixture) {
    transfer(fixture);
    comparisons = fixture.comparisons();
  });
  return Outcome::passed(comparisons);
}

// The first with which `transfer` works; empty if there is none.
std::string setting_that_fixes(const Subject& destination, Duration timeout,
                               const std::function<void(const Subject&, Fixture&)>& transfer) {
  for (const auto& [setting, value] : kLenientSettings) {
    const Outcome outcome = triage_check(
        setting, *destination.target, [&, flag = std::string("--") + setting, choice = value] {
          const Subject lenient =
              destination.with_target(destination.target->with_flags({flag, choice}));
          try {
            return outcome_of_transfer(timeout,
                                       [&](Fixture& fixture) { transfer(lenient, fixture); });
          } catch (const Mismatch&) {  // it points to a target that ends here
            return Outcome::unsupported("it fails all the same");
          }
        });
    if (outcome.result() == Result::passed) {
      return fmt::format("{} {}", setting, value);
    }
  }
  return "";
}

}  // namespace

std::vector<MigrationOutcome> try_migrations(const CaseRunner& runner, std::size_t to,
                                             std::uint64_t seed) {
  const std::array sides{&runner.subjects()[kFrom], &runner.subjects()[to]};
  const Samples samples = valid_samples(seed, *sides[0]->target, *sides[1]->target);
  std::vector<MigrationOutcome> outcomes(2 * ways_to_move().size(),
                                         {Outcome::error("the audit stopped first")});
  // A replica that fails waits a second before it tries again, so those go first.
  in_parallel(outcomes.size(), 3, [&](std::size_t task) {
    const std::size_t at = outcomes.size() - 1 - task;
    const Way& way = ways_to_move()[at / 2];
    const Subject& destination = *sides.at(1 - at % 2);
    Divergence divergence;
    const Outcome outcome =
        triage_check(fmt::format("Moving the data by {}", way.title), *destination.target, [&] {
          return outcome_of_transfer(runner.timeout(), [&](Fixture& fixture) {
            divergence = way.transfer(*sides.at(at % 2), destination, samples, fixture);
          });
        });
    outcomes[at] = {outcome, outcome.blamed == sides[1]->target.get(), divergence};
    if (outcome.finding && !outcome.finding->signature.is_failure()) {
      outcomes[at].fixed_by = setting_that_fixes(
          destination, runner.timeout(), [&](const Subject& lenient, Fixture& fixture) {
            way.transfer(*sides.at(at % 2), lenient, samples, fixture);
          });
    }
  });
  return outcomes;
}

void report_migrations(std::span<const MigrationOutcome> outcomes,
                       std::span<const Subject> subjects, Upgrade& upgrade) {
  Report& report = upgrade.report;
  Table table{"Moving the data",
              {"by", "to " + subjects[upgrade.to].role, "back to " + subjects[kFrom].role}};
  std::map<std::pair<std::string, bool>, std::set<std::string>> untested;
  for (std::size_t at = 0; at < outcomes.size(); ++at) {
    const MigrationOutcome& outcome = outcomes[at];
    const Direction direction{ways_to_move()[at / 2], at % 2 == 0, subjects[kFrom],
                              subjects[upgrade.to]};
    if (direction.is_forward) {
      upgrade.migrations.push_back(
          {direction.way.id, direction.way.title, outcome.shown(), outcomes[at + 1].shown()});
      table.rows.push_back({direction.way.title, result_words(outcome.shown()),
                            result_words(outcomes[at + 1].shown())});
    }
    if (outcome.finding) {
      report_failure(upgrade, direction, outcome, outcomes[at ^ 1U]);
      upgrade.cannot_replicate_back =
          upgrade.cannot_replicate_back || (!direction.is_forward && direction.way.replicates);
    } else if (!outcome.was_tested()) {
      untested[{outcome.detail, outcome.is_gap()}].insert(direction.way.title);
    }
    report.take_in(outcome.aside);
    report_divergence(report, direction, outcome.divergence);
  }
  for (const auto& [why, ways] : untested) {
    report.leave_out("Moving the data by " + joined(std::vector(ways.begin(), ways.end()), ", "),
                     why.first, why.second);
  }
  if (upgrade.ways_that(Result::not_tested, true).size() == upgrade.migrations.size()) {
    report.add_gap({"Whether the data can be moved", "no way of moving it could be tried"});
  }
  report.verdict.push_back(direction_answer(upgrade.migrations, true));
  report.verdict.push_back(direction_answer(upgrade.migrations, false));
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
