// Does it behave as Redis does?
#pragma once

#include "conformance/laws/catalogue.hpp"
#include "conformance/laws/generic_context.hpp"
#include "conformance/spec/catalogue.hpp"
#include "conformance/spec/check/check_requirement.hpp"
#include "harness/case/baseline.hpp"
#include "harness/report/json.hpp"
#include "harness/report/page.hpp"
#include "harness/run/probes.hpp"
#include "harness/system/run_context.hpp"

namespace hllcheck::conformance {

struct ConformOptions {
  CheckOptions check;
  const hll::Profile* profile = &hll::newest_profile();
  std::size_t jobs = 1;
  Duration timeout = kDefaultTimeout;
  /// On a server that is not ours, the small probe may be sent.
  bool probes = false;
};

/// What need not be acted on.
struct KnownFailures {
  Baseline baseline;
  /// For one target: whatever this one does too. It may be null.
  const Target* base = nullptr;
};

/// The report's checks are in the order of the targets, then of the requirements.
Report conform(std::vector<std::unique_ptr<Target>> targets,
               std::span<const Requirement* const> requirements, const ConformOptions& options,
               const KnownFailures& known, Progress& progress);

/// The same under the generic profile: does it behave as any HyperLogLog must?
Report conform_generic(std::vector<std::unique_ptr<Target>> targets,
                       std::span<const GenericCheck* const> checks, const GenericOptions& options,
                       const KnownFailures& known, Progress& progress);

/// Adds the matrix, with alike targets in one column.
void add_matrix(Report& report);

Json conform_json(const Report& report);
void print_conform(Page& page, const Report& report);

/// The requirements that a target fails only because it is another HyperLogLog than Redis's.
/// One of them keeps its finding, which then says so. The others become "not supported".
void fold_foreign_outcomes(std::span<const Requirement* const> requirements,
                           std::span<RequirementOutcome> outcomes, const Foreignness& foreign,
                           const TargetFacts& facts);

// The requirements, for conform --list.

void print_listing(Page& page, std::span<const Requirement* const> requirements);
Json listing_json(std::span<const Requirement* const> requirements);

void print_listing(Page& page, std::span<const GenericCheck* const> checks);
Json listing_json(std::span<const GenericCheck* const> checks);

}  // namespace hllcheck::conformance
