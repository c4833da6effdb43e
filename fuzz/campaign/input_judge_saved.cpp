// Runs the cases that the fuzzers have saved on fresh servers, and keeps those that show a bug.
#include "fuzz/campaign/input_judge.hpp"
#include "fuzz/runtime/sighting.hpp"
#include "harness/case/case_file.hpp"
#include "harness/case/indirect.hpp"

namespace hllcheck::fuzz {

bool InputJudge::try_on_fresh_servers(CaseRunner& runner, const Case& source,
                                      const Candidate& candidate) {
  Trial trial = runner.prepare(source);
  if (candidate.was_fatal) {
    const CrashState state = crash_state_in(candidate.crash_log.value_or(""), "");
    const std::lock_guard lock(mutex_);
    if (crashes_.add_if_repeat(trial.plan, *trial.executions[0].prediction, state)) {
      return true;
    }
  }
  const bool shows = std::ranges::any_of(kEachWay, [&](RunOptions way) {
    JudgedCase judged = run_case(runner, source, way);
    const bool has_bug = !judged.skipped && record(runner, source, judged);
    trial = std::move(judged.trial);
    return has_bug;
  });
  if (const std::optional<Failure>& failure = trial.executions[0].transcript.failure;
      failure && candidate.was_fatal) {
    const std::lock_guard lock(mutex_);
    crashes_.add(KnownCrash::of(trial.plan, trial.judgement({0}).differences.back().signature),
                 crash_state_of(failure));
  }
  return shows;
}

// A crash or a wrong reply in the fuzzer's process is a bug even if a fresh server does not
// reproduce it: it may need all the inputs that ran before.
bool InputJudge::keep_as_unconfirmed(const CaseRunner& runner, const Case& source,
                                     const Candidate& candidate, std::string_view text) {
  Trial trial = runner.prepare(source);
  std::vector<Difference> seen;
  if (candidate.crash_log) {
    trial.executions[0].transcript.failure = {.type = Failure::Type::crash,
                                              .detail = "crashes in the fuzzer's process",
                                              .log = *candidate.crash_log};
    seen = trial.judgement({0}).differences;
  } else if (const std::optional<Difference> sighting = sighting_in(text, source.steps.size())) {
    seen = {*sighting};
  }
  seen = sightings_.bugs_among(seen, runner, trial, 0);
  for (const Difference& difference : seen) {
    observe(runner, source, trial, 0, difference);
  }
  return !seen.empty();
}

bool InputJudge::try_each_form(CaseRunner& runner, const Candidate& candidate) {
  const std::string text = read_text(candidate.file);
  Case written = read_case(text, candidate.file.string()).content;
  Case plain = plain_form(runner, written);
  if (candidate.is_about_effects) {
    plain.circumstances = circumstances_of_effects();
    runner.arrange(plain.circumstances);
    const JudgedCase judged = run_in_circumstances(runner, plain);
    return !judged.skipped && record(runner, plain, judged);
  }
  const auto shows_in = [&](const Case& form) {
    return try_on_fresh_servers(runner, form, candidate);
  };
  const bool has_steps = !plain.steps.empty();
  // A bug is named after the plain command, unless it needs a script, a transaction, RESTORE or a
  // circumstance.
  bool shows = has_steps && shows_in(plain);
  // Circumstances are set up only around plain commands.
  if (!written.circumstances.empty() && has_indirect_steps(written)) {
    const Case arranged{plain.steps, std::exchange(written.circumstances, {})};
    shows = shows || (has_steps && shows_in(arranged));
  }
  const Case& as_fuzzed = runner.all_have(Feature::keyspace) ? written : plain;
  return shows || (plain != written && shows_in(written)) ||
         (options_.in_process && has_steps &&
          keep_as_unconfirmed(runner, as_fuzzed, candidate, text));
}

void InputJudge::examine(CaseRunner& runner, const Candidate& candidate) {
  bool shows = false;
  try {
    shows = try_each_form(runner, candidate);
  } catch (const InputError& error) {
    if (fs::exists(candidate.file)) {  // else another job had the same case
      add_note(std::string("A saved case could not be run, and its file was left unchanged: ") +
               error.what());
    }
    return;
  }
  const std::lock_guard lock(mutex_);
  if (candidate.input_hash) {
    crashes_.add_input(*candidate.input_hash);
  }
  std::error_code gone_already;
  if (candidate.file.parent_path() == folder_.findings()) {
    if (!shows) {
      not_seen_again_.push_back(candidate.file);
    }
  } else if (!shows && !candidate.is_routine) {
    ++unconfirmed_;
    make_folder(folder_.unconfirmed());
    fs::rename(candidate.file, folder_.unconfirmed() / candidate.file.filename(), gone_already);
  } else if (!pending_.contains(candidate.file)) {
    fs::remove(candidate.file, gone_already);
  }
}

void InputJudge::examine(CaseRunner& runner, std::span<const Candidate> candidates) {
  for (auto one = candidates.begin(); one != candidates.end() && !has_seen_enough(); ++one) {
    examine(runner, *one);
    triage_if_failing_fast(runner);
  }
}

}  // namespace hllcheck::fuzz
