#include <cmath>

#include "conformance/laws/laws.hpp"
#include "harness/generate/law_steps.hpp"
#include "harness/run/probes.hpp"

namespace hllcheck::conformance {
namespace {

[[noreturn]] void stop_at_failure(CheckContext& context) {
  context.record().broke_down = true;
  throw CheckError("the target fails on its cases, as a finding shows");
}

// The quickest of a few tries, so that neither a start nor a busy machine is timed.
double seconds_for_an_element(Target& target, Duration timeout) {
  constexpr std::uint64_t kElements = 3000;
  Case adding;
  add_range(adding, "k", {"e", 1, kElements});
  double least = HUGE_VAL;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const Clock::time_point start = Clock::now();
    if (!replies_to(target, adding, timeout)) {
      return 0;
    }
    least = std::min(least, seconds_since(start));
  }
  return least / kElements;
}

}  // namespace

const Catalogue& generic_checks() {
  static const Catalogue kAll({laws_topic(), generic_accuracy_topic()},
                              " is no requirement or level of the generic profile; conform --list "
                              "--profile generic shows them");
  return kAll;
}

void probe_for_laws(const Subject& subject, Duration timeout, TargetState& state) {
  state.changes = changes_of_representation(subject, timeout);
  state.seconds_for_an_element = seconds_for_an_element(*subject.target, timeout);
  state.hangs_left = 3;  // here each case that hangs counts, and not each check
}

bool has_time_for(const CheckContext& context, std::uint64_t elements, double allowance) {
  constexpr double kSecondsForACheck = 12;
  const double more = static_cast<double>(elements) * context.state().seconds_for_an_element;
  return context.is_thorough() ||
         context.seconds_spent() + more / 2 < allowance * kSecondsForACheck;
}

bool breaks(CheckContext& context, Law law, const Case& source, RunOptions how) {
  const JudgedCase judged = run_case(context.runner(), source, how);
  if (judged.skipped) {
    throw_error_for(*judged.skipped);
  }
  CheckRecord& record = context.record();
  for (std::size_t at = 0; at < kLawCount; ++at) {
    record.law_tests.at(at) += judged.judgements.at({0}).law_tests.at(at);
  }
  bool is_broken = false;
  for (const Difference& difference : judged.differences()) {
    TargetState& state = context.state();
    const std::lock_guard lock(state.log_mutex);
    state.log.add(source, std::nullopt, judged.trial, {0}, difference);
    state.hangs_left -= difference.signature.kind == Kind::hang ? 1 : 0;
    is_broken = is_broken || difference.signature == signature_of(law);
  }
  // Undefined behaviour may depend on a rare element, so the next few cases are still tried.
  constexpr int kMostUndefinedCases = 6;
  const std::optional<Failure>& failure = judged.trial.executions[0].transcript.failure;
  if (failure && (failure->type != Failure::Type::undefined_behaviour ||
                  ++record.cases_with_undefined_behaviour > kMostUndefinedCases)) {
    stop_at_failure(context);
  }
  return is_broken;
}

std::vector<hll::Reply> observe_under_laws(CheckContext& context, const Case& source) {
  for (int attempt = 0; attempt < 2; ++attempt) {
    Trial trial = context.run_unjudged(source);
    Transcript& transcript = trial.executions[0].transcript;
    const std::optional<Failure>& failure = transcript.failure;
    const bool is_whole = (!failure || failure->type == Failure::Type::undefined_behaviour) &&
                          transcript.replies.size() == trial.plan.exchanges.size() &&
                          std::ranges::none_of(transcript.replies, &hll::Reply::is_error);
    // The case runs again, so that the judge logs what went wrong.
    if ((!is_whole || (failure && context.record().cases_with_undefined_behaviour == 0)) &&
        breaks(context, Law::answers, source)) {
      stop_at_failure(context);
    }
    if (is_whole) {
      ++context.record().comparisons;  // the check compares the replies itself
      return std::move(transcript.replies);
    }
  }
  throw CheckError("the target fails on one of its cases, but not each time");
}

}  // namespace hllcheck::conformance
