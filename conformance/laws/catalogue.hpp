// The checks of the generic profile: one for each law, and those of accuracy.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "conformance/laws/generic_context.hpp"
#include "harness/judge/laws.hpp"
#include "harness/run/case_runner.hpp"
#include "harness/system/run_context.hpp"

namespace hllcheck::conformance {

inline constexpr std::string_view kLawsLevel = "laws";
inline constexpr std::string_view kAccuracyLevel = "accuracy";

class GenericContext;

struct GenericCheck {
  /// Users list it in baselines, so it never changes.
  std::string id;
  std::string_view sentence;
  std::function<void(GenericContext&)> run;
  /// Nothing for a check of accuracy.
  std::optional<Law> law;

  [[nodiscard]] std::string_view level() const { return law ? kLawsLevel : kAccuracyLevel; }
};

/// Null if there is none.
const GenericCheck* find_generic_check(std::string_view id);

/// Those that any name picks, as an id or a level; all if there are no names. Throws InputError for
/// a name that picks none.
std::vector<const GenericCheck*> select_generic_checks(std::span<const std::string> names);

/// Whether counts are as accurate as the number of registers allows.
std::vector<GenericCheck> accuracy_checks();

/// Each law as a property of three sets, which RapidCheck draws and shrinks.
/// What breaks a law goes to the target's log. Throws Untestable if the law is not for this target,
/// and CheckError if it was never put to the test.
void check_property(GenericContext& context, Law law);

// Finds the sizes at which a sketch changes its representation, from the outside.

/// The sizes are those of this prefix with the numbers from 1 up.
inline constexpr const char* kProbedPrefix = "e";

/// Ascending: the first size in each new form. A change shows where the length of the dump jumps or
/// stops growing, and where counts stop being exact.
std::vector<std::uint64_t> changes_of_representation(const Subject& subject, Duration timeout);

/// From checks of the generic profile and a target to outcomes and findings.
/// Adds the target to the report, with its checks, findings, gaps and plot. Gives it as it was
/// judged.
Subject check_generic(Report& report, std::unique_ptr<Target> opened,
                      std::span<const GenericCheck* const> checks, const GenericOptions& options,
                      Progress& progress);

}  // namespace hllcheck::conformance
