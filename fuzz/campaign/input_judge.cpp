#include "fuzz/campaign/input_judge.hpp"

#include <fmt/core.h>

#include <bit>

#include "fuzz/mutate/library_form.hpp"
#include "fuzz/runtime/sighting.hpp"
#include "harness/base/text.hpp"
#include "harness/case/case_reader.hpp"
#include "harness/case/case_writer.hpp"
#include "harness/case/indirect.hpp"
#include "harness/judge/promises.hpp"
#include "harness/system/digest.hpp"
#include "harness/system/user_files.hpp"

namespace hllcheck {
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
                      name((*observed.forecast)[at].input), static_cast<int>(reply.type),
                      reply.is_error() ? reply.error_code() : "",
                      (std::bit_width(static_cast<std::uint64_t>(reply.number)) + 15) / 16);
      outcome.reply_kinds[std::hash<std::string>{}(kind) % channel::kReplyKinds] = true;
    }
  }
}

// What every subject can run of a fuzzer's input. There may be no step left.
Case plain_form(const CaseRunner& runner, const Case& input) {
  const std::vector<Subject>& subjects = runner.subjects();
  if (std::all_of(subjects.begin(), subjects.end(),
                  [](const Subject& one) { return one.facts().features.has(Feature::keyspace); })) {
    return direct_form({input.steps});
  }
  const auto can = [&](Step step) {
    return !runner.obstacle_to(make_plan({{std::move(step)}}, false));
  };
  const bool takes_only_text =
      std::any_of(subjects.begin(), subjects.end(),
                  [](const Subject& one) { return one.facts().takes_only_text; });
  return library_form(input, {can({"PFMERGE", "a", "b"}), can({"PFCOUNT", "a", "b"}),
                              can({"SET", "a", "b"}), can({"GET", "a"}), takes_only_text});
}

}  // namespace

channel::Outcome InputJudge::try_input(CaseRunner& runner, const Case& input) {
  const Clock::time_point start = Clock::now();
  const Case source = plain_form(runner, input);
  if (source.steps.empty()) {
    return {.skipped = true};
  }
  Trial trial;
  try {
    trial = runner.prepare(source);
  } catch (const InputError&) {  // its replies would be too large to hold
    return {.skipped = true};
  }
  channel::Outcome outcome{.skipped = runner.obstacle_to(trial.plan).has_value()};
  {
    // Each death costs restarts. Known ones may take a fifth of the time, and known hangs none.
    const std::lock_guard lock(mutex_);
    const bool over_budget = time_failing_ * 4 > time_passing_ + std::chrono::seconds(4);
    outcome.skipped = outcome.skipped || log_.could_repeat(trial, [&](const Observation& seen) {
      return seen.signature.kind == Kind::hang || (over_budget && seen.signature.is_failure());
    });
  }
  if (outcome.skipped) {
    return outcome;
  }
  runner.run(trial, {.impatient = true});
  if (const std::optional<Obstacle> obstacle = runner.obstacle_met(trial)) {
    const std::lock_guard lock(mutex_);
    if (obstacle->type == Obstacle::Type::refused) {
      results_.add_gap({"Some inputs", obstacle->reason});
    }
    return {.skipped = true};
  }
  if (!options_.crashes_only) {
    const Judgement judgement = trial.judgement({0});
    outcome.compared =
        static_cast<std::uint32_t>(judgement.counts_compared + judgement.values_compared);
  }
  outcome.is_worth_keeping = !trial.has_failure();
  mark_reply_kinds(trial, outcome);
  const std::lock_guard lock(mutex_);
  (outcome.is_worth_keeping ? time_passing_ : time_failing_) += Clock::now() - start;
  keep_pending(source, sort_out(runner, source, trial).opens);
  return outcome;
}

std::vector<Difference> InputJudge::faults_among(std::vector<Difference> differences,
                                                 const CaseRunner& runner, const Trial& trial,
                                                 std::size_t subject) const {
  keep_broken_promises(differences, runner.subjects()[subject].facts().features, trial.plan,
                       *trial.executions[subject].forecast);
  std::erase_if(differences, [&](const Difference& one) {
    return options_.crashes_only && !one.signature.is_failure();
  });
  return differences;
}

