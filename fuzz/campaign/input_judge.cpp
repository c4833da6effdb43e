#include "fuzz/campaign/input_judge.hpp"

#include <fmt/format.h>

#include <bit>

#include "harness/base/text.hpp"
#include "harness/case/case_file.hpp"
#include "harness/case/indirect.hpp"
#include "harness/system/digest.hpp"
#include "harness/triage/coverage.hpp"
#include "hll/hll.hpp"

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

bool all_confirmed(const Trial& trial, Circumstances wanted) {
  return std::ranges::all_of(wanted.list(), [&](Circumstance one) {
    return std::ranges::all_of(
        trial.executions, [&](const Execution& run) { return run.transcript.witnessed.has(one); });
  });
}

}  // namespace

Case without_command(Case whole, std::string_view command) {
  std::erase_if(whole.steps, [&](const Step& step) { return is_word(step[0], command); });
  return whole;
}

Case plain_form(const CaseRunner& runner, const Case& input) {
  if (runner.all_have(Feature::keyspace)) {
    return direct_form({input.steps});
  }
  const auto can = [&](Step step) {
    return !runner.reason_to_skip(make_plan({{std::move(step)}}, false));
  };
  const bool takes_only_text = std::ranges::any_of(
      runner.subjects(), [](const Subject& one) { return one.facts().takes_only_text; });
  return library_form(input, {.merges = can({"PFMERGE", "a", "b"}),
                              .counts_unions = can({"PFCOUNT", "a", "b"}),
                              .loads = can({"SET", "a", "b"}),
                              .dumps = can({"GET", "a"}),
                              .takes_only_text = takes_only_text,
                              .takes_precisions = runner.all_have(Feature::precisions),
                              .takes_hashes = runner.all_have(Feature::raw_hashes)});
}

Circumstances circumstances_of_effects() {
  return circumstances_named("replicated watched tracked subscribed");
}

InputJudge::InputJudge(const CampaignFolder& folder, Progress& progress, Options options,
                       Known known, const CaseRunner& runner)
    : folder_(folder),
      progress_(progress),
      options_(options),
      sightings_(known, options.crashes_only, runner) {}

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
    if (judged.skipped->type == SkipReason::Type::refused) {
      add_gap({"Some of the fuzzer's inputs", judged.skipped->reason});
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
  record(runner, source, judged);
  triage_if_failing_fast(runner);
  const std::lock_guard lock(mutex_);
  (outcome.is_worth_keeping ? time_passing_ : time_failing_) += Clock::now() - start;
  return outcome;
}

