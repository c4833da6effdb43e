#include "conformance/laws/laws.hpp"
#include "harness/case/sketch_commands.hpp"

namespace hllcheck::conformance {
namespace {

[[noreturn]] void stop_at_failure(CheckContext& context) {
  context.record().broke_down = true;
  throw CheckError(
      "the test stopped because the target crashed, hung or returned an error, which is reported "
      "separately");
}

bool shows_a_refusal(const JudgedCase& judged) {
  return std::ranges::any_of(judged.differences(), [](const Difference& difference) {
    const LawFacts* law = law_of(difference.signature);
    return law != nullptr && law->law == Law::answers;
  });
}

}  // namespace

void probe_for_laws(const Subject& subject, Duration timeout, TargetState& state) {
  state.changes = changes_of_representation(subject, timeout);
  state.hangs_left = 3;  // here each case that hangs counts, and not each check
}

std::uint64_t elements_in(const Case& source) {
  std::uint64_t all = 0;
  for (const Step& step : source.steps) {
    const Extent extent = extent_of(step);
    all += is_word(step[0], kAddHash) ? extent.bytes / kHashBytes : extent.arguments;
  }
  return all;
}

JudgedCase run_under_laws(CheckContext& context, const Case& source, RunOptions how) {
  JudgedCase judged = run_case(context.runner(), source, how);
  if (judged.skipped) {
    throw_error_for(*judged.skipped);
  }
  CheckRecord& record = context.record();
  for (std::size_t at = 0; at < kLawCount; ++at) {
    record.law_tests.at(at) += judged.judgements.at({0}).law_tests.at(at);
  }
  for (const Difference& difference : judged.differences()) {
    TargetState& state = context.state();
    const std::lock_guard lock(state.log_mutex);
    state.log.add(source, std::nullopt, judged.trial, {0}, difference);
    state.hangs_left -= difference.signature.kind == Kind::hang ? 1 : 0;
  }
  // Undefined behaviour may depend on a rare element, so the next few cases are still tried.
  constexpr int kMostUndefinedCases = 6;
  const std::optional<Failure>& failure = judged.trial.executions[0].transcript.failure;
  if (failure && (failure->type != Failure::Type::undefined_behaviour ||
                  ++record.cases_with_undefined_behaviour > kMostUndefinedCases)) {
    stop_at_failure(context);
  }
  return judged;
}

std::optional<std::vector<hll::Reply>> replies_unless_refused(CheckContext& context,
                                                              const Case& source) {
  const auto has_refusal = [](const Trial& trial) {
    return std::ranges::any_of(trial.executions[0].transcript.replies, &hll::Reply::is_error);
  };
  for (int attempt = 0; attempt < 2; ++attempt) {
    Trial trial = context.run_unjudged(source);
    Transcript& transcript = trial.executions[0].transcript;
    const std::optional<Failure>& failure = transcript.failure;
    const bool is_complete = (!failure || failure->type == Failure::Type::undefined_behaviour) &&
                             transcript.replies.size() == trial.plan.exchanges.size() &&
                             !has_refusal(trial);
    // The case runs again, so that the judge logs what went wrong.
    if (!is_complete || (failure && context.record().cases_with_undefined_behaviour == 0)) {
      const JudgedCase judged = run_under_laws(context, source);
      if (shows_a_refusal(judged) || (attempt > 0 && !is_complete && judged.trial.has_failure())) {
        stop_at_failure(context);
      }
      if (has_refusal(judged.trial)) {
        return std::nullopt;
      }
    }
    if (is_complete) {
      return std::move(transcript.replies);
    }
  }
  throw CheckError(
      "the target failed on a test case, but the failure does not reproduce every time");
}

std::vector<hll::Reply> observe_under_laws(CheckContext& context, const Case& source) {
  std::optional<std::vector<hll::Reply>> replies = replies_unless_refused(context, source);
  if (!replies) {
    throw Unsupported("the library returns an error for an optional operation that the test needs");
  }
  ++context.record().comparisons;  // the check compares the replies itself
  return std::move(*replies);
}

std::vector<std::int64_t> counts_in(const Case& whole, std::span<const hll::Reply> replies) {
  std::vector<std::int64_t> counts;
  for (std::size_t at = 0; at < replies.size(); ++at) {
    if (is_word(whole.steps[at][0], "PFCOUNT") && !replies[at].is_error()) {
      counts.push_back(replies[at].number);
    }
  }
  return counts;
}

void fail_under_laws(const CheckContext& context, Case shown_by, std::string expected,
                     std::string actual, std::optional<std::uint64_t> stored_count) {
  Mismatch mismatch(Kind::law, std::move(expected), std::move(actual));
  mismatch.signature.input = hll::InputClass::sketch;
  mismatch.evidence.step = shown_by.steps.size() - 1;
  mismatch.evidence.shown_by = {.content = std::move(shown_by),
                                .profile = std::string(kGenericProfile),
                                .seed = context.options().seed,
                                .precision = context.terms().precision,
                                .stored_count = stored_count};
  mismatch.evidence.is_of_calls = context.terms().is_library;
  throw Mismatch(mismatch);
}

}  // namespace hllcheck::conformance
