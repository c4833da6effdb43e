#include <fmt/format.h>

#include <algorithm>

#include "conformance/conform/conform.hpp"
#include "conformance/laws/laws.hpp"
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
        "estimator, list \"history\" in the \"supports\" of the library's hello.");
  }
  if (is_library && breaks(Law::changed)) {
    report.add_note(
        "If adding cannot tell whether the sketch changed, leave \"changed\" out of the library's "
        "hello. Glue without hllcheck_hello claims it.");
  }
  if (fails("accuracy.small-sets") && fails("accuracy.large-sets")) {
    report.add_note(fmt::format(
        "Accuracy was judged for 2^{} registers. If there are fewer, say so with --precision.",
        precision));
  }
}

}  // namespace

void take_broken_laws(Checks checks, std::span<CheckOutcome> outcomes,
                      std::span<const Finding> findings) {
  for (std::size_t place = 0; place < checks.size(); ++place) {
    Outcome& outcome = outcomes[place];
    const auto found = std::ranges::find_if(findings, [&](const Finding& one) {
      return one.id == checks[place]->id ||
             (checks[place]->law == Law::answers && one.signature.is_failure());
    });
    if (found != findings.end()) {
      outcome = Outcome::failed(*found);
    } else if (outcomes[place].record.broke_down && findings.empty()) {
      outcome.detail = "the target failed on one of its cases, and not again";
    }
  }
}

void describe_generic_results(Report& report, const Subject& subject,
                              std::span<const CheckOutcome> outcomes) {
  note_what_may_be_unsaid(report, subject.facts(), subject.laws->precision);
  Plot plot{.title = "Error against true count, of " + given_name(subject.facts()),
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

}  // namespace hllcheck::conformance
