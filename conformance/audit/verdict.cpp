#include <fmt/format.h>

#include "conformance/audit/parts.hpp"
#include "harness/base/text.hpp"
#include "harness/report/report.hpp"
#include "harness/triage/coverage.hpp"

namespace hllcheck::conformance {
namespace {

bool changes_counts(const Signature& signature) {
  return signature.kind == Kind::estimate || signature.kind == Kind::registers ||
         (signature.kind == Kind::reply && signature.command.starts_with("PFCOUNT"));
}

bool changes_values(const Signature& signature) {
  return signature.kind == Kind::registers || signature.kind == Kind::state ||
         signature.kind == Kind::bytes;
}

bool changes_replies(const Signature& signature) {
  return signature.kind == Kind::reply || signature.kind == Kind::protocol;
}

// Skipping a few cases that repeat a known failure leaves the rest meaningful; skipping many does
// not.
bool skips_many(const Tally& tally) {
  return tally.skipped > 0 && tally.skipped * 10 >= tally.cases;
}

Tally::Compared compared_in(const Tally& tally) {
  return tally.compared.contains(kTo) ? tally.compared.at(kTo) : Tally::Compared{};
}

bool is_thorough(const Tally& tally) {
  const Tally::Compared compared = compared_in(tally);
  const bool any_refused = std::ranges::any_of(tally.left_out, [](const auto& entry) {
    return entry.first.type == SkipReason::Type::refused;
  });
  return compared.counts > 0 && compared.values > 0 && !skips_many(tally) && tally.is_whole &&
         !any_refused;
}

template <typename Test>
bool any_finding(const Report& report, Test test) {
  return std::ranges::any_of(report.findings, test) || std::ranges::any_of(report.known, test);
}

bool valid_data_changes(const Report& report, bool (*changes)(const Signature&)) {
  return any_finding(report, [&](const Finding& one) {
    const Signature& signature = one.signature;
    const bool is_count_in_a_scenario = signature.kind == Kind::estimate &&
                                        signature.input == hll::InputClass::unknown &&
                                        !one.evidence.confirmed;
    return (touches_valid_data(signature) || is_count_in_a_scenario) && changes(signature);
  });
}

Answer crashes_answer(const Upgrade& upgrade, const Tally& tally) {
  const Report& report = upgrade.report;
  const auto crashes_it = [&](const Finding& one) {
    // If only the old version crashes during a migration, that is neither a fix nor a new crash.
    const bool is_on_old_alone = one.change == Change::changes &&
                                 one.targets == std::vector{upgrade.old_version.name} &&
                                 upgrade.old_version.name != upgrade.new_version.name;
    return one.signature.is_fatal() && one.change != Change::fixes && !is_on_old_alone;
  };
  Answer answer{"crashes", "Crashes and hangs of " + upgrade.new_version.role, "none",
                tally.left_out.empty() && tally.is_whole
                    ? "none found, on valid or malformed values"
                    : "none found in the cases that were run"};
  if (upgrade.own_key_crashes_new || any_finding(report, crashes_it)) {
    const bool is_exposed =
        upgrade.own_key_crashes_new || any_finding(report, [&](const Finding& one) {
          return crashes_it(one) && is_reachable(one);
        });
    answer = {answer.key, answer.question, "found",
              is_exposed ? "a client can trigger one"
                         : "only with settings that the audited configuration does not use",
              is_exposed ? Tone::bad : Tone::warn};
  }
  return answer;
}

}  // namespace

void record_coverage(Upgrade& upgrade, std::span<const Subject> subjects, const Tally& tally) {
  Report& report = upgrade.report;
  const Tally::Compared compared = compared_in(tally);
  upgrade.comparison = Outcome::passed(compared.counts);
  report.counts.insert({{"cases", tally.cases},
                        {"commands", tally.commands},
                        {"counts_compared", compared.counts},
                        {"values_compared", compared.values}});
  for (const auto& [skip_reason, cases] : tally.left_out) {
    report.leave_out(counted(cases, "case"), skip_reason);
  }
  account_for_coverage(report, report.counts, tally.coverage);
  if (tally.skipped > 0) {
    report.leave_out(counted(tally.skipped, "case"),
                     "they were skipped, because they would only have repeated a crash, a hang or "
                     "a huge reply that was already found",
                     skips_many(tally));
  }
  for (const std::size_t subject : {kFrom, kTo}) {
    if (!subjects[subject].facts().features.has(Feature::dump)) {
      report.add_gap(
          {"Stored values", subjects[subject].role + " does not return them in Redis's format"});
    }
  }
  if (report.gaps.empty() && tally.is_whole && !is_thorough(tally)) {
    report.add_gap(
        {"Counts and stored values", "the run produced no results that could be compared"});
  }
  const std::uint64_t from_limit = subjects[kFrom].facts().sparse_limit;
  const std::uint64_t to_limit = subjects[kTo].facts().sparse_limit;
  if (from_limit != to_limit) {
    report.add_note(fmt::format("hll-sparse-max-bytes is {} on {}, but {} on {}.", from_limit,
                                subjects[kFrom].role, to_limit, subjects[kTo].role));
  }
}

void record_running_coverage(Upgrade& upgrade, const Tally& tally) {
  Report& report = upgrade.report;
  report.counts["cases_on_running_servers"] = tally.cases;
  for (const auto& [skip_reason, cases] : tally.left_out) {
    report.leave_out(
        counted(cases, "case") + " on the running server itself (they ran on its stand-in)",
        skip_reason);
  }
  if (tally.is_whole && compared_in(tally).counts == 0) {
    report.add_gap(
        {"Counts on a running server", "the run produced no results that could be compared"});
  }
}

bool counts_change(const Report& report) { return valid_data_changes(report, changes_counts); }

void give_answers(Upgrade& upgrade, const Tally& tally) {
  Report& report = upgrade.report;
  const bool is_complete = is_thorough(tally);
  const Tally::Compared compared = compared_in(tally);
  const auto presence = [&](bool differs) {
    return differs ? Presence::present : (is_complete ? Presence::absent : Presence::unknown);
  };
  upgrade.count_changes = presence(counts_change(report) || upgrade.own_shifts.any());
  upgrade.value_changes = presence(valid_data_changes(report, changes_values));
  report.verdict.insert(
      report.verdict.begin(),
      {answer_of("counts", "Counts", upgrade.count_changes == Presence::present, is_complete,
                 upgrade.shifts.any() ? shift_text(upgrade.shifts.overall())
                                      : counted(compared.counts, "count") + " compared"),
       answer_of("stored_values", "Valid stored values", upgrade.value_changes == Presence::present,
                 is_complete, counted(compared.values, "value") + " compared, byte for byte"),
       answer_of("replies", "Other replies on valid data",
                 valid_data_changes(report, changes_replies), is_complete),
       crashes_answer(upgrade, tally)});
  if (upgrade.shifts.any()) {
    report.tables.push_back(upgrade.shifts.table("How much the counts change", "counts"));
  }
  if (upgrade.own_shifts.any()) {
    report.tables.push_back(
        upgrade.own_shifts.table("How much the counts of your keys change", "keys"));
  }
  if (!report.costs.empty()) {
    report.tables.push_back(
        cost_table(report.costs, upgrade.old_version.role, upgrade.new_version.role));
  }
}

std::string scope_text(const AuditTargets& targets, bool has_tried_keys, bool has_data,
                       bool has_traffic) {
  const std::string& origin = targets.configuration.origin;
  std::vector<std::string> unused;
  for (const auto& [is_used, input] :
       {std::pair(!origin.empty(), "settings (--config)"),
        {has_tried_keys, has_data ? "keys (see \"Not examined\")" : "keys (--data)"},
        {has_traffic, "traffic (--workload)"}}) {
    if (!is_used) {
      unused.emplace_back(input);
    }
  }
  std::string text = "This audit covers only HyperLogLog.";
  text += origin.empty() ? "" : " It used " + origin + ".";
  text += has_tried_keys ? " It tested your keys." : "";
  text += has_traffic ? " It replayed your traffic." : "";
  text += unused.empty() ? "" : " It did not test your own " + listed_with(unused, " or ") + ".";
  for (const StandInUse& use : targets.stand_ins) {
    text += fmt::format(
        " {} received only harmless commands. All other results, such as crashes, vulnerabilities "
        "and migration, come from its stand-in, the test server {}. That is {}.",
        use.stands_for, use.name,
        use.is_same_build
            ? "the same build, with the same settings"
            : "a different build with the same settings, so it may lack a backported fix");
  }
  return text;
}

}  // namespace hllcheck::conformance
