// What came of one check: a requirement, a scenario, a migration, or the trial of a stored key.
#pragma once

#include <functional>
#include <map>

#include "harness/fixture/failures.hpp"
#include "harness/target/target.hpp"
#include "harness/triage/results.hpp"

namespace hllcheck::harness {

/// A check that was skipped is `not_tested`. Reports show an `error` under the same name, and list
/// it as a gap.
enum class Result { passed, failed, not_supported, not_tested, error };
std::string_view name(Result result);

/// The result of two parts together. A failure outranks an error, an error outranks a skip, and a
/// skip outranks a pass. A part that the target does not support counts only if no other ran.
Result combined(Result one, Result other);

/// It has no default constructor, so nothing passes because nothing was recorded.
class Outcome {
 public:
  /// `comparisons` is the evidence: how many replies or values were checked. Without any, the
  /// check counts as skipped.
  static Outcome passed(std::size_t comparisons, std::string detail = "");
  static Outcome failed(Finding finding);
  static Outcome unsupported(std::string why) { return {Result::not_supported, std::move(why)}; }
  static Outcome skipped(std::string why) { return {Result::not_tested, std::move(why)}; }
  static Outcome error(std::string why) { return {Result::error, std::move(why)}; }
  static Outcome of(const SkipReason& reason);

  [[nodiscard]] Result result() const { return result_; }
  /// The result as reports show it.
  [[nodiscard]] Result shown() const { return std::min(result_, Result::not_tested); }
  [[nodiscard]] bool was_tested() const { return result_ <= Result::failed; }
  [[nodiscard]] bool is_gap() const { return result_ == Result::error; }

  /// Why the check did not run, what went wrong, or what was measured.
  std::string detail;
  /// Set if the check failed.
  std::optional<Finding> finding;
  /// The target that failed, where a check has several.
  const HostSource* blamed = nullptr;
  /// Notes, and whatever else was seen on the way.
  Results aside;

 private:
  Outcome(Result result, std::string its_detail) : detail(std::move(its_detail)), result_(result) {}

  Result result_;
};

/// The first of the parts that decide the combined result. No parts at all is not a pass.
Outcome combined(std::span<const Outcome> parts);

/// Runs a check that starts its own servers, and turns what it throws into an outcome. After a
/// Mismatch it runs the check again, to confirm it. `what` names the check in notes.
Outcome triage_check(const std::string& what, const Target& tested,
                     const std::function<Outcome()>& check);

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
