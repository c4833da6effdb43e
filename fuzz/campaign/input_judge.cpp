#include "fuzz/campaign/input_judge.hpp"

#include <fmt/core.h>

#include <bit>

#include "fuzz/mutate/library_form.hpp"
#include "fuzz/runtime/sighting.hpp"
#include "harness/base/text.hpp"
#include "harness/case/case_file.hpp"
#include "harness/case/indirect.hpp"
#include "harness/judge/judge.hpp"
#include "harness/system/digest.hpp"
#include "harness/system/user_files.hpp"

namespace hllcheck::fuzz {
namespace {

// A kind of reply is a server, a command, a class of input, and the reply's type and rough size.
void mark_reply_kinds(const Trial& trial, channel::Outcome& outcome) {
  for (std::size_t subject = 0; subject < trial.executions.size(); ++subject) {
    const Execution& observed = trial.executions[subject];
    for (std::size_t at = 0; at < observed.transcript.replies.size(); ++at) {
      const hll::Reply& reply = observed.transcript.replies[at];
      if (!is_pf_command(trial.plan.exchanges[at].command)) {
        continue;
      }
      const std::string kind =
          fmt::format("{} {} {} {} {} {}", subject, label_of(trial.plan.exchanges[at].command),
                      name((*observed.prediction)[at].input), static_cast<int>(reply.type),
                      reply.is_error() ? reply.error_code() : "",
                      (std::bit_width(static_cast<std::uint64_t>(reply.number)) + 15) / 16);
      outcome.reply_kinds[std::hash<std::string>{}(kind) % channel::kReplyKinds] = true;
    }
  }
}

}  // namespace

Case plain_form(const CaseRunner& runner, const Case& input) {
  const std::vector<Subject>& subjects = runner.subjects();
  if (std::ranges::all_of(subjects, [](const Subject& one) {
        return one.facts().features.has(Feature::keyspace);
      })) {
    return direct_form({input.steps});
  }
  const auto can = [&](Step step) {
    return !runner.reason_to_skip(make_plan({{std::move(step)}}, false));
  };
  const bool takes_only_text =
      std::ranges::any_of(subjects, [](const Subject& one) { return one.facts().takes_only_text; });
  return library_form(input, {can({"PFMERGE", "a", "b"}), can({"PFCOUNT", "a", "b"}),
                              can({"SET", "a", "b"}), can({"GET", "a"}), takes_only_text});
}

Circumstances circumstances_of_effects() {
  return circumstances_named("replicated watched tracked subscribed");
}

InputJudge::InputJudge(const CampaignFolder& folder, Progress& progress, Options options,
                       Known known, const CaseRunner& runner)
    : folder_(folder),
      progress_(progress),
      options_(options),
      sightings_(
          known, [this](const auto&... arguments) { return counts(arguments...); }, runner) {}

channel::Outcome InputJudge::try_input(CaseRunner& runner, const Case& input) {
  const Clock::time_point start = Clock::now();
  const Case source = plain_form(runner, input);
  if (source.steps.empty()) {
    return {.skipped = true};
  }
  // Each crash costs restarts. Known ones may take a fifth of the time, and known hangs none.
  const auto skip_repeats = [&](const Trial& trial) {
    const std::lock_guard lock(mutex_);
    const bool over_budget = time_failing_ * 4 > time_passing_ + std::chrono::seconds(4);
    const bool repeats = sightings_.could_repeat(trial, [&](const Observation& seen) {
      return seen.signature.kind == Kind::hang || (over_budget && seen.signature.is_failure());
    });
    return repeats ? std::optional(SkipReason{}) : std::nullopt;
  };
  JudgedCase judged;
  try {
    judged = run_case(runner, source, {.short_timeout = true}, skip_repeats);
  } catch (const InputError&) {  // its replies would be too large to hold
    return {.skipped = true};
  }
  if (judged.skipped) {
    const std::lock_guard lock(mutex_);
    if (judged.skipped->type == SkipReason::Type::refused) {
      results_.add_gap({"Some inputs", judged.skipped->reason});
    }
    return {.skipped = true};
  }

  channel::Outcome outcome;
  if (!options_.crashes_only) {
    const Judgement& judgement = judged.judgements.at({0});
    outcome.compared =
        static_cast<std::uint32_t>(judgement.counts_compared + judgement.values_compared);
  }
  outcome.is_worth_keeping = !judged.trial.has_failure();
  mark_reply_kinds(judged.trial, outcome);
  keep_pending(source, sort_out(runner, source, judged).opens);
  triage_if_failing_fast(runner);
  const std::lock_guard lock(mutex_);
  (outcome.is_worth_keeping ? time_passing_ : time_failing_) += Clock::now() - start;
  return outcome;
}

std::vector<Difference> InputJudge::bugs_among(std::vector<Difference> differences,
                                               const CaseRunner& runner, const Trial& trial,
                                               std::size_t subject) const {
  drop_tolerated(differences, runner.subjects()[subject].facts().features, trial.plan,
                 *trial.executions[subject].prediction);
  const auto cause = std::ranges::find_if(differences, leaves_a_wrong_cache);
  const std::size_t last_to_blame = cause == differences.end() ? SIZE_MAX : cause->step;
  std::erase_if(differences, [&](const Difference& one) {
    return !one.signature.is_failure() && (options_.crashes_only || one.step > last_to_blame);
  });
  return differences;
}

bool InputJudge::counts(const CaseRunner& runner, const Case& source, std::size_t subject,
                        const Difference& difference) const {
  return difference.signature.is_failure() ||
         !bugs_among({difference}, runner, runner.prepare(source), subject).empty();
}

void InputJudge::add_note(std::string note) {
  const std::lock_guard lock(mutex_);
  results_.add_note(std::move(note));
}

void InputJudge::triage_if_failing_fast(const CaseRunner& runner) {
  if (options_.fails_fast && !has_seen_enough()) {
    sightings_.triage(runner, {}, true);
  }
}

void InputJudge::observe(const CaseRunner& runner, const Case& source, const Trial& trial,
                         std::size_t subject, const Difference& difference, Sorted& sorted) {
  sorted.shows_something = true;
  if (sightings_.add(source, trial, subject, difference)) {
    sorted.opens = difference.signature.id();
    progress_.say(
        fmt::format("Seen: {} on {}", sorted.opens, runner.subjects()[subject].facts().name));
  }
}

// Where two servers differ and each fits its profile, that is what their profiles are about.
InputJudge::Sorted InputJudge::sort_out(const CaseRunner& runner, const Case& source,
                                        const JudgedCase& judged) {
  const Trial& trial = judged.trial;
  const auto name_of = [&](std::size_t subject) { return runner.subjects()[subject].facts().name; };
  Sorted sorted;
  for (std::size_t subject = 0; subject < trial.executions.size(); ++subject) {
    for (const Difference& difference :
         bugs_among(judged.differences({subject}), runner, trial, subject)) {
      if (difference.signature.field == kWordingField) {
        add_note(fmt::format("{} words errors of {} unlike Redis.", name_of(subject),
                             difference.signature.command));
      } else {
        observe(runner, source, trial, subject, difference, sorted);
      }
    }
  }
  for (std::size_t subject = 1; subject < trial.executions.size() && !sorted.shows_something;
       ++subject) {
    const std::vector<Difference> between =
        bugs_among(judged.differences({subject, 0}), runner, trial, 0);
    for (const Difference& difference : bugs_among(between, runner, trial, subject)) {
      const Signature& signature = difference.signature;
      add_note(
          signature.field == kWordingField
              ? fmt::format("{} and {} word some errors differently.", name_of(0), name_of(subject))
              : fmt::format("{} and {} differ on {}, as their profiles or settings predict.",
                            name_of(0), name_of(subject), describe(signature.input)));
    }
  }
  return sorted;
}

void InputJudge::keep_pending(const Case& source, const std::string& id) {
  if (!id.empty()) {
    const std::string text = to_text(CaseFile{source, id});
    const std::lock_guard lock(mutex_);
    write_file(
        *pending_.insert(folder_.pending() / (id + "." + short_digest(text).substr(0, 8) + ".case"))
             .first,
        text);
  }
}

void InputJudge::examine(CaseRunner& runner, std::span<const Candidate> candidates) {
  for (auto one = candidates.begin(); one != candidates.end() && !has_seen_enough(); ++one) {
    examine(runner, *one);
    triage_if_failing_fast(runner);
  }
}

InputJudge::Sorted InputJudge::try_on_fresh_servers(CaseRunner& runner, const Case& source,
                                                    const Candidate& candidate) {
  Trial trial = runner.prepare(source);
  if (candidate.was_fatal) {
    const CrashState state = crash_state_in(candidate.crash_log.value_or(""), "");
    const std::lock_guard lock(mutex_);
    if (crashes_.add_if_repeat(trial.plan, *trial.executions[0].prediction, state)) {
      return {true};
    }
  }
  Sorted sorted;
  for (const auto* way = kEachWay.begin(); way != kEachWay.end() && !sorted.shows_something;
       ++way) {
    JudgedCase judged = run_case(runner, source, *way);
    sorted = judged.skipped ? sorted : sort_out_with_plain(runner, source, judged);
    trial = std::move(judged.trial);
  }
  if (const std::optional<Failure>& failure = trial.executions[0].transcript.failure;
      failure && candidate.was_fatal) {
    const std::lock_guard lock(mutex_);
    crashes_.add(KnownCrash::of(trial.plan, trial.judgement({0}).differences.back().signature),
                 crash_state_of(failure));
  }
  return sorted;
}

// What the same steps show without the circumstances is reported without them.
InputJudge::Sorted InputJudge::sort_out_with_plain(const CaseRunner& runner, const Case& source,
                                                   const JudgedCase& judged) {
  const bool shows_plainly =
      judged.plain && !judged.plain->skipped &&
      sort_out_with_plain(runner, {source.steps}, *judged.plain).shows_something;
  Sorted sorted = sort_out(runner, source, judged);
  keep_pending(source, sorted.opens);
  sorted.shows_something |= shows_plainly;
  return sorted;
}

std::optional<InputJudge::Sorted> InputJudge::sort_out_in_circumstances(CaseRunner& runner,
                                                                        const Case& source) {
  const JudgedCase judged =
      run_case(runner, source, {.short_timeout = true}, [&](const Trial& trial) {
        return would_repeat_a_crash(trial) ? std::optional(SkipReason{}) : std::nullopt;
      });
  if (judged.skipped) {
    return std::nullopt;
  }
  {
    const std::lock_guard lock(mutex_);
    coverage_.add(judged.trial);
  }
  return sort_out_with_plain(runner, source, judged);
}

bool InputJudge::try_in_circumstances(CaseRunner& runner, const Case& source) {
  const bool has_run = sort_out_in_circumstances(runner, source).has_value();
  triage_if_failing_fast(runner);
  return has_run;
}

InputJudge::Sorted InputJudge::try_with_effects(CaseRunner& runner, const Case& plain) {
  Case watched{plain.steps, circumstances_of_effects()};
  runner.arrange(watched.circumstances);
  return sort_out_in_circumstances(runner, watched).value_or(Sorted{});
}

// Only a bug explains a crash or a wrong reply, even if it needs all that the fuzzer did before.
InputJudge::Sorted InputJudge::keep_as_unconfirmed(const CaseRunner& runner, const Case& source,
                                                   const Candidate& candidate,
                                                   std::string_view text) {
  Trial trial = runner.prepare(source);
  std::vector<Difference> seen;
  if (candidate.crash_log) {
    trial.executions[0].transcript.failure = {.type = Failure::Type::crash,
                                              .detail = "dies in the fuzzer's process",
                                              .log = *candidate.crash_log};
    seen = trial.judgement({0}).differences;
  } else if (const std::optional<Difference> sighting = sighting_in(text, source.steps.size())) {
    seen = {*sighting};
  }
  Sorted sorted;
  for (const Difference& difference : bugs_among(seen, runner, trial, 0)) {
    observe(runner, source, trial, 0, difference, sorted);
  }
  return sorted;
}

InputJudge::Sorted InputJudge::try_each_form(CaseRunner& runner, const Candidate& candidate) {
  const std::string text = decoded_text(read_input(candidate.file));
  Case written = read_case(text, candidate.file.string()).content;
  const Case plain = plain_form(runner, written);
  if (candidate.is_about_effects) {
    return try_with_effects(runner, plain);
  }
  Sorted sorted;
  // A bug is named after the plain command, unless it needs another way in or a circumstance.
  if (!plain.steps.empty()) {
    sorted = try_on_fresh_servers(runner, plain, candidate);
  }
  // Circumstances are set up only around plain commands.
  if (!written.circumstances.empty() && has_indirect_steps(written)) {
    const Case arranged{plain.steps, std::exchange(written.circumstances, {})};
    if (!sorted.shows_something && !plain.steps.empty()) {
      sorted = try_on_fresh_servers(runner, arranged, candidate);
    }
  }
  if (!sorted.shows_something && plain != written) {
    sorted = try_on_fresh_servers(runner, written, candidate);
  }
  if (!sorted.shows_something && options_.in_process && !plain.steps.empty()) {
    const bool is_server = runner.subjects()[0].facts().features.has(Feature::keyspace);
    sorted = keep_as_unconfirmed(runner, is_server ? written : plain, candidate, text);
  }
  return sorted;
}

void InputJudge::examine(CaseRunner& runner, const Candidate& candidate) {
  Sorted sorted;
  try {
    sorted = try_each_form(runner, candidate);
  } catch (const InputError& error) {
    if (fs::exists(candidate.file)) {  // else another job had the same case
      add_note(std::string("A saved case was left as it is: ") + error.what());
    }
    return;
  }
  const std::lock_guard lock(mutex_);
  if (candidate.input_hash) {
    crashes_.add_input(*candidate.input_hash);
  }
  std::error_code gone_already;
  if (candidate.file.parent_path() == folder_.findings()) {
    if (!sorted.shows_something) {
      not_seen_again_.push_back(candidate.file);
    }
  } else if (!sorted.shows_something && !candidate.is_routine) {
    ++unconfirmed_;
    make_folder(folder_.unconfirmed());
    fs::rename(candidate.file, folder_.unconfirmed() / candidate.file.filename(), gone_already);
  } else if (!pending_.contains(candidate.file)) {
    fs::remove(candidate.file, gone_already);
  }
}

Arguments InputJudge::inputs_to_skip(Skipping skipping) const {
  const std::lock_guard lock(mutex_);
  return crashes_.settings(skipping);
}

bool InputJudge::would_repeat_a_crash(const Trial& trial) const {
  const std::lock_guard lock(mutex_);
  return crashes_.could_repeat(trial.plan, *trial.executions[0].prediction);
}

void InputJudge::triage(const CaseRunner& runner, Results& results, const RunContext& how) {
  sightings_.triage(runner, how, options_.fails_fast);
  results.take_in(sightings_.results());
  results.take_in(results_);
  if (unconfirmed_ > 0) {
    results.add_note(
        counted(unconfirmed_, "input") +
        " failed in a fuzzer but not on a fresh server; --out keeps them in unconfirmed/.");
  }
  for (const Reproduction& once : triage_set_up(runner, results)) {
    if (counts(runner, once.shown_by, once.comparison.target, once.difference)) {
      results.add(make_finding(once, runner.subjects()));
    }
  }
}

void InputJudge::drop_pending() const {
  const std::lock_guard lock(mutex_);
  for (const fs::path& file : pending_) {
    fs::remove(file);
  }
}

}  // namespace hllcheck::fuzz
