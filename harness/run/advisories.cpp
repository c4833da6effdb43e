#include "harness/run/advisories.hpp"

#include <fmt/core.h>

#include "harness/generate/paths.hpp"
#include "harness/generate/values.hpp"
#include "harness/judge/contrast.hpp"

namespace hllcheck {
namespace {

constexpr const char* kWrappingTotalAdvisory = "CVE-2025-32023";

// Half of the fix passes a small probe, so each kind of zero run is tried on each walk. A total a
// little over 2^31 sends the next VAL far outside the registers; 2^32 + 16,384 passes for whole.
std::vector<Case> wrapping_triggers() {
  std::vector<Case> triggers;
  for (const std::uint32_t run : {hll::sparse::kMaxXzeroRun, hll::sparse::kMaxZeroRun}) {
    const hll::sparse::Opcode zeros = hll::sparse::opcode_for(0, run);
    const Argument negative =
        repeated_opcode(zeros, hll::kWrappingTotal / run * 9 / 8, {hll::sparse::opcode_for(1, 1)});
    const Argument whole =
        repeated_opcode(zeros, (2 * hll::kWrappingTotal + hll::kRegisterCount) / run);
    // The first walk only counts. It writes no register, so only what it accepts gives it away.
    for (const Case& walk : std::span(whole_walks()).subspan(1)) {
      triggers.push_back(with_value(negative, walk));
    }
    for (const Case& walk :
         std::span(whole_walks())
             .first(run == hll::sparse::kMaxZeroRun ? 1 : whole_walks().size())) {
      triggers.push_back(with_value(whole, walk));
    }
  }
  return triggers;
}

// A server that treats any over-long value so has another fault, and proves nothing about this one.
bool refuses_a_total_that_fits(Bench& bench, std::size_t subject, const Case& trigger) {
  Case control = trigger;
  control.steps[0][2].pieces[1].repeat = 1000;
  const Trial trial = bench.run(control, kCarefully, Comparison{subject});
  const Transcript& transcript = trial.observations[subject].transcript;
  return !transcript.failure && transcript.replies.at(1).is_error();
}

Advisory check_wrapping_total(Bench& bench, std::size_t subject) {
  std::size_t refused = 0;
  std::string doubt;
  for (const Case& trigger : wrapping_triggers()) {
    Trial trial = bench.prepare(trigger, Comparison{subject});
    if (bench.subjects()[subject].facts().features.first_missing(trial.plan.needs)) {
      continue;
    }
    bench.run(trial, kCarefully);
    const Transcript& transcript = trial.observations[subject].transcript;
    if (transcript.replies.empty() || transcript.replies[0] != hll::Reply::ok()) {
      doubt = "it does not store a trigger";
      continue;
    }
    const std::string command = trigger.steps[1][0].bytes();
    const std::optional<Failure>& failure = transcript.failure;
    if (!failure && transcript.replies[1].error_code() == "INVALIDOBJ") {
      ++refused;
      continue;
    }
    const std::string seen =
        fmt::format("on {} of a wrapping total it {}", command,
                    failure ? failure->detail : "replies " + show(transcript.replies[1]));
    const bool telling = failure ? failure->type <= Failure::Type::undefined_behaviour
                                 : !transcript.replies[1].is_error();
    if (telling && refuses_a_total_that_fits(bench, subject, trigger)) {
      return {kWrappingTotalAdvisory, Exposure::affected, seen};
    }
    doubt = seen + (telling ? ", but it mishandles a smaller total too" : "");
    if (failure && failure->type == Failure::Type::hang) {
      break;
    }
  }
  if (!doubt.empty()) {
    return {kWrappingTotalAdvisory, Exposure::unknown, doubt};
  }
  return {kWrappingTotalAdvisory, Exposure::fixed,
          fmt::format("it refuses all {} triggers", refused)};
}

}  // namespace

std::vector<Advisory> check_advisories(Bench& bench, std::size_t subject) {
  return {check_wrapping_total(bench, subject)};
}

std::vector<Advisory> unchecked_advisories(const std::string& why) {
  return {{kWrappingTotalAdvisory, Exposure::unknown, why}};
}

}  // namespace hllcheck
