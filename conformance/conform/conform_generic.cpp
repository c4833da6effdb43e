#include <fmt/format.h>

#include <algorithm>

#include "conformance/conform/conform.hpp"
#include "conformance/conform/conform_verdict.hpp"
#include "conformance/laws/catalogue.hpp"

namespace hllcheck::conformance {
namespace {

// Some failures mean only that hllcheck was not told something.
void note_what_may_be_unsaid(Report& report, const TargetFacts& facts, unsigned precision) {
  const auto fails = [&](const std::string& id) {
    return std::ranges::any_of(report.checks, [&](const Check& check) {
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

Report conform_generic(std::vector<std::unique_ptr<Target>> targets,
                       std::span<const GenericCheck* const> checks, const GenericOptions& options,
                       const KnownFailures& known, Progress& progress) {
  const Clock::time_point start = Clock::now();
  Report report("conform");
  report.seed = options.seed;
  std::vector<Subject> subjects;
  for (std::unique_ptr<Target>& target : targets) {
    subjects.push_back(check_generic(report, std::move(target), checks, options, progress));
    note_what_may_be_unsaid(report, subjects.back().facts(), options.precision);
  }
  if (checks.size() < select_generic_checks({}).size()) {
    report.not_tested.emplace_back("The requirements that --only leaves out.");
  }
  settle_conform(report, known, subjects, checks, options.timeout, progress,
                 [&](auto base, const auto& failed) {
                   return conform_generic(std::move(base), failed, options, {}, progress);
                 });
  add_conform_verdict(report, known.baseline);
  report.seconds = seconds_since(start);
  return report;
}

}  // namespace hllcheck::conformance
