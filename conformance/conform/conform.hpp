// Does it behave as Redis does, or under the generic profile, as any HyperLogLog must?
#pragma once

#include "conformance/laws/laws.hpp"
#include "conformance/spec/requirements/topics.hpp"
#include "harness/case/baseline.hpp"
#include "harness/report/json.hpp"
#include "harness/run/probes.hpp"

namespace hllcheck::conformance {

struct ConformOptions : CheckOptions {
  const hll::Profile* profile = &hll::newest_profile();
  /// Set under the generic profile.
  std::optional<unsigned> precision;
  /// A running server may be sent the small probe.
  bool probes = false;

  [[nodiscard]] const Catalogue& catalogue() const {
    return precision ? generic_checks() : redis_checks();
  }
};

/// What need not be acted on.
struct KnownFailures {
  Baseline baseline;
  /// For one target: whatever this one does too. It may be null.
  const Target* base = nullptr;
};

using Checks = std::span<const Check* const>;

/// The report's results are in the order of the targets, then of the checks.
Report conform(std::vector<std::unique_ptr<Target>> targets, Checks checks,
               const ConformOptions& options, const KnownFailures& known = {});

Json conform_json(const Report& report);
void print_conform(Page& page, const Report& report);

/// For conform --list.
void print_listing(Page& page, Checks checks);
Json listing_json(Checks checks);

// The parts of conform().

/// For a target that is another HyperLogLog than Redis's. Of the checks that fail only for that
/// reason, one keeps its finding, which then says so. The others become "not supported".
void fold_foreign_outcomes(Checks requirements, std::span<CheckOutcome> outcomes,
                           const Foreignness& foreign, const TargetFacts& facts);

/// The id of a finding is that of its check, or starts with it, as "law.high-ranks.order" does.
bool is_of_check(const std::string& id, const std::string& check);
/// A law that is broken on the usual sketches is broken at other precisions and with raw hashes
/// too. Of those repeats, this keeps one for each setting, so that its requirement still fails.
std::vector<Observation> without_echoes(std::vector<Observation> observations);
/// Any case may break any law, so a law's outcome is known only once all `findings` are there.
void take_broken_laws(Checks checks, std::span<CheckOutcome> outcomes,
                      std::span<const Finding> findings);
/// Adds the plot of bias and spread, says how far the counts and the precisions went, and adds a
/// note for each failure that may only mean that hllcheck was not told something about the target.
void describe_generic_results(Report& report, const Subject& subject,
                              std::span<const CheckOutcome> outcomes, bool is_alone);
/// Runs the checks of stored sketches with the two versions swapped. What fails is a warning.
void check_rollback(Report& report, Checks checks, const Subject& changed,
                    const CheckOptions& options, const TargetState& state);

/// For a report that is settled: the headline, the levels, the matrix and the unexpected passes.
void add_conform_verdict(Report& report, const Baseline& baseline);
/// Targets with the same results share a column.
void add_matrix(Report& report);

/// How a target did at one level.
struct LevelResult {
  Result result = Result::not_tested;
  /// Some passed, and some were not tested.
  bool is_partial = false;
  /// "11 passed, 1 not supported"
  std::string tally;
  std::size_t passed = 0;
  std::size_t requirements = 0;

  [[nodiscard]] Words verdict() const {
    return {std::string(is_partial ? "partial" : name(result)), tone_of(result)};
  }
  /// For where the tally does not stand beside it: "passed 1 of 19".
  [[nodiscard]] Words full_verdict() const;
};

/// Those of the profile that the report's targets are judged under.
const std::vector<Level>& levels_of(const Report& report);
/// Nothing if no check of the level was chosen.
std::optional<LevelResult> level_result(std::span<const CheckResult> checks, Level level);
/// The results of the target at this place.
std::span<const CheckResult> checks_of(const Report& report, std::size_t target);

}  // namespace hllcheck::conformance
