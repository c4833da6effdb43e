#include "harness/run/survey.hpp"

#include <atomic>
#include <limits>
#include <numeric>

#include "harness/system/parallel.hpp"

namespace hllcheck::harness {
namespace {

struct Seen {
  Comparison comparison;
  Difference difference;
};

std::vector<Seen> worth_reporting(const JudgedCase& judged) {
  std::vector<Seen> seen;
  for (const auto& [comparison, judgement] : judged.judgements) {
    const bool has_pair = comparison.target > 0 && !comparison.against;
    const std::span<const Difference> pair =
        has_pair ? judged.differences({comparison.target, 0}) : std::span<const Difference>();
    for (const Difference& difference : judgement.differences) {
      if (difference.signature.is_failure() || pair.empty() ||
          difference.step < pair.front().step) {
        seen.push_back({comparison, difference});
      }
    }
  }
  return seen;
}

bool sets_apart(const Trial& trial, const Seen& seen) {
  return seen.comparison.against ? seen.difference.signature.field != kWordingField
                                 : seen.difference.signature.is_failure() &&
                                       !trial.executions.front().transcript.failure;
}

// Whether a reply is far larger than all that was sent, and than any value that PF commands make.
bool has_huge_reply(const Case& source, const Transcript& transcript) {
  std::uint64_t longest = 0;
  for (const hll::Reply& reply : transcript.replies) {
    longest = std::max<std::uint64_t>(longest, reply.text.size());
  }
  std::uint64_t explained = 4U << 20U;
  for (const Step& step : source.steps) {
    explained += extent_of(step).bytes;
  }
  return longest > explained;
}

// Circumstances are set up anew after a failure. Damaged values are few, and are tried in each.
std::size_t cost_of_failing(const Signature& signature, const Case& source) {
  if (!signature.is_failure()) {
    return 0;
  }
  return source.circumstances.empty() || !is_valid_data(signature.input) ? 1 : 20;
}

}  // namespace

// A hang costs seconds and a crash milliseconds, and a broken target would have thousands. So a
// known hang or huge reply is not repeated, nor are other failures while they make up much of the
// run.
bool Survey::would_repeat_a_costly_failure(const Trial& trial) {
  const std::lock_guard lock(mutex_);
  const bool too_many = failures_ > 100 * trial.executions.size() + tally_.cases / 20;
  return log_.could_repeat(trial, [&](const Observation& seen) {
    return seen.signature.kind == Kind::hang || with_huge_replies_.contains(seen.signature.id()) ||
           (too_many && seen.signature.is_failure() && seen.count > 10);
  });
}

bool Survey::record(std::optional<std::size_t> number, const Case& source,
                    const JudgedCase& judged) {
  const Trial& trial = judged.trial;
  const std::vector<Seen> all = worth_reporting(judged);
  const std::lock_guard lock(mutex_);
  ++tally_.cases;
  tally_.coverage.add(trial);
  tally_.commands += source.steps.size();
  for (std::size_t subject = 1; subject < trial.executions.size(); ++subject) {
    const Judgement& pair = judged.judgements.at({subject, 0});
    tally_.compared[subject].counts += pair.counts_compared;
    tally_.compared[subject].values += pair.values_compared;
  }
  for (const Seen& seen : all) {
    failures_ += cost_of_failing(seen.difference.signature, source);
    log_.add(source, number, trial, seen.comparison, seen.difference);
    if (has_huge_reply(source, trial.executions[seen.comparison.target].transcript)) {
      with_huge_replies_.insert(seen.difference.signature.id());
    }
  }
  return std::ranges::any_of(all, [&](const Seen& one) { return sets_apart(trial, one); });
}

bool Survey::take(CaseRunner& runner, std::optional<std::size_t> number, const Case& source) {
  bool is_costly = false;
  const JudgedCase judged =
      run_case(runner, source, {.short_timeout = true}, [&](const Trial& trial) {
        is_costly = would_repeat_a_costly_failure(trial);
        return is_costly ? std::optional(SkipReason{}) : std::nullopt;
      });
  if (judged.skipped) {
    const std::lock_guard lock(mutex_);
    ++(is_costly ? tally_.skipped : tally_.left_out[*judged.skipped]);
    return false;
  }
  const bool differs_plainly =
      judged.plain && !judged.plain->skipped && record(number, {source.steps}, *judged.plain);
  return record(number, source, judged) || differs_plainly;
}

Circumstances Survey::arrange(CaseRunner& runner, Circumstances wanted) {
  const SkippedCircumstances lacking = runner.arrange(wanted);
  const std::lock_guard lock(mutex_);
  tally_.coverage.leave_out(lacking);
  return wanted;
}

void Survey::run(const CaseRunner& runner, const Generator& generator, const RunContext& context,
                 bool stops_at_a_difference) {
  Progress& progress = *context.progress;
  const bool may_set = runner.all_have(Feature::load);
  std::atomic<bool> stopped{false};
  std::atomic<std::size_t> done{0};
  const std::vector<Circumstances>& combinations = generator.combinations();
  const std::size_t blocks = (generator.size() + kCasesInBlock - 1) / kCasesInBlock;
  // Combinations that mostly wait start first, so that they wait while the others work. The plain
  // cases come next.
  progress.show("Running cases", 0, generator.size());
  std::vector<std::size_t> tasks(blocks + combinations.size());
  std::iota(tasks.begin(), tasks.end(), 0);
  std::stable_partition(tasks.begin(), tasks.end(), [&](std::size_t task) {
    return !stops_at_a_difference && task >= blocks &&
           (combinations[task - blocks].has(Trait::slow) ||
            combinations[task - blocks].has(Trait::pauses));
  });
  in_parallel(tasks.size(), runner.jobs(context.jobs), [&](std::size_t turn) {
    const std::size_t task = tasks[turn];
    CaseRunner own = runner.clone();
    const auto run_one = [&](std::optional<std::size_t> number, const Case& source) {
      if (take(own, number, source) && stops_at_a_difference) {
        stopped = true;
      }
    };
    const std::size_t end = std::min((task + 1) * kCasesInBlock, generator.size());
    for (std::size_t number = task * kCasesInBlock; number < end && !stopped; ++number) {
      progress.show("Running cases", done++, generator.size());
      run_one(number, generator.at(number));
    }
    if (task < blocks || stopped) {
      return;
    }
    const std::size_t place = task - blocks;
    if (done >= generator.size()) {
      progress.show("Running cases in different circumstances", place, combinations.size());
    }
    const Circumstances arranged = arrange(own, combinations[place]);
    for (Case& source :
         arranged.empty() ? std::vector<Case>() : generator.cases_for(place, may_set)) {
      source.circumstances = arranged;
      if (!stopped) {
        run_one(std::nullopt, source);
      }
    }
  });
  tally_.is_whole = !stopped;
}

}  // namespace hllcheck::harness
