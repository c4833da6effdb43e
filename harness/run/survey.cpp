#include "harness/run/survey.hpp"

#include <algorithm>
#include <limits>
#include <mutex>
#include <tuple>

#include "harness/system/parallel.hpp"

namespace hllcheck {
namespace {

constexpr std::size_t kSightingsKept = 3;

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

// What the threads share.
class Ledger {
 public:
  // A hang costs seconds and a death milliseconds, and a broken target would have thousands. So a
  // known hang is not repeated, nor are other failures while they make up much of the run.
  bool admit(const Trial& trial, std::optional<Feature> lacking) {
    const std::lock_guard lock(mutex_);
    ++done_;
    if (lacking) {
      ++tally_.unsupported[*lacking];
      return false;
    }
    const bool too_many = failures_ > 200 + tally_.cases / 20;
    for (const auto& [key, lead] : leads_) {
      const bool costly = lead.signature.kind == Kind::hang ||
                          (too_many && lead.signature.is_failure() && lead.occurrences > 10);
      if (costly && could_show(trial, lead.comparison.target, lead.signature)) {
        ++tally_.skipped;
        return false;
      }
    }
    return true;
  }

  void record(std::size_t number, const Case& source, const Trial& trial,
              const Verdicts& verdicts) {
    const std::lock_guard lock(mutex_);
    ++tally_.cases;
    tally_.commands += source.steps.size();
    tally_.counts_compared += verdicts.last.counts_compared;
    tally_.values_compared += verdicts.last.values_compared;
    for (const Seen& seen : verdicts.seen) {
      Sighting sighting{number, seen.difference};
      for (std::size_t step = 0; step <= seen.difference.step; ++step) {
        sighting.bytes += extent_of(source.steps[step]).bytes;
      }
      if (seen.difference.signature.is_failure()) {
        ++failures_;
        sighting.failure = trial.observations[seen.comparison.target].transcript.failure;
      }
      add_sighting(seen.comparison, std::move(sighting),
                   damage_is_incidental(trial, seen.comparison.target, seen.difference));
    }
  }

  std::size_t done() {
    const std::lock_guard lock(mutex_);
    return done_;
  }

  Survey close() && {
    Survey result{{}, std::move(tally_)};
    for (auto& [key, lead] : leads_) {
      result.leads.push_back(std::move(lead));
    }
    return result;
  }

 private:
  // Incidental sightings get a lead of their own, lest they hide a fault that does need the damage.
  void add_sighting(Comparison comparison, Sighting sighting, bool incidental) {
    const Signature signature = sighting.difference.signature;
    Lead& lead =
        leads_.try_emplace({comparison, signature.id(), incidental}, Lead{comparison, signature})
            .first->second;
    ++lead.occurrences;
    lead.sightings.push_back(std::move(sighting));
    std::sort(lead.sightings.begin(), lead.sightings.end(), [](const auto& a, const auto& b) {
      return std::tie(a.bytes, a.case_number) < std::tie(b.bytes, b.case_number);
    });
    lead.sightings.resize(std::min(lead.sightings.size(), kSightingsKept));
  }

  std::mutex mutex_;
  std::map<std::tuple<Comparison, std::string, bool>, Lead> leads_;
  Tally tally_;
  std::size_t done_ = 0;
  std::size_t failures_ = 0;
};

}  // namespace

bool damage_is_incidental(const Trial& trial, std::size_t subject, const Difference& difference) {
  const std::vector<Exchange>& exchanges = trial.plan.exchanges;
  const auto command = std::find_if(exchanges.begin(), exchanges.end(), [&](const Exchange& one) {
    return one.step == difference.step;
  });
  const Forecast& predictions = *trial.observations[subject].forecast;
  const std::optional<hll::Reply>& reply =
      predictions[static_cast<std::size_t>(command - exchanges.begin())].reply;
  return !is_valid_data(difference.signature.input) &&
         difference.signature.field != kAcceptanceField && reply && !reply->is_error();
}

bool could_show(const Trial& trial, std::size_t subject, const Signature& signature) {
  const Forecast& predictions = *trial.observations.at(subject).forecast;
  for (std::size_t at = 0; at < predictions.size(); ++at) {
    const Exchange& exchange = trial.plan.exchanges[at];
    if (!exchange.is_readback && predictions[at].input == signature.input &&
        label_of(exchange.command) == signature.command) {
      return true;
    }
  }
  return false;
}

Survey survey(const Bench& bench, const Generator& generator, std::size_t jobs,
              Progress& progress) {
  Ledger ledger;
  const std::size_t blocks = (generator.size() + kCasesInBlock - 1) / kCasesInBlock;
  in_parallel(blocks, jobs, [&](std::size_t block) {
    Bench own = bench.clone();
    const std::size_t end = std::min((block + 1) * kCasesInBlock, generator.size());
    for (std::size_t number = block * kCasesInBlock; number < end; ++number) {
      throw_if_interrupted();
      const Case source = generator.at(number);
      Trial trial = own.prepare(source);
      if (ledger.admit(trial, own.lacking(trial.plan))) {
        own.run(trial, {.impatient = true});
        ledger.record(number, source, trial, judge_all(trial));
      }
      progress.show("Running cases", ledger.done(), generator.size());
    }
  });
  return std::move(ledger).close();
}

}  // namespace hllcheck