void InputJudge::add_gap(Gap gap) {
  const std::lock_guard lock(mutex_);
  results_.add_gap(std::move(gap));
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

bool InputJudge::observe(const CaseRunner& runner, const Case& source, const Trial& trial,
                         std::size_t subject, const Difference& difference) {
  const bool is_first = sightings_.add(source, trial, subject, difference);
  if (is_first) {
    progress_.say(fmt::format("Possible bug: {} on {}", difference.signature.id(),
                              runner.subjects()[subject].facts().name));
  }
  return is_first;
}

bool InputJudge::record(const CaseRunner& runner, const Case& source, const JudgedCase& judged) {
  // A bug that the same steps show without the circumstances is reported without them.
  const bool shows_plainly =
      judged.plain && !judged.plain->skipped && record(runner, {source.steps}, *judged.plain);
  const auto name_of = [&](std::size_t subject) { return runner.subjects()[subject].facts().name; };
  const auto bugs_of = [&](std::size_t subject, const std::vector<Difference>& differences) {
    return sightings_.bugs_among(differences, runner, judged.trial, subject);
  };
  bool shows = false;
  std::string new_id;
  for (std::size_t subject = 0; subject < runner.subjects().size(); ++subject) {
    for (const Difference& difference : bugs_of(subject, judged.differences({subject}))) {
      if (difference.signature.field == kWordingField) {
        add_note(fmt::format("Some error messages of {} on {} differ from those of Redis.",
                             difference.signature.command == "PFCOUNT union"
                                 ? "PFCOUNT of several keys"
                                 : difference.signature.command,
                             name_of(subject)));
        continue;
      }
      shows = true;
      if (observe(runner, source, judged.trial, subject, difference)) {
        new_id = difference.signature.id();
      }
    }
  }
  keep_pending(source, new_id);
  // If each server fits its own profile, a difference between two of them is only a note.
  for (std::size_t subject = 1; subject < runner.subjects().size() && !shows; ++subject) {
    for (const Difference& between :
         bugs_of(subject, bugs_of(0, judged.differences({subject, 0})))) {
      add_note(between.signature.field == kWordingField
                   ? fmt::format("Some error messages differ between {} and {}.", name_of(0),
                                 name_of(subject))
                   : fmt::format("{} and {} behave differently on {}. This is expected from their "
                                 "profiles or settings.",
                                 name_of(0), name_of(subject), describe(between.signature.input)));
    }
  }
  return shows || shows_plainly;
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

// A sanitizer's report of undefined behaviour ends the server too, and so costs as much as a crash.
// The fuzzers' own processes survive it, which is why Crashes does not hold it.
bool InputJudge::would_end_the_server(const Trial& trial) const {
  return would_repeat_a_crash(trial) || sightings_.could_repeat(trial, [](const Observation& seen) {
    return seen.signature.is_undefined_behaviour() && seen.was_seen_enough();
  });
}

JudgedCase InputJudge::run_in_circumstances(CaseRunner& runner, const Case& source) {
  JudgedCase judged = run_case(runner, source, {.short_timeout = true}, [&](const Trial& trial) {
    const bool repeats = would_end_the_server(trial);
    left_out_as_repeats_ += repeats ? 1 : 0;
    return repeats ? std::optional(SkipReason{}) : std::nullopt;
  });
  if (!judged.skipped) {
    const std::lock_guard lock(mutex_);
    coverage_.add(judged.trial);
  }
  return judged;
}

// A circumstance may hold only for some inputs: "restored" needs a SET, and "counted-on-replica" a
// PFCOUNT. So it is a gap only if it does not hold for this case either, which has every command.
void InputJudge::probe_circumstances(CaseRunner& runner, Circumstances circumstances) {
  const auto is_in_doubt = [&](Circumstance one) {
    const std::lock_guard lock(mutex_);
    const auto entry = coverage_.left_out.find(one);
    return entry != coverage_.left_out.end() && entry->second.type == SkipReason::Type::refused &&
           !probed_.has(one);
  };
  Case probe{{Step{"SET", "s", hll::serialize({})}, Step{"PFADD", "a", "x"}, Step{"PFCOUNT", "a"},
              Step{"PFMERGE", "s", "a"}, Step{"PFCOUNT", "s", "a"}},
             circumstances};
  probe = runner.all_have(Feature::load) ? probe : without_command(probe, "SET");
  // Confirming some circumstances, such as I/O threads, depends on timing.
  constexpr int kTries = 3;
  for (int tries = 0; tries < kTries; ++tries) {
    if (has_seen_enough() || std::ranges::none_of(circumstances.list(), is_in_doubt)) {
      return;
    }
    const JudgedCase judged = run_in_circumstances(runner, probe);
    if (judged.skipped || record(runner, probe, judged)) {
      return;
    }
  }
  const std::lock_guard lock(mutex_);
  std::ranges::for_each(circumstances.list(), [&](Circumstance one) { probed_.add(one); });
}

bool InputJudge::try_in_circumstances(CaseRunner& runner, const Case& source) {
  const JudgedCase judged = run_in_circumstances(runner, source);
  if (judged.skipped) {
    return false;
  }
  record(runner, source, judged);
  probe_circumstances(runner, source.circumstances);
  triage_if_failing_fast(runner);
  return all_confirmed(judged.trial, source.circumstances);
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
  PairCoverage unconfirmed{.left_out = coverage_.left_out};
  for (auto& [one, skip_reason] : unconfirmed.left_out) {
    // Without a probe the inputs may be to blame, so the circumstance is only listed as not tested.
    skip_reason.type = probed_.has(one) ? skip_reason.type : SkipReason::Type::unsafe;
  }
  std::map<std::string, std::uint64_t> unused_counts;
  account_for_coverage(results, unused_counts, unconfirmed);
  if (left_out_as_repeats_ > 0) {
    results.leave_out(counted(left_out_as_repeats_, "input") +
                          " of the corpus under special conditions, such as in a cluster",
                      "running them would only repeat a crash that was already found", false);
  }
  if (unconfirmed_ > 0) {
    results.add_note(counted(unconfirmed_, "input") +
                     " failed during fuzzing, but not on a freshly started server. With --out, "
                     "such inputs are saved in the subfolder unconfirmed/.");
  }
  for (const Reproduction& once : triage_set_up(runner, results)) {
    if (sightings_.counts(runner, once.shown_by, once.comparison.target, once.difference)) {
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
