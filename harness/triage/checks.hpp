// Triage of a check that is no single case: a scenario, a migration, or the trial of a stored key.
#pragma once

#include <functional>
#include <map>

#include "harness/fixture/failures.hpp"
#include "harness/target/target.hpp"
#include "harness/triage/results.hpp"

namespace hllcheck::harness {

enum class Result { passed, failed, not_supported, not_tested };
std::string_view name(Result result);

struct Outcome {
  Result result = Result::passed;
  /// Why it was not tested or is not supported, what was seen, or what was measured.
  std::string detail;
  /// It was not tested, and that is a gap.
  bool is_gap = false;
  /// If it failed. It has no id or title yet.
  std::optional<Finding> finding;
  const HostSource* blamed = nullptr;
  /// Notes, and whatever else was seen on the way.
  Results aside;

  [[nodiscard]] bool was_tested() const { return result <= Result::failed; }
};

Outcome outcome_of(const SkipReason& skip_reason);

/// Runs a check that starts its own servers, and again if it throws Mismatch. `what` is for notes.
Outcome triage_check(const std::string& what, const Target& tested,
                     const std::function<void()>& check);

/// Checks that were not tested, gathered by reason.
class Omissions {
 public:
  void add(const std::string& id, const std::string& target, const Outcome& outcome);
  /// `noun` is what one check is called.
  void move_to(Results& results, std::string_view noun) const;

 private:
  std::map<std::tuple<std::string, std::string, bool>, std::vector<std::string>> ids_;
};

}  // namespace hllcheck::harness
