// One run of one requirement on one target, as the requirement's check sees it.
#pragma once

#include "conformance/scenario/stage.hpp"
#include "harness/generate/random.hpp"
#include "harness/generate/sweep.hpp"
#include "harness/run/lead.hpp"

namespace hllcheck {

/// Which differences a requirement is about. A death, a hang or a broken reply always counts.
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

struct ExamOptions {
  std::uint64_t seed = 1;
  bool thorough = false;
};

class Exam {
 public:
  /// The bench has one subject. With `stops_early`, the first fault ends the judging.
  Exam(Bench& bench, ExamOptions options, bool stops_early = false)
      : bench_(bench),
        options_(options),
        stops_early_(stops_early),
        random_(options.seed),
        stage_(bench.timeout()) {}

  [[nodiscard]] const Target& target() const { return *bench_.subjects().front().target; }
  [[nodiscard]] const hll::Profile& profile() const { return *bench_.subjects().front().profile; }
  [[nodiscard]] bool has(Feature feature) const { return target().facts().features.has(feature); }
  [[nodiscard]] bool is_thorough() const { return options_.thorough; }
  Random& random() { return random_; }

  /// Runs cases, and compares this aspect of them with the oracle.
  void judge(Aspect aspect, const Case& source);
  void judge_all(Aspect aspect, const Cases& cases);

  /// For a case in its text form, in which ; also ends a line, and H'7fff' is a sparse value with
  /// this body.
  void judge(Aspect aspect, std::string_view text);

  /// Whether the case shows a fault, which is not recorded.
  bool shows_fault(Aspect aspect, const Case& source);

  /// Whether the target can run the case, and the safety rule allows it.
  [[nodiscard]] bool admits(const Case& source) const {
    return !bench_.obstacle_to(make_plan(source, false));
  }

  /// The reply to each step, without the oracle. Throws Untestable, or Mismatch on a failure.
  std::vector<hll::Reply> observe(const Case& source);

  /// Ends the check with a fault that the last step of `shown_by` shows.
  [[noreturn]] void fail(Case shown_by, const Mismatch& mismatch);

  Stage& stage() { return stage_; }

  /// The first client of a new server, for a scenario.
  Client& start(const std::string& role = "client", const HostOptions& options = {});

  /// What the check has gathered.
  struct Record {
    std::size_t cases_run = 0;
    std::size_t cases_left_out = 0;
    /// Why cases were left out. The safety rule takes the place of any other reason.
    std::optional<Obstacle> obstacle;
    /// The worst fault that judging found, and whether keys were read back when it did.
    std::optional<Lead> lead;
    bool lead_reads_back = false;
    bool has_met_failure = false;
    /// The case of a Mismatch, if it has one.
    Case shown_by;
    /// What was measured.
    std::string remark;
    /// Errors in percent, by true count.
    Curve errors;
  };
  Record& record() { return record_; }

 private:
  std::optional<Difference> first_fault(Aspect aspect, const Case& source, Trial& trial);
  void leave_out(const Obstacle& obstacle);

  Bench& bench_;
  ExamOptions options_;
  bool stops_early_;
  std::size_t faults_ = 0;
  Random random_;
  Stage stage_;
  Record record_;
};

/// A case from the text form that Exam::judge() takes.
Case case_of(std::string_view text);

using Checker = std::function<void(Exam&)>;

/// The check of a requirement that only judges: one case in text form, or a part of the sweep.
Checker judged(Aspect aspect, std::string text);
Checker judged(Aspect aspect, void (*sweep)(Cases&));

}  // namespace hllcheck
