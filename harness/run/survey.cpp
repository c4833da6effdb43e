#include "harness/run/survey.hpp"

#include <algorithm>
#include <atomic>
#include <limits>
#include <mutex>
#include <set>

#include "harness/system/parallel.hpp"

namespace hllcheck {
namespace {

struct Seen {
  Comparison comparison;
  Difference difference;
};

struct Verdicts {
  std::vector<Seen> seen;
  Judgement last;
};

Verdicts judge_all(const Trial& trial) {
  Verdicts verdicts;
  std::size_t first_parting = std::numeric_limits<std::size_t>::max();
  for (std::size_t subject = 1; subject < trial.observations.size(); ++subject) {
    verdicts.last = trial.judgement({subject, 0});
    for (const Difference& difference : verdicts.last.differences) {
      first_parting = std::min(first_parting, difference.step);
      verdicts.seen.push_back({{subject, 0}, difference});
    }
  }
  for (std::size_t subject = 0; subject < trial.observations.size(); ++subject) {
    Judgement judgement = trial.judgement({subject});
    for (const Difference& difference : judgement.differences) {
      if (difference.signature.is_failure() || difference.step < first_parting) {
        verdicts.seen.push_back({{subject}, difference});
      }
    }
    if (trial.observations.size() == 1) {
      verdicts.last = std::move(judgement);
    }
  }
  return verdicts;
}

bool subjects_differ(const Trial& trial, const Verdicts& verdicts) {
  const bool only_the_last_fails = trial.observations.back().transcript.failure &&
                                   !trial.observations.front().transcript.failure;
  return only_the_last_fails ||
         std::any_of(verdicts.seen.begin(), verdicts.seen.end(), [](const Seen& one) {
           return one.comparison.against && one.difference.signature.field != kWordingField;
         });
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

// What the threads share.
class Ledger {
 public:
  // A hang costs seconds and a death milliseconds, and a broken target would have thousands. So a
  // known hang or huge reply is not repeated, nor are other failures while they make up much of the
  // run.
  bool admit(const Trial& trial, const std::optional<Obstacle>& obstacle) {
    const std::lock_guard lock(mutex_);
    ++done_;
    if (obstacle) {
      ++tally_.left_out[obstacle->reason];
      return false;
    }
    const bool too_many = failures_ > 200 + tally_.cases / 20;
    const bool costly = book_.could_repeat(trial, [&](const Lead& lead) {
      return lead.signature.kind == Kind::hang ||
             with_huge_replies_.contains(lead.signature.id()) ||
             (too_many && lead.signature.is_failure() && lead.occurrences > 10);
    });
    tally_.skipped += costly ? 1 : 0;
    return !costly;
  }

  void record(std::size_t number, const Case& source, const Trial& trial,
              const Verdicts& verdicts) {
    const std::lock_guard lock(mutex_);
    ++tally_.cases;
    tally_.commands += source.steps.size();
    tally_.counts_compared += verdicts.last.counts_compared;
    tally_.values_compared += verdicts.last.values_compared;
    for (const Seen& seen : verdicts.seen) {
      failures_ += seen.difference.signature.is_failure() ? 1U : 0U;
      book_.add(source, number, trial, seen.comparison, seen.difference);
      if (has_huge_reply(source, trial.observations[seen.comparison.target].transcript)) {
        with_huge_replies_.insert(seen.difference.signature.id());
      }
    }
  }

  std::size_t done() {
    const std::lock_guard lock(mutex_);
    return done_;
  }

  Survey close() && { return {book_.leads(), std::move(tally_)}; }

 private:
  std::mutex mutex_;
  LeadBook book_;
  std::set<std::string> with_huge_replies_;
  Tally tally_;
  std::size_t done_ = 0;
  std::size_t failures_ = 0;
};

}  // namespace

Survey survey(const Bench& bench, const Generator& generator, std::size_t jobs, Progress& progress,
              bool stops_at_a_difference) {
  Ledger ledger;
  std::atomic<bool> stopped{false};
  const std::size_t blocks = (generator.size() + kCasesInBlock - 1) / kCasesInBlock;
  in_parallel(blocks, jobs, [&](std::size_t block) {
    Bench own = bench.clone();
    const std::size_t end = std::min((block + 1) * kCasesInBlock, generator.size());
    for (std::size_t number = block * kCasesInBlock; number < end && !stopped; ++number) {
      throw_if_interrupted();
      const Case source = generator.at(number);
      Trial trial = own.prepare(source);
      if (ledger.admit(trial, own.obstacle_to(trial.plan))) {
        own.run(trial, {.impatient = true});
        const Verdicts verdicts = judge_all(trial);
        ledger.record(number, source, trial, verdicts);
        if (stops_at_a_difference && subjects_differ(trial, verdicts)) {
          stopped = true;
        }
      }
      progress.show("Running cases", ledger.done(), generator.size());
    }
  });
  Survey seen = std::move(ledger).close();
  seen.tally.stopped_early = stopped;
  return seen;
}

}  // namespace hllcheck
