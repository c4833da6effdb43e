#include <fmt/format.h>

#include <algorithm>

#include "conformance/conform/conform.hpp"
#include "conformance/laws/laws.hpp"
#include "harness/base/text.hpp"
#include "harness/triage/cases.hpp"
#include "harness/triage/describe.hpp"

namespace hllcheck::conformance {
namespace {

// Some failures mean only that hllcheck was not told something.
void note_what_may_be_unsaid(Report& report, const TargetFacts& facts, unsigned precision) {
  const auto fails = [&](const std::string& id) {
    return std::ranges::any_of(report.checks, [&](const CheckResult& check) {
      return check.id == id && check.target == facts.name && check.result == Result::failed;
    });
  };
  const auto breaks = [&](Law law) { return fails(signature_of(law).id()); };
  const bool is_library = !facts.features.has(Feature::keyspace);
  if (is_library && breaks(Law::order) && !breaks(Law::add_again)) {
    report.add_note(
        "If the count is meant to depend on the order of the elements, as with a running (HIP) "
        "estimator, add \"history\" to \"supports\" in the hello of your adapter or glue.");
  }
  if (is_library && breaks(Law::changed)) {
    report.add_note(
        "If the library's add does not report whether the sketch changed, remove \"changed\" from "
        "\"supports\" in the hello. C glue that does not define hllcheck_hello has \"changed\" by "
        "default.");
  }
  if (fails("accuracy.small-sets") && fails("accuracy.large-sets")) {
    report.add_note(fmt::format(
        "The accuracy checks assumed 2^{} registers. If the target has fewer, set --precision.",
        precision));
  }
}

// A pass says nothing of counts and precisions that were not reached.
std::vector<Remark> limits_of_the_run(const Subject& subject,
                                      std::span<const CheckOutcome> outcomes) {
  std::uint64_t largest = 0;
  bool has_reached_capacity = false;
  for (const CheckOutcome& outcome : outcomes) {
    largest = std::max(largest, outcome.record.largest_count);
    has_reached_capacity |= outcome.record.has_reached_capacity;
  }
  if (largest == 0) {
    return {};
  }
  const Features& features = subject.facts().features;
  const bool is_library = !features.has(Feature::keyspace);
  std::string words = "Counts were tested up to " + counted(largest, "element") + ".";
  if (!features.has(Feature::raw_hashes)) {
    words += " Larger counts and ranks above about 25 were not tested";
    words +=
        is_library ? ". To test them, define hllcheck_add_hash, or add_hash in an adapter." : ".";
  } else if (has_reached_capacity) {
    words += " The target's hash or registers have too few bits for much larger counts.";
  }
  std::vector<Remark> remarks{{"largest_count", largest, words}};
  if (is_library && !features.has(Feature::precisions)) {
    const unsigned precision = subject.laws->precision;
    remarks.push_back(
        {"only_precision", std::uint64_t{precision},
         fmt::format("Only precision {} was tested. To test the library's other precisions, define "
                     "hllcheck_new_with, or list \"precisions\" in an "
                     "adapter's hello.",
                     precision)});
  }
  return remarks;
}

}  // namespace

bool is_of_check(const std::string& id, const std::string& check) {
  return id == check || id.starts_with(check + ".");
}

std::vector<Observation> without_echoes(std::vector<Observation> observations) {
  const std::vector<Signature> all = mapped(observations, &Observation::signature);
  std::set<Setting> shown;
  std::erase_if(observations, [&](const Observation& one) {
    const LawFacts* law = law_of(one.signature);
    const Setting setting = setting_of(one.signature);
    return law != nullptr && setting != Setting::usual && contains(all, signature_of(law->law)) &&
           !shown.insert(setting).second;
  });
  return observations;
}

void take_broken_laws(Checks checks, std::span<CheckOutcome> outcomes,
                      std::span<const Finding> findings) {
  for (std::size_t place = 0; place < checks.size(); ++place) {
    Outcome& outcome = outcomes[place];
    const auto found = std::ranges::find_if(findings, [&](const Finding& one) {
      return is_of_check(one.id, checks[place]->id) ||
             (checks[place]->law == Law::answers && one.signature.is_failure());
    });
    if (found != findings.end()) {
      outcome = Outcome::failed(*found);
    } else if (outcomes[place].record.broke_down && findings.empty()) {
      outcome.detail =
          "the target failed once during this check, and the failure did not reproduce";
    }
  }
}

void describe_generic_results(Report& report, const Subject& subject,
                              std::span<const CheckOutcome> outcomes, bool is_alone) {
  for (Remark& remark : limits_of_the_run(subject, outcomes)) {
    is_alone ? report.remarks.push_back(std::move(remark))
             : report.add_note(subject.facts().name + ": " + remark.words);
  }
  note_what_may_be_unsaid(report, subject.facts(), subject.laws->precision);
  Plot plot{.title = "Counting error of " + given_name(subject.facts()),
            .x_label = "true count",
            .y_label = "error, %",
            .x_is_logarithmic = true,
            .sigma = 100 * subject.laws->standard_error(UINT32_MAX)};
  for (const CheckOutcome& outcome : outcomes) {
    const std::vector<Curve>& curves = outcome.record.curves;
    plot.curves.resize(std::max(plot.curves.size(), curves.size()));
    for (std::size_t at = 0; at < curves.size(); ++at) {
      plot.curves[at].name = curves[at].name;
      extend(plot.curves[at].points, curves[at].points);
    }
  }
  if (!plot.curves.empty()) {
    report.plots.push_back(std::move(plot));
  }
}

void check_rollback(Report& report, Checks checks, const Subject& changed,
                    const CheckOptions& options, const TargetState& state) {
  const Subject base = changed.with_target(state.base->clone());
  TargetState swapped{.changes = state.changes, .base = changed.target.get()};
  std::vector<Outcome> parts;
  for (const Check* check : checks) {
    if (check->topic == kStoredTopic) {
      parts.push_back(run_check(*check, base, options, swapped));
    }
  }
  if (parts.empty()) {
    return;
  }
  Outcome outcome = combined(parts);
  // The log holds a crash of the base, which ended its check.
  const std::vector<Observation> crashes = swapped.log.all();
  const auto crash = std::ranges::find_if(crashes, &Signature::is_failure, &Observation::signature);
  if (!outcome.finding && crash != crashes.end()) {
    const Occurrence& seen = crash->occurrences.front();
    outcome = Outcome::failed(
        make_finding({{0}, seen.difference, seen.source, seen.failure}, {&base, 1}));
  }
  if (outcome.finding) {
    Finding& warning = report.warnings.emplace_back(std::move(*outcome.finding));
    warning.title =
        "After a rollback, the old version (--base) would misread the sketches that the new "
        "version stores.";
    warning.id = std::string(kStoredTopic) + ".rollback";  // its case keeps the id that replays it
    warning.severity = Severity::medium;
    warning.actual.who = "the base";
  }
  const std::string words =
      outcome.finding ? "the old version (--base) misreads sketches that the new version stores. "
                        "See \"Warnings\"."
      : outcome.was_tested()
          ? "the old version (--base) correctly reads sketches that the new version stores."
          : "not tested: " + outcome.detail + ".";
  report.remarks.push_back({"rollback", std::string(name(outcome.shown())), "Rollback: " + words});
}

}  // namespace hllcheck::conformance
