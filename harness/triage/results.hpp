// The findings and the gaps of a run, and the status that follows from them.
#pragma once

#include <functional>
#include <span>

#include "harness/fixture/skip_reason.hpp"
#include "harness/triage/cost.hpp"
#include "harness/triage/known.hpp"
#include "harness/triage/policy.hpp"

namespace hllcheck::harness {

enum class Status { nothing_to_act_on = 0, findings = 1, bad_input = 2, not_checked = 3 };

/// Findings about more keys than a page shows. Each is made when it is asked for.
struct MoreFindings {
  std::string id;
  std::size_t count = 0;
  std::function<Finding(std::size_t)> at;
};

/// Those of `more` follow the last of `findings` that has their id.
void for_each_finding(std::span<const Finding> findings, std::span<const MoreFindings> more,
                      const std::function<void(const Finding&)>& visit);

std::size_t count_of(std::span<const MoreFindings> more, const std::string& id);

/// What went wrong, in words for the user. It is never only the name of a C++ type.
std::string reason_for(const std::exception& error);

/// Does some work. If it ends in a failure on our side or in an interrupt, gives the reason.
std::optional<std::string> error_in(const std::function<void()>& work);

struct Results {
  /// Once settled: worst first, with those of one cause together.
  std::vector<Finding> findings;
  /// Each continues a finding in `findings` that has the same id and severity.
  std::vector<MoreFindings> more_findings;
  std::vector<Gap> gaps;
  /// The least severity to act on; without one, none is.
  std::optional<Severity> threshold = Severity::low;

  // These do not bear on the status.

  /// Findings that the baseline lists.
  std::vector<Finding> known;
  std::vector<MoreFindings> more_known;
  /// Oddities that both sides of an audit share.
  std::vector<Finding> quirks;
  /// What the user should know, but need not act on.
  std::vector<Finding> warnings;
  std::vector<Cost> costs;
  std::vector<std::string> notes;
  /// What was not turned on, what a target lacks, and what was skipped for safety.
  std::vector<std::string> not_tested;

  /// If another target has shown the same finding, this target is added to that one.
  void add(Finding finding);
  /// Each of these three is kept once.
  void add_gap(Gap gap);
  void add_note(std::string note);
  void leave_out(const std::string& what, const std::string& why, bool is_gap);
  void leave_out(const std::string& what, const SkipReason& reason) {
    leave_out(what, reason.reason, reason.type == SkipReason::Type::refused);
  }
  void take_in(Results more);

  /// Does a part of the work. A failure on our side, or an interrupt, ends that part alone, leaves
  /// a gap, and gives false.
  bool attempt(const std::string& what, const std::function<void()>& work);

  /// Groups the findings by cause, sets aside those that the baseline covers, and sorts the rest.
  void settle(const Baseline& baseline = {});

  [[nodiscard]] bool acts_on(const Finding& finding) const {
    return is_to_act_on(finding, threshold);
  }
  [[nodiscard]] Status status() const;
};

}  // namespace hllcheck::harness
