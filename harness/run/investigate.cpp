#include "harness/run/investigate.hpp"

#include <algorithm>
#include <atomic>

#include "harness/shrink/shrinker.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck {
namespace {

constexpr int kTriesWhenRisky = 4;

// Shrinking is bounded by effort, so that one seed gives one case; the clock is only a backstop.
constexpr int kShrinkingEffort = 1500;
constexpr int kRestartEffort = 25;
constexpr int kHangEffort = 400;
constexpr Duration kLongestShrinking{10000};

bool is_unpinned(const Signature& signature) { return signature.command == kUnpinnedCommand; }

std::optional<Evidence> evidence_in(const Trial& trial, const Case& source, Comparison comparison,
                                    const Signature& signature, Manner manner) {
  for (Difference& difference : trial.judgement(comparison).differences) {
    const Signature& found = difference.signature;
    const bool matches = is_unpinned(signature) ? found.kind == signature.kind : found == signature;
    if (matches && !is_unpinned(found)) {
      const Transcript& transcript = trial.observations[comparison.target].transcript;
      const std::optional<Failure> failure = found.is_failure() ? transcript.failure : std::nullopt;
      return Evidence{comparison, std::move(difference), source, failure, manner};
    }
  }
  return std::nullopt;
}

// A command that goes wrong on valid data will also go wrong on damage that it never notices.
bool is_explained_by(const Evidence& damaged, const Evidence& known) {
  const Signature& its = damaged.difference.signature;
  const Signature& signature = known.difference.signature;
  return known.confirmed && known.comparison == damaged.comparison &&
         is_valid_data(signature.input) && signature.command == its.command &&
         (signature.kind == its.kind || (!signature.is_failure() && !its.is_failure()));
}

// One line of source that fails one check is one fault, which valid data shows best.
bool is_same_undefined_behaviour(const Evidence& damaged, const Evidence& known) {
  const auto place = [](const Evidence& evidence) {
    const std::string& log = evidence.failure->log;
    return log.substr(0, log.find("runtime error"));
  };
  const Signature& its = damaged.difference.signature;
  const Signature& signature = known.difference.signature;
  return its.is_undefined_behaviour() && signature.is_undefined_behaviour() && known.confirmed &&
         known.comparison == damaged.comparison && !is_valid_data(its.input) &&
         is_valid_data(signature.input) && place(known) == place(damaged);
}

class Investigation {
 public:
  Investigation(Bench bench, const Generator* generator, const Lead& lead)
      : bench_(std::move(bench)), generator_(generator), lead_(lead) {}

  Evidence run() {
    std::optional<Evidence> evidence = confirm_alone();
    const bool stands_alone = evidence.has_value();
    if (!evidence) {
      evidence = confirm_after_earlier_cases();
    }
    if (evidence && lead_.needs_shrinking) {
      evidence = shrunk(*evidence, stands_alone);
    }
    if (!evidence) {
      const Sighting& seen = lead_.sightings.front();
      evidence = {lead_.comparison, seen.difference, seen.source, seen.failure};
      evidence->confirmed = false;
    }
    evidence->occurrences = lead_.occurrences;
    return *evidence;
  }

 private:
  std::optional<Evidence> confirm(const Case& source, bool stepwise) {
    // A hang was already waited out in full on a fresh server, and will be again once it is shrunk.
    const Manner manner{true, stepwise, lead_.signature.kind == Kind::hang};
    return reproduce(bench_, source, lead_.comparison, lead_.signature, manner);
  }

  std::optional<Evidence> confirm_alone() {
    for (const Sighting& seen : lead_.sightings) {
      const Case& whole = seen.source;
      Case cut = whole;
      cut.steps.resize(seen.difference.step + 1);
      for (const auto& [source, stepwise] :
           {std::pair<const Case*, bool>{&cut, true}, {&whole, true}, {&whole, false}}) {
        if (std::optional<Evidence> evidence = confirm(*source, stepwise)) {
          return evidence;
        }
      }
    }
    return std::nullopt;
  }

  // An earlier case may have left its mark on the server.
  std::optional<Evidence> confirm_after_earlier_cases() {
    const std::size_t number = lead_.sightings.front().case_number.value_or(0);
    const std::size_t available = number % kCasesInBlock;
    for (std::size_t earlier = 1; earlier < 4 * available; earlier *= 4) {
      Case history;
      for (std::size_t at = number - std::min(earlier, available); at < number; ++at) {
        add_with_clean_up(history, generator_->at(at));
      }
      history.add_all(generator_->at(number));
      if (std::optional<Evidence> evidence = confirm(history, false)) {
        return evidence;
      }
    }
    return std::nullopt;
  }

