#include "harness/run/survey.hpp"

#include <atomic>
#include <limits>
#include <numeric>

#include "harness/judge/needs_circumstances.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck::harness {
namespace {

struct Seen {
  Comparison comparison;
  Difference difference;
};

std::vector<Seen> judge_all(const Trial& trial, std::vector<Tally::Compared>& compared) {
  std::vector<Seen> seen;
  for (std::size_t subject = 0; subject < trial.executions.size(); ++subject) {
    const Judgement pair = subject == 0 ? Judgement{} : trial.judgement({subject, 0});
    compared.push_back({pair.counts_compared, pair.values_compared});
    for (const Difference& difference : pair.differences) {
      seen.push_back({{subject, 0}, difference});
    }
    for (const Difference& difference : trial.judgement({subject}).differences) {
      if (difference.signature.is_failure() || pair.differences.empty() ||
          difference.step < pair.differences.front().step) {
        seen.push_back({{subject}, difference});
      }
    }
  }
  return seen;
}

// A side that fails is not compared with the other from there on.
std::vector<Difference> all_differences(const Trial& trial, Comparison comparison) {
  std::vector<Difference> all = trial.judgement(comparison).differences;
  for (const std::size_t side :
       {comparison.target, comparison.against.value_or(comparison.target)}) {
    if (comparison.against && trial.executions[side].transcript.failure) {
      all.push_back(trial.judgement({side}).differences.back());
    }
  }
  return all;
}

bool sets_apart(const Trial& trial, const Seen& seen) {
  return seen.comparison.against ? seen.difference.signature.field != kWordingField
                                 : seen.difference.signature.is_failure() &&
                                       !trial.executions.front().transcript.failure;
}

// Far more than was sent, and than any value that PF commands make.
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
bool Survey::admit(const Trial& trial, const std::optional<SkipReason>& skip_reason) {
  const std::lock_guard lock(mutex_);
  if (skip_reason) {
    ++tally_.left_out[*skip_reason];
    return false;
  }
  const bool too_many = failures_ > 100 * trial.executions.size() + tally_.cases / 20;
  const bool costly = log_.could_repeat(trial, [&](const Observation& seen) {
    return seen.signature.kind == Kind::hang || with_huge_replies_.contains(seen.signature.id()) ||
           (too_many && seen.signature.is_failure() && seen.count > 10);
  });
  tally_.skipped += costly ? 1 : 0;
  return !costly;
}

bool Survey::record(std::optional<std::size_t> number, const Case& source, const Trial& trial,
                    const Trial* plain) {
  std::vector<Tally::Compared> compared;
  std::vector<Seen> all = judge_all(trial, compared);
  std::erase_if(all, [&](const Seen& one) {
    return plain != nullptr &&
           shows_plainly(one.difference, source.circumstances,
                         all_differences(*plain, one.comparison),
                         is_risky(*plain->executions[one.comparison.target].prediction));
  });
  const std::lock_guard lock(mutex_);
  ++tally_.cases;
  tally_.coverage.add(trial);
  tally_.commands += source.steps.size();
  for (std::size_t subject = 0; subject < compared.size(); ++subject) {
    tally_.compared[subject].counts += compared[subject].counts;
    tally_.compared[subject].values += compared[subject].values;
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

bool Survey::run_case(CaseRunner& runner, std::optional<std::size_t> number, const Case& source) {
  throw_if_interrupted();
  Trial trial = runner.prepare(source);
  if (!admit(trial, runner.reason_to_skip(trial.plan))) {
    return false;
  }
  runner.run(trial, {.short_timeout = true});
  if (const std::optional<SkipReason> skip_reason = runner.refused_step(trial)) {
    return admit(trial, skip_reason);
  }
  if (std::vector<Tally::Compared> unused;
      source.circumstances.empty() || judge_all(trial, unused).empty()) {
    return record(number, source, trial, nullptr);
  }
  const Case plain_source{source.steps};
  const Trial plain = runner.run(plain_source, {.short_timeout = true});
  const bool differs_plainly =
      !runner.refused_step(plain) && record(number, plain_source, plain, nullptr);
  return record(number, source, trial, &plain) || differs_plainly;
}

Circumstances Survey::arrange(CaseRunner& runner, Circumstances wanted) {
  const Unarranged lacking = runner.arrange(wanted);
  const std::lock_guard lock(mutex_);
  tally_.coverage.leave_out(lacking);
  return wanted;
}

void Survey::run(const CaseRunner& runner, const Generator& generator, std::size_t jobs,
                 Progress& progress, bool stops_at_a_difference) {
  std::atomic<bool> stopped{false};
  std::atomic<std::size_t> done{0};
  const std::vector<Circumstances>& combinations = generator.combinations();
  const std::size_t blocks = (generator.size() + kCasesInBlock - 1) / kCasesInBlock;
  // Those that mostly wait go first, and do so beside the others. The plain cases come next.
  progress.show("Running cases", 0, generator.size());
  std::vector<std::size_t> tasks(blocks + combinations.size());
  std::iota(tasks.begin(), tasks.end(), 0);
  std::stable_partition(tasks.begin(), tasks.end(), [&](std::size_t task) {
    return !stops_at_a_difference && task >= blocks &&
           (combinations[task - blocks].has(Trait::slow) ||
            combinations[task - blocks].has(Trait::pauses));
  });
  in_parallel(tasks.size(), jobs, [&](std::size_t turn) {
    const std::size_t task = tasks[turn];
    CaseRunner own = runner.clone();
    const auto run_one = [&](std::optional<std::size_t> number, const Case& source) {
      if (run_case(own, number, source) && stops_at_a_difference) {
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
      progress.show("Running cases in other circumstances", place, combinations.size());
    }
    const Circumstances arranged = arrange(own, combinations[place]);
    for (Case& source : arranged.empty() ? std::vector<Case>() : generator.cases_for(place)) {
      source.circumstances = arranged;
      if (!stopped) {
        run_one(std::nullopt, source);
      }
    }
  });
  tally_.is_whole = !stopped;
}

}  // namespace hllcheck::harness