void InputJudge::observe(const CaseRunner& runner, const Case& source, const Trial& trial,
                         std::size_t subject, const Difference& difference, Sorted& sorted) {
  sorted.shows_something = true;
  if (log_.add(source, std::nullopt, trial, {subject}, difference)) {
    sorted.opens = difference.signature.id();
    progress_.say(
        fmt::format("Seen: {} on {}", sorted.opens, runner.subjects()[subject].facts().name));
  }
}

// Where two servers differ and each fits its profile, that is what their profiles are about.
InputJudge::Sorted InputJudge::sort_out(const CaseRunner& runner, const Case& source,
                                        const Trial& trial) {
  const auto name_of = [&](std::size_t subject) { return runner.subjects()[subject].facts().name; };
  Sorted sorted;
  for (std::size_t subject = 0; subject < trial.executions.size(); ++subject) {
    for (const Difference& difference :
         faults_among(trial.judgement({subject}).differences, runner, trial, subject)) {
      if (difference.signature.field == kWordingField) {
        results_.add_note(fmt::format("{} words errors of {} unlike Redis.", name_of(subject),
                                      difference.signature.command));
      } else {
        observe(runner, source, trial, subject, difference, sorted);
      }
    }
  }
  for (std::size_t subject = 1; subject < trial.executions.size() && !sorted.shows_something;
       ++subject) {
    const std::vector<Difference> between =
        faults_among(trial.judgement({subject, 0}).differences, runner, trial, 0);
    for (const Difference& difference : faults_among(between, runner, trial, subject)) {
      const Signature& signature = difference.signature;
      results_.add_note(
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
    write_file(
        *pending_.insert(folder_.pending() / (id + "." + short_digest(text).substr(0, 8) + ".case"))
             .first,
        text);
  }
}

// Skipping a kind of valid input blinds the fuzzer to much else, so that takes several deaths.
void InputJudge::note_death(const KnownDeath& death) {
  const Signature& signature = death.signature;
  const bool skips_much =
      signature.kind == Kind::crash && is_valid_data(signature.input) && !death.needs_a_low_limit();
  if (signature.is_fatal() && (!skips_much || ++deaths_[signature.id()] == 3)) {
    skipped_.push_back(death);
  }
}

void InputJudge::examine(CaseRunner& runner, std::span<const Candidate> candidates) {
  for (const Candidate& candidate : candidates) {
    examine(runner, candidate);
  }
}

InputJudge::Sorted InputJudge::try_on_fresh_servers(CaseRunner& runner, const Case& source,
                                                    bool was_fatal) {
  Trial trial = runner.prepare(source);
  std::unique_lock lock(mutex_);
  if (was_fatal && would_repeat(skipped_, trial.plan, *trial.executions[0].forecast)) {
    return {true};
  }
  Sorted sorted;
  for (const bool stepwise : {true, false}) {
    if (!sorted.shows_something && !runner.obstacle_to(trial.plan)) {
      lock.unlock();
      runner.run(trial, {.fresh = true, .stepwise = stepwise});
      lock.lock();
      sorted = runner.obstacle_met(trial) ? sorted : sort_out(runner, source, trial);
    }
  }
  if (was_fatal && trial.executions[0].transcript.failure) {
    note_death(KnownDeath::of(trial.plan, trial.judgement({0}).differences.back().signature));
  }
  keep_pending(source, sorted.opens);
  return sorted;
}

// Only a fault explains a death or a wrong reply, even if it needs all that the fuzzer did before.
InputJudge::Sorted InputJudge::keep_as_unconfirmed(const CaseRunner& runner, const Case& source,
                                                   const Candidate& candidate,
                                                   std::string_view text) {
  Trial trial = runner.prepare(source);
  std::vector<Difference> seen;
  if (candidate.death_log) {
    trial.executions[0].transcript.failure = {.type = Failure::Type::crash,
                                              .detail = "dies in the fuzzer's process",
                                              .log = *candidate.death_log};
    seen = trial.judgement({0}).differences;
  } else if (const std::optional<Difference> sighting = sighting_in(text, source.steps.size())) {
    seen = {*sighting};
  }
  Sorted sorted;
  const std::lock_guard lock(mutex_);
  for (const Difference& difference : faults_among(seen, runner, trial, 0)) {
    observe(runner, source, trial, 0, difference, sorted);
  }
  return sorted;
}

void InputJudge::examine(CaseRunner& runner, const Candidate& candidate) {
  Sorted sorted;
  try {
    const std::string text = decoded_text(read_input(candidate.file));
    Case written = read_case(text, candidate.file.string()).content;
    const Case plain = plain_form(runner, written);
    // A fault is named after the plain command, unless it needs another way in or a circumstance.
    if (!plain.steps.empty()) {
      sorted = try_on_fresh_servers(runner, plain, candidate.was_fatal);
    }
    // Circumstances are set up only around plain commands.
    if (!written.circumstances.empty() && has_indirect_steps(written)) {
      const Case arranged{plain.steps, std::exchange(written.circumstances, {})};
      if (!sorted.shows_something && !plain.steps.empty()) {
        sorted = try_on_fresh_servers(runner, arranged, candidate.was_fatal);
      }
    }
    if (!sorted.shows_something && plain != written) {
      sorted = try_on_fresh_servers(runner, written, candidate.was_fatal);
    }
    if (!sorted.shows_something && options_.in_process && !plain.steps.empty()) {
      const bool is_server = runner.subjects()[0].facts().features.has(Feature::keyspace);
      sorted = keep_as_unconfirmed(runner, is_server ? written : plain, candidate, text);
    }
  } catch (const InputError& error) {
    const std::lock_guard lock(mutex_);
    if (fs::exists(candidate.file)) {  // else another job had the same case
      results_.add_note(std::string("A saved case was left as it is: ") + error.what());
    }
    return;
  }
  const std::lock_guard lock(mutex_);
  std::error_code gone_already;
  if (candidate.file.parent_path() == folder_.findings()) {
    if (!sorted.shows_something) {
      results_.add_note(fmt::format("{} was found before, and does not occur now.",
                                    candidate.file.stem().string()));
    }
  } else if (!sorted.shows_something && !candidate.is_routine) {
    ++unconfirmed_;
    make_folder(folder_.unconfirmed());
    fs::rename(candidate.file, folder_.unconfirmed() / candidate.file.filename(), gone_already);
  } else if (!pending_.contains(candidate.file)) {
    fs::remove(candidate.file, gone_already);
  }
}

std::string InputJudge::deaths_to_skip() const {
  const std::lock_guard lock(mutex_);
  std::string lines;
  for (const KnownDeath& death : skipped_) {
    lines += death.line();
  }
  return lines;
}

std::size_t InputJudge::observation_count() const {
  const std::lock_guard lock(mutex_);
  return log_.size();
}

std::vector<Reproduction> InputJudge::triage(const CaseRunner& runner, Results& results,
                                             CaseTriage how) const {
  results.take_in(results_);
  if (unconfirmed_ > 0) {
    results.add_note(
        counted(unconfirmed_, "input") +
        " failed in a fuzzer but not on a fresh server; --out keeps them in unconfirmed/.");
  }
  const auto counts = [&](const Case& source, std::size_t subject, const Difference& difference) {
    return difference.signature.is_failure() ||
           !faults_among({difference}, runner, runner.prepare(source), subject).empty();
  };
  std::vector<Observation> observations = log_.all();
  for (Observation& one : observations) {
    // A library's case must not shrink into one about which it has promised nothing.
    if (const std::size_t subject = one.comparison.target;
        !runner.subjects()[subject].facts().features.has(Feature::keyspace)) {
      one.is_alike = [&counts, subject](const Case& smaller, const Difference& difference) {
        return counts(smaller, subject, difference);
      };
    }
  }
  std::vector<Reproduction> found = triage_cases(runner, observations, results, how);
  for (Reproduction& once : triage_set_up(runner, results)) {
    if (counts(once.shown_by, once.comparison.target, once.difference)) {
      found.push_back(std::move(once));
    }
  }
  return found;
}

void InputJudge::drop_pending() const {
  const std::lock_guard lock(mutex_);
  for (const fs::path& file : pending_) {
    fs::remove(file);
  }
}

}  // namespace hllcheck