  void add_with_clean_up(Case& history, const Case& earlier) const {
    const Trial trial = bench_.prepare(earlier, lead_.comparison);
    if (bench_.obstacle_to(trial.plan) ||
        is_risky(*trial.observations[lead_.comparison.target].forecast)) {
      return;  // it did not run, or ran on a server of its own
    }
    history.add_all(earlier);
    if (trial.plan.needs.has(Feature::sparse_limit)) {
      history.add(
          set_sparse_limit(bench_.subjects()[lead_.comparison.target].facts().sparse_limit));
    }
    history.add({"DEL", "k"});
    history.steps.back().insert(history.steps.back().end(), trial.plan.keys.begin(),
                                trial.plan.keys.end());
  }

  std::optional<Evidence> shrunk(const Evidence& large, bool may_share_servers) {
    const Signature& signature = large.difference.signature;
    const Manner careful{true, large.manner.stepwise};
    const Case small =
        shrink_case(large.shown_by, signature, {!may_share_servers, large.manner.stepwise, true});
    if (std::optional<Evidence> evidence =
            reproduce(bench_, small, lead_.comparison, signature, careful)) {
      return evidence;
    }
    if (may_share_servers && signature.kind != Kind::hang) {  // one attempt misled the next
      return shrunk(large, false);
    }
    return reproduce(bench_, large.shown_by, lead_.comparison, signature, careful);
  }

  Case shrink_case(const Case& large, const Signature& signature, Manner manner) {
    int effort = 0;
    const Deadline deadline = after(kLongestShrinking);
    return shrink(large, [&](const Case& candidate) {
      if (effort > kShrinkingEffort || Clock::now() > deadline) {
        return Attempt::give_up;
      }
      throw_if_interrupted();
      Trial trial = bench_.prepare(candidate, lead_.comparison);
      if (bench_.obstacle_to(trial.plan) ||
          !could_show(trial.plan, *trial.observations[lead_.comparison.target].forecast,
                      signature)) {
        return Attempt::passes;
      }
      bench_.run(trial, manner);
      effort += effort_of(trial, manner);
      const std::optional<Evidence> seen =
          evidence_in(trial, candidate, lead_.comparison, signature, manner);
      return seen && (!lead_.keeps_reply ||
                      seen->difference.actual == lead_.sightings.front().difference.actual)
                 ? Attempt::still_fails
                 : Attempt::passes;
    });
  }

  [[nodiscard]] int effort_of(const Trial& trial, Manner manner) const {
    const Observation& observed = trial.observations[lead_.comparison.target];
    const std::optional<Failure>& failure = observed.transcript.failure;
    if (failure && failure->type == Failure::Type::hang) {
      return kHangEffort;
    }
    return failure || manner.fresh || is_risky(*observed.forecast) ? kRestartEffort : 1;
  }

  Bench bench_;
  const Generator* generator_;
  const Lead& lead_;
};

}  // namespace

std::optional<Evidence> reproduce(Bench& bench, const Case& source, Comparison comparison,
                                  const Signature& signature, Manner manner) {
  Trial trial = bench.prepare(source, comparison);
  const bool risky = is_risky(*trial.observations[comparison.target].forecast);
  for (int tries = risky && signature.is_fatal() ? kTriesWhenRisky : 1; tries > 0; --tries) {
    bench.run(trial, manner);
    if (std::optional<Evidence> evidence =
            evidence_in(trial, source, comparison, signature, manner)) {
      return evidence;
    }
  }
  return std::nullopt;
}

std::vector<Evidence> investigate(const Bench& bench, const Generator* generator,
                                  std::span<const Lead> leads, std::size_t jobs,
                                  Progress& progress) {
  std::vector<Evidence> found(leads.size());
  std::atomic<std::size_t> done{0};
  in_parallel(leads.size(), jobs, [&](std::size_t i) {
    progress.show("Confirming and shrinking", done++, leads.size());
    found[i] = Investigation(bench.clone(), generator, leads[i]).run();
  });
  std::map<std::pair<Comparison, std::string>, Evidence> by_id;
  for (const Evidence& evidence : found) {
    if (std::any_of(found.begin(), found.end(), [&](const Evidence& known) {
          return is_same_undefined_behaviour(evidence, known);
        })) {
      continue;
    }
    const auto explains = [&](const Evidence& known) { return is_explained_by(evidence, known); };
    if (std::any_of(found.begin(), found.end(), explains) &&
        damage_is_incidental(bench.prepare(evidence.shown_by, evidence.comparison),
                             evidence.comparison.target, evidence.difference)) {
      continue;
    }
    Evidence& kept =
        by_id.try_emplace({evidence.comparison, evidence.difference.signature.id()}, evidence)
            .first->second;
    if (kept.shown_by != evidence.shown_by) {  // another lead has the same id
      const std::size_t occurrences = kept.occurrences + evidence.occurrences;
      kept = kept.confirmed ? kept : evidence;
      kept.occurrences = occurrences;
    }
  }
  std::vector<Evidence> all;
  all.reserve(by_id.size());
  for (auto& [key, evidence] : by_id) {
    all.push_back(std::move(evidence));
  }
  return all;
}

}  // namespace hllcheck
