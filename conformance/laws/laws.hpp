// The checks of the generic profile, and how they run their cases.
#pragma once

#include "conformance/spec/check/context.hpp"

namespace hllcheck::conformance {

const Catalogue& generic_checks();

/// Its checks load what the base has dumped, so they need a base.
inline constexpr std::string_view kStoredTopic = "stored";

/// The sizes in TargetState::changes are those of this prefix with the numbers from 1 up.
inline constexpr const char* kProbedPrefix = "e";

/// Finds the sizes at which a sketch changes its representation. Each is the first size in a new
/// form, in rising order. A change shows where the length of the dump jumps or stops growing, and
/// where counts stop being exact.
std::vector<std::uint64_t> changes_of_representation(const Subject& subject, Duration timeout);

/// Measures what the generic checks need to know of a target.
void probe_for_laws(const Subject& subject, Duration timeout, TargetState& state);

/// How many times as many cases a check runs as it does by default.
inline std::uint64_t effort_of(const CheckContext& context) {
  return context.is_thorough() ? 5 : 1;
}

/// The elements and raw hashes in a case. Work is budgeted in these and never in seconds, so that a
/// pass means the same on every machine.
std::uint64_t elements_in(const Case& source);

/// Runs a case, and logs each law that it breaks. Throws Untestable. If the target crashes or
/// hangs, that is logged too, and it throws CheckError.
JudgedCase run_under_laws(CheckContext& context, const Case& source, RunOptions how = {});

/// The reply to each step. Only a case that goes wrong is judged, logged and thrown as above.
/// Nothing if the library refuses a step that it may refuse, such as a merge of two precisions.
std::optional<std::vector<hll::Reply>> replies_unless_refused(CheckContext& context,
                                                              const Case& source);
/// The same, but such a refusal throws Unsupported.
std::vector<hll::Reply> observe_under_laws(CheckContext& context, const Case& source);

/// The counts among the replies to a case, without those that were refused.
std::vector<std::int64_t> counts_in(const Case& whole, std::span<const hll::Reply> replies);

/// Ends a check with a bug that the judge of the laws cannot see. The last step shows it.
[[noreturn]] void fail_under_laws(const CheckContext& context, Case shown_by, std::string expected,
                                  std::string actual,
                                  std::optional<std::uint64_t> stored_count = {});

/// The precisions from 4 to 22 for which the library makes a sketch. Throws Unsupported if it takes
/// none, and Mismatch if it refuses the least or the greatest that its hello names.
std::vector<unsigned> offered_precisions(CheckContext& context);

// The checks. docs/conform-reference.md describes each.

void check_law(CheckContext& context, Law law);
void check_lone_elements(CheckContext& context);
void check_growth(CheckContext& context);
void check_laws_at_each_precision(CheckContext& context);
void check_laws_of_mixed_precisions(CheckContext& context);
void check_laws_of_high_ranks(CheckContext& context);

void check_stored_counts(CheckContext& context);
void check_stored_elements(CheckContext& context);
/// Judges a case that one of those two has saved, without the base that made it.
void check_stored_case(CheckContext& context, const CaseFile& file);

void check_small_sets(CheckContext& context);
void check_large_sets(CheckContext& context);
void check_around_changes(CheckContext& context);
void check_millions(CheckContext& context);
void check_overlaps(CheckContext& context);
void check_ids(CheckContext& context);
void check_accuracy_at_each_precision(CheckContext& context);
void check_accuracy_of_mixed_precisions(CheckContext& context);
void check_each_rank(CheckContext& context);
void check_huge_counts(CheckContext& context);

}  // namespace hllcheck::conformance
