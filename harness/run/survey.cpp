#include "harness/run/survey.hpp"

#include <atomic>
#include <limits>

#include "harness/system/parallel.hpp"

namespace hllcheck {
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

}  // namespace

// A hang costs seconds and a death milliseconds, and a broken target would have thousands. So a
// known hang or huge reply is not repeated, nor are other failures while they make up much of the
// run.
bool Survey::admit(const Trial& trial, const std::optional<Obstacle>& obstacle) {
  const std::lock_guard lock(mutex_);
  if (obstacle) {
    ++tally_.left_out[*obstacle];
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

bool Survey::record(std::size_t number, const Case& source, const Trial& trial) {
  std::vector<Tally::Compared> compared;
  const std::vector<Seen> all = judge_all(trial, compared);
  const std::lock_guard lock(mutex_);
  ++tally_.cases;
  tally_.commands += source.steps.size();
  for (std::size_t subject = 0; subject < compared.size(); ++subject) {
    tally_.compared[subject].counts += compared[subject].counts;
    tally_.compared[subject].values += compared[subject].values;
  }
  for (const Seen& seen : all) {
    failures_ += seen.difference.signature.is_failure() ? 1U : 0U;
    log_.add(source, number, trial, seen.comparison, seen.difference);
    if (has_huge_reply(source, trial.executions[seen.comparison.target].transcript)) {
      with_huge_replies_.insert(seen.difference.signature.id());
    }
  }
  return std::any_of(all.begin(), all.end(),
                     [&](const Seen& one) { return sets_apart(trial, one); });
}

void Survey::run(const CaseRunner& runner, const Generator& generator, std::size_t jobs,
                 Progress& progress, bool stops_at_a_difference) {
  std::atomic<bool> stopped{false};
  std::atomic<std::size_t> done{0};
  const std::size_t blocks = (generator.size() + kCasesInBlock - 1) / kCasesInBlock;
  in_parallel(blocks, jobs, [&](std::size_t block) {
    CaseRunner own = runner.clone();
    const std::size_t end = std::min((block + 1) * kCasesInBlock, generator.size());
    for (std::size_t number = block * kCasesInBlock; number < end && !stopped; ++number) {
      throw_if_interrupted();
      progress.show("Running cases", done++, generator.size());
      const Case source = generator.at(number);
      Trial trial = own.prepare(source);
      if (!admit(trial, own.obstacle_to(trial.plan))) {
        continue;
      }
      own.run(trial, {.impatient = true});
      if (const std::optional<Obstacle> obstacle = own.obstacle_met(trial)) {
        admit(trial, obstacle);
      } else if (record(number, source, trial) && stops_at_a_difference) {
        stopped = true;
      }
    }
  });
  tally_.is_whole = !stopped;
}

}  // namespace hllcheck
