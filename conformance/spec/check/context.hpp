// One run of one check on one target.
#pragma once

#include <atomic>
#include <mutex>

#include "conformance/spec/check/check.hpp"
#include "conformance/spec/check/measure.hpp"
#include "harness/fixture/fixture.hpp"
#include "harness/generate/random.hpp"
#include "harness/generate/sweep.hpp"
#include "harness/report/report.hpp"
#include "harness/run/observation.hpp"
#include "harness/run/pair_coverage.hpp"
#include "hll/hash.hpp"

namespace hllcheck::conformance {

/// Which differences a requirement is about. A crash, a hang or a broken reply always counts.
enum class Aspect {
  survival,
  /// Replies, where any error is as good as another.
  replies,
  /// Replies, with each error's first word.
  error_codes,
  /// The registers that are stored, and replies other than counts.
  registers,
  /// All but the wording of errors.
  bytes,
  everything,
};

std::string_view name(Aspect aspect);
/// Throws InputError.
Aspect aspect_named(std::string_view word);

struct CheckOptions : RunContext {
  bool thorough = false;
};

/// What the checks of one target share. Any thread may use it.
struct TargetState {
  /// Each hang costs several timeouts, so testing stops for a target that keeps hanging.
  std::atomic<int> hangs_left{8};
  /// Under the generic profile: the sizes at which it was seen to change its representation,
  std::vector<std::uint64_t> changes;
  /// and the version whose stored sketches it must read, if there is one.
  const Target* base = nullptr;
  /// Set if that version may not be running its own code.
  std::optional<std::string> doubt_about_base;

  /// What a check saw but does not report itself: a broken law, or a crash that showed in some
  /// circumstance and does not need it. It is triaged once all checks have run.
  ObservationLog log;
  std::mutex log_mutex;
};

/// What one run of a check has gathered.
struct CheckRecord {
  /// The first bug ends the judging.
  bool stops_early = false;
  /// The evidence for a pass: replies and stored values that were checked.
  std::size_t comparisons = 0;
  std::size_t cases_left_out = 0;
  /// The most serious reason why cases were left out.
  std::optional<SkipReason> skip_reason;
  /// The worst bug that judging found, and the aspect that was being judged.
  std::optional<Observation> observation;
  Aspect aspect = Aspect::survival;
  /// The first wrong reply on valid data that this check is not about.
  ObservationLog in_passing;
  /// Its case ran with the values read back, and must be tried again in the same way.
  bool in_passing_read_back = false;
  PairCoverage coverage;
  /// What hllcheck did on behalf of a library: it merged to count a union, or rejected a value.
  bool merged_for_a_union = false;
  bool refused_for_it = false;
  /// What was measured.
  std::string remark;
  /// Errors in percent, by true count.
  Curve errors;

  // Under the generic profile.

  /// How often each law was put to the test.
  std::array<std::size_t, kLawCount> law_tests{};
  int cases_with_undefined_behaviour = 0;
  /// The target crashed, hung or refused a command in a case. That is in the target's log.
  bool broke_down = false;
  /// Bias and spread in percent, by true count.
  std::vector<Curve> curves;
  NearestToBounds nearest_to_bounds;
  /// The largest set that the usual sketches were tested on.
  std::uint64_t largest_count = 0;
  /// The library's hash or registers allow little more.
  bool has_reached_capacity = false;
};

class CheckContext {
 public:
  /// The runner has one subject.
  CheckContext(const Check& check, CaseRunner& runner, Fixture& fixture,
               const CheckOptions& options, TargetState& state, CheckRecord& record)
      : check_(check),
        runner_(runner),
        fixture_(fixture),
        options_(options),
        state_(state),
        record_(record),
        random_(options.seed) {}

  [[nodiscard]] const CheckOptions& options() const { return options_; }
  [[nodiscard]] const LawTerms& terms() const { return runner_.subjects().front().laws.value(); }
  [[nodiscard]] const Target& target() const { return *runner_.subjects().front().target; }
  [[nodiscard]] const hll::Profile& profile() const { return *runner_.subjects().front().profile; }
  [[nodiscard]] bool has(Feature feature) const { return target().facts().features.has(feature); }
  [[nodiscard]] bool is_thorough() const { return options_.thorough; }
  Random& random() { return random_; }
  /// The same for one seed, check and number, whatever was drawn before.
  [[nodiscard]] Random random(std::uint64_t number) const {
    return {Random(options_.seed, hll::hash(check_.id)).bits(), number};
  }

  /// Runs cases, and compares this aspect of them with the oracle.
  void judge(Aspect aspect, const Case& source) { judge(aspect, source, false); }
  void judge_all(Aspect aspect, const Cases& cases);

  /// Runs cases in as many of the circumstances as the target has. A bug that also shows without
  /// them is left to another check.
  void judge_in(Circumstances wanted, Cases cases);

  /// For a case in its text form, in which ; also ends a line, and H'7fff' is a sparse value with
  /// this body. However it is shrunk, it keeps each of its PF commands.
  void judge(Aspect aspect, std::string_view text);

  /// Whether the target can run the case, and the safety rule allows it.
  [[nodiscard]] bool admits(const Case& source) const {
    return !runner_.reason_to_skip(make_plan(suited(source), false));
  }

  /// Runs a case, and does not judge it. Throws Untestable if the target cannot run it.
  Trial run_unjudged(const Case& source);
  /// The reply to each step, without the oracle. Throws Untestable, or Mismatch on a failure.
  std::vector<hll::Reply> observe(const Case& source);

  /// Ends the check with a bug that the last step of `shown_by` shows.
  [[noreturn]] void fail(Case shown_by, Mismatch mismatch) const;

  Fixture& fixture() { return fixture_; }
  CaseRunner& runner() { return runner_; }
  [[nodiscard]] TargetState& state() const { return state_; }

  /// The first client of a new server, for a scenario.
  Client& start(const std::string& role = "client", const HostOptions& options = {});

  CheckRecord& record() { return record_; }

 private:
  void judge(Aspect aspect, const Case& written, bool is_about_each_command);
  [[nodiscard]] std::optional<SkipReason> reason_not_to_judge(Aspect aspect,
                                                              const Trial& trial) const;
  /// The case with text elements, if the target accepts only text.
  [[nodiscard]] Case suited(const Case& source) const;
  void leave_out(const SkipReason& skip_reason);

  const Check& check_;
  CaseRunner& runner_;
  Fixture& fixture_;
  const CheckOptions& options_;
  TargetState& state_;
  CheckRecord& record_;
  Random random_;
};

/// A case from the text form that CheckContext::judge() takes.
Case case_of(std::string_view text);

using Checker = std::function<void(CheckContext&)>;

/// The check of a requirement that only judges: one case in text form, or a part of the sweep.
Checker judged(Aspect aspect, std::string text);
Checker judged(Aspect aspect, void (*sweep)(Cases&));

struct CheckOutcome : Outcome {
  /// If it failed: an older profile under which the target passes the requirement.
  const hll::Profile* older_profile = nullptr;
  CheckRecord record;
};

/// Runs a check on servers of its own, and confirms and shrinks what fails. It throws neither
/// CheckError nor Interrupted: each is a gap.
CheckOutcome run_check(const Check& check, const Subject& subject, const CheckOptions& options,
                       TargetState& state);

/// Of a HyperLogLog with 16,384 registers: 1.04 / 128.
inline constexpr double kStandardError = 0.008125;

/// Each point is a true count and an error in percent. Curves without points are left out.
void add_error_plot(Report& report, std::vector<Curve> curves, bool is_scatter);

}  // namespace hllcheck::conformance
