#include "conformance/spec/check/context.hpp"

#include <algorithm>
#include <set>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/case/case_file.hpp"
#include "harness/generate/text_elements.hpp"
#include "harness/judge/contrast.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

// Enough to find a small example, without paying for every case of a target that fails them all.
constexpr std::size_t kEnoughBugs = 20;

bool is_relevant_to(Aspect aspect, const Difference& difference) {
  const Signature& signature = difference.signature;
  if (signature.is_failure() || aspect == Aspect::everything) {
    return true;
  }
  if (aspect == Aspect::survival || signature.field == kWordingField) {
    return false;
  }
  if (signature.field == "error") {
    return aspect == Aspect::bytes ||
           (aspect == Aspect::error_codes &&
            difference.expected_reply.word != difference.actual_reply.word);
  }
  return aspect != Aspect::registers ||
         (signature.kind != Kind::bytes && signature.kind != Kind::estimate);
}

bool counts_a_union(const Plan& plan) {
  return std::ranges::any_of(plan.exchanges, [](const Exchange& one) {
    return one.command.size() > 2 && hll::same_word(one.command[0], "PFCOUNT");
  });
}

// Each PF command up to `step`, and then each after it.
std::array<std::set<std::string>, 2> pf_commands_around(const Case& source, std::size_t step) {
  std::array<std::set<std::string>, 2> commands;
  for (std::size_t at = 0; at < source.steps.size(); ++at) {
    if (const std::string word = upper_case(source.steps[at][0].bytes()); is_pf_command({word})) {
      commands.at(at <= step ? 0 : 1).insert(word);
    }
  }
  return commands;
}

// Shrinking must keep the same wrong reply, because a different one may have a different cause. It
// must also keep the commands that the requirement is about.
std::function<bool(const Case&, const Difference&)> likeness_to(const Case& source,
                                                                const Difference& seen,
                                                                bool is_about_each_command) {
  return [seen, needs_circumstances = !source.circumstances.empty(),
          kept = pf_commands_around(is_about_each_command ? source : Case{}, seen.step)](
             const Case& smaller, const Difference& difference) {
    auto [before, anywhere] = pf_commands_around(smaller, difference.step);
    anywhere.insert(before.begin(), before.end());
    return (!needs_circumstances || !smaller.circumstances.empty()) &&
           (seen.signature.kind != Kind::reply || seen.actual_reply == difference.actual_reply) &&
           std::includes(before.begin(), before.end(), kept[0].begin(), kept[0].end()) &&
           std::includes(anywhere.begin(), anywhere.end(), kept[1].begin(), kept[1].end());
  };
}

constexpr auto kAspectNames = std::to_array<std::string_view>(
    {"survival", "replies", "error-codes", "registers", "bytes", "everything"});

}  // namespace

std::string_view name(Aspect aspect) { return kAspectNames.at(static_cast<std::size_t>(aspect)); }

Aspect aspect_named(std::string_view word) {
  const auto* found = std::ranges::find(kAspectNames, word);
  if (found == kAspectNames.end()) {
    throw InputError("the case file has an unknown value for aspect: " + quote(abridged(word, 40)));
  }
  return static_cast<Aspect>(found - kAspectNames.begin());
}

void CheckContext::leave_out(const SkipReason& skip_reason) {
  ++record_.cases_left_out;
  if (!record_.skip_reason || record_.skip_reason->type < skip_reason.type) {
    record_.skip_reason = skip_reason;
  }
}

std::optional<SkipReason> CheckContext::reason_not_to_judge(Aspect aspect,
                                                            const Trial& trial) const {
  if (trial.plan.circumstances.empty()) {
    if (aspect != Aspect::survival && trial.executions.front().prediction->is_unsafe()) {
      return SkipReason{SkipReason::Type::unsupported,
                        "the profile does not define the correct result for this input"};
    }
    return std::nullopt;
  }
  // Each circumstance would run into the same failures again, and pay for each with a new server.
  const std::lock_guard lock(state_.log_mutex);
  if (state_.log.could_repeat(trial, [](const Observation& seen) {
        return seen.signature.kind == Kind::hang || seen.was_seen_enough();
      })) {
    return SkipReason{SkipReason::Type::unsupported,
                      "the target fails on this kind of case even without the circumstance"};
  }
  return std::nullopt;
}

void CheckContext::judge_in(Circumstances wanted, Cases cases) {
  record_.coverage.leave_out(runner_.arrange(wanted));
  for (Case& source : wanted.empty() ? std::span<Case>() : std::span(cases)) {
    source.circumstances = wanted;
    judge(has(Feature::dump) ? Aspect::bytes : Aspect::error_codes, source);
  }
}

Case CheckContext::suited(const Case& source) const {
  return target().facts().takes_only_text ? with_text_elements(source) : source;
}

