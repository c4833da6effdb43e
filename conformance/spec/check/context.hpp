// One run of one requirement on one target, as the requirement's check sees it.
#pragma once

#include "conformance/spec/check/plain_failures.hpp"
#include "harness/fixture/fixture.hpp"
#include "harness/generate/random.hpp"
#include "harness/generate/sweep.hpp"
#include "harness/report/report.hpp"
#include "harness/run/observation.hpp"
#include "harness/run/pair_coverage.hpp"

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

struct CheckOptions {
  std::uint64_t seed = 1;
  bool thorough = false;
  PlainFailures* plain_failures = nullptr;
};

/// What one run of a check has gathered.
struct CheckRecord {
  /// The first bug ends the judging.
  bool stops_early = false;
  std::size_t cases_run = 0;
  std::size_t cases_left_out = 0;
  /// The gravest reason why cases were left out.
  std::optional<SkipReason> skip_reason;
  /// The worst bug that judging found, and the aspect that was being judged.
  std::optional<Observation> observation;
  Aspect aspect = Aspect::survival;
  /// The first wrong reply on valid data that is no business of this check.
  ObservationLog in_passing;
  PairCoverage coverage;
  /// What hllcheck did in a library's place.
  bool merged_for_a_union = false;
  bool refused_for_it = false;
  /// What was measured.
  std::string remark;
  /// Errors in percent, by true count.
  Curve errors;
};

class CheckContext {
 public:
  /// The runner has one subject.
  CheckContext(CaseRunner& runner, Fixture& fixture, CheckOptions options, CheckRecord& record)
      : runner_(runner),
        fixture_(fixture),
        options_(options),
        record_(record),
        random_(options.seed) {}

  [[nodiscard]] const Target& target() const { return *runner_.subjects().front().target; }
  [[nodiscard]] const hll::Profile& profile() const { return *runner_.subjects().front().profile; }
  [[nodiscard]] bool has(Feature feature) const { return target().facts().features.has(feature); }
  [[nodiscard]] bool is_thorough() const { return options_.thorough; }
  Random& random() { return random_; }

  /// Runs cases, and compares this aspect of them with the oracle.
  void judge(Aspect aspect, const Case& source) { judge(aspect, source, false); }
  void judge_all(Aspect aspect, const Cases& cases);

  /// Runs cases in as many of the circumstances as the target has. A bug that also shows without
  /// them is the business of another requirement.
  void judge_in(Circumstances wanted, Cases cases);

  /// For a case in its text form, in which ; also ends a line, and H'7fff' is a sparse value with
  /// this body. However it is shrunk, it keeps each of its PF commands.
  void judge(Aspect aspect, std::string_view text);

  /// Whether the target can run the case, and the safety rule allows it.
  [[nodiscard]] bool admits(const Case& source) const {
    return !runner_.reason_to_skip(make_plan(suited(source), false));
  }

  /// The reply to each step, without the oracle. Throws Untestable, or Mismatch on a failure.
  std::vector<hll::Reply> observe(const Case& source);

  /// Ends the check with a bug that the last step of `shown_by` shows.
  [[noreturn]] void fail(Case shown_by, Mismatch mismatch) const;

  Fixture& fixture() { return fixture_; }

  /// The first client of a new server, for a scenario.
  Client& start(const std::string& role = "client", const HostOptions& options = {});

  CheckRecord& record() { return record_; }

 private:
  void judge(Aspect aspect, const Case& written, bool is_about_each_command);
  std::vector<Difference> differences_of(const Case& source, const Trial& trial);
  /// With text for a target that takes nothing else.
  [[nodiscard]] Case suited(const Case& source) const;
  void leave_out(const SkipReason& skip_reason);

  CaseRunner& runner_;
  Fixture& fixture_;
  CheckOptions options_;
  CheckRecord& record_;
  Random random_;
};

/// A case from the text form that CheckContext::judge() takes.
Case case_of(std::string_view text);

using Checker = std::function<void(CheckContext&)>;

/// The check of a requirement that only judges: one case in text form, or a part of the sweep.
Checker judged(Aspect aspect, std::string text);
Checker judged(Aspect aspect, void (*sweep)(Cases&));

}  // namespace hllcheck::conformance