void CheckContext::judge(Aspect aspect, const Case& written, bool is_about_each_command) {
  std::optional<Observation>& worst = record_.observation;
  if (worst && (record_.stops_early || worst->signature.is_failure() ||
                worst->count >= kEnoughBugs || extent_of(written).arguments > 10000)) {
    return;
  }
  const Case source = suited(written);
  runner_.set_reading_back(aspect >= Aspect::registers);
  const JudgedCase judged =
      run_case(runner_, source, {.short_timeout = true},
               [&](const Trial& trial) { return reason_not_to_judge(aspect, trial); });
  if (judged.skipped) {
    return leave_out(*judged.skipped);
  }
  // A failure that needs an unusual sparse limit does not predict failures of other cases.
  if (const JudgedCase* plain = judged.plain.get();
      plain != nullptr && plain->trial.has_failure() &&
      !plain->trial.plan.needs.has(Feature::sparse_limit)) {
    const std::lock_guard lock(state_.log_mutex);
    state_.log.add({source.steps}, std::nullopt, plain->trial, {0}, plain->differences().back());
  }
  const Trial& trial = judged.trial;
  record_.comparisons += aspect == Aspect::survival ? 1 : judged.judgements.at({0}).comparisons;
  record_.coverage.add(trial);
  record_.refused_for_it |= trial.executions.front().transcript.refused_to_load;
  record_.merged_for_a_union |= !has(Feature::union_count) && counts_a_union(trial.plan);
  std::optional<Difference> bug;
  for (const Difference& difference : judged.differences()) {
    const Signature& signature = difference.signature;
    if (is_relevant_to(aspect, difference)) {
      bug = !bug || signature.is_failure() ? difference : bug;
    } else if (touches_valid_data(signature) && signature.kind != Kind::bytes &&
               record_.in_passing.size() == 0) {
      record_.in_passing.add(source, std::nullopt, trial, {0}, difference);
      record_.in_passing_read_back = aspect >= Aspect::registers;
    }
  }
  if (!bug) {
    return;
  }
  const std::size_t earlier = worst ? worst->count : 0;
  if (!worst || bug->signature.is_failure()) {
    ObservationLog log;
    log.add(source, std::nullopt, trial, {0}, *bug);
    worst = log.all().front();
    worst->wording_matters = true;
    worst->is_alike = likeness_to(source, *bug, is_about_each_command);
    record_.aspect = aspect;
  }
  worst->count = earlier + 1;
}

void CheckContext::judge_all(Aspect aspect, const Cases& cases) {
  for (const Case& source : cases) {
    judge(aspect, source);
  }
}

void CheckContext::judge(Aspect aspect, std::string_view text) {
  judge(aspect, case_of(text), true);
}

Trial CheckContext::run_unjudged(const Case& source) {
  throw_if_interrupted();
  Trial trial{make_plan(source, false), std::vector<Execution>(1)};
  if (const std::optional<SkipReason> skip_reason = runner_.reason_to_skip(trial.plan)) {
    throw_error_for(*skip_reason);
  }
  trial.executions[0].transcript = runner_.subjects().front().target->run(
      trial.plan, trial.plan.exchanges.size(), {false, runner_.timeout()});
  return trial;
}

std::vector<hll::Reply> CheckContext::observe(const Case& source) {
  Trial trial = run_unjudged(suited(source));
  const Plan& plan = trial.plan;
  Transcript& transcript = trial.executions[0].transcript;
  if (transcript.failure) {
    fail(source, Mismatch(*transcript.failure));
  }
  if (const std::optional<SkipReason> skip_reason = trial.refused_step(0)) {
    throw_error_for(*skip_reason);
  }
  for (std::size_t at = 0; at < transcript.replies.size(); ++at) {
    // Otherwise a rejected write would be reported as an inaccurate count.
    if (const hll::Reply& reply = transcript.replies[at];
        reply.is_error() && is_pf_write(plan.exchanges[at].command)) {
      Mismatch refusal(Kind::reply, "no error", show(reply));
      refusal.signature = {Kind::reply, label_of(plan.exchanges[at].command),
                           hll::InputClass::missing_key, std::string(kAcceptanceField)};
      Case truncated = source;
      truncated.steps.resize(at + 1);
      fail(std::move(truncated), refusal);
    }
  }
  ++record_.comparisons;  // the check compares the replies itself
  return std::move(transcript.replies);
}

void CheckContext::fail(Case shown_by, Mismatch mismatch) const {
  mismatch.evidence.step = shown_by.steps.size() - 1;
  mismatch.evidence.shown_by = {.content = std::move(shown_by), .seed = options_.seed};
  throw Mismatch(mismatch);
}

Client& CheckContext::start(const std::string& role, const HostOptions& options) {
  return fixture_.start(target(), role, options);
}

Case case_of(std::string_view text) {
  const std::string header =
      " x'" + to_hex(hll::serialize({}).substr(0, hll::kHeaderSize)) + "'+x'";
  std::string whole(text);
  for (std::size_t at = 0; (at = whole.find(" H'", at)) != std::string::npos;) {
    whole.replace(at, 3, header);
  }
  std::replace(whole.begin(), whole.end(), ';', '\n');
  return read_case(whole, "a requirement").content;
}

Checker judged(Aspect aspect, std::string text) {
  return [aspect, text = std::move(text)](CheckContext& context) { context.judge(aspect, text); };
}

Checker judged(Aspect aspect, void (*sweep)(Cases&)) {
  return [aspect, sweep](CheckContext& context) {
    Cases cases;
    sweep(cases);
    context.judge_all(aspect, cases);
  };
}

void add_error_plot(Report& report, std::vector<Curve> curves, bool is_scatter) {
  std::erase_if(curves, [](const Curve& curve) { return curve.points.empty(); });
  if (!curves.empty()) {
    report.plots.push_back({"Estimate error against true count", "true count", "error, %",
                            std::move(curves), true, 100 * kStandardError, is_scatter});
  }
}

}  // namespace hllcheck::conformance
