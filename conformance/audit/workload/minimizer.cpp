#include "conformance/audit/workload/reproducers.hpp"
#include "harness/shrink/shrinker.hpp"

namespace hllcheck::conformance {
namespace {

// A random yes or no in a script has the same result in all runs on both versions once in 2^23.
constexpr int kRunsOfAReproducer = 12;
constexpr int kMostShrinkAttempts = 600;
// Each failure costs a new server.
constexpr int kMostAttemptsAtAFailure = 80;
constexpr Duration kLongestShrink{15'000};
constexpr std::uint64_t kAnonymizationTries = 12;

// Removing part of a script makes a different script, which may never end.
bool keeps_scripts_of(const Reproducer& reproducer, const Reproducer& model) {
  const auto body_in = [](const hll::Command& one) -> const std::string* {
    return one[0] == "FUNCTION" ? &one.back() : (is_script_call(one) ? &one[1] : nullptr);
  };
  const auto has = [&](std::string_view name) {
    return std::ranges::any_of(reproducer,
                               [&](const hll::Command& one) { return one[0].starts_with(name); });
  };
  // These servers already have the library, but the servers of a later replay will not.
  return (has("FUNCTION") || !has("FCALL")) &&
         std::ranges::all_of(reproducer, [&](const hll::Command& one) {
           return body_in(one) == nullptr ||
                  std::ranges::any_of(model, [&](const hll::Command& other) {
                    return body_in(other) != nullptr && *body_in(other) == *body_in(one);
                  });
         });
}

bool fail_on_the_same_versions(const ReproducerResult& one, const ReproducerResult& other) {
  return std::ranges::equal(one.failures, other.failures, [](const auto& a, const auto& b) {
    return a && b ? a->signature.kind == b->signature.kind : !a && !b;
  });
}

}  // namespace

ReproducerResult Minimizer::run(const Reproducer& reproducer) {
  Commands commands{{"SELECT", "0"}, {"FLUSHALL"}};
  extend(commands, reproducer);
  commands.push_back({"DISCARD"});  // a shrunk case may leave a transaction open
  ReproducerResult result;
  std::vector<Replies> replies(2);
  for (std::size_t side = 0; side < 2; ++side) {
    Client*& server = servers_.at(side);
    server = server != nullptr ? server : &start_for_traffic(fixture_, workload_, side);
    try {
      replies[side] = run_on_all({&server, 1}, commands, true).front();
    } catch (const Mismatch& failure) {
      result.failures.at(side) = failure;
      std::exchange(server, nullptr)->host().stop();
    }
  }
  for (std::size_t at = 0; at < reproducer.size() && !result.has_failure(); ++at) {
    if (agreement_at(replies, at + 2) == Agreement::differ && !has_unstable_reply(reproducer[at]) &&
        reproducer[at][0] != "EXEC") {
      result.at = at;
      result.replies = {replies[0][at + 2], replies[1][at + 2]};
    }
  }
  return result;
}

Minimizer::Verdict Minimizer::judge(const Reproducer& reproducer, TrafficDifference::Type type) {
  const ReproducerResult first = run(reproducer);
  if (type == TrafficDifference::Type::failure) {
    return first.has_failure() ? Verdict::reproduced : Verdict::not_reproduced;
  }
  const std::size_t last = reproducer.size() - (reproducer.back()[0] == "EXEC" ? 2 : 1);
  for (int i = 1; i < kRunsOfAReproducer && !first.has_failure(); ++i) {
    const ReproducerResult again = run(reproducer);
    if ((again.at == last) != (first.at == last) ||
        (first.at == last && !std::ranges::equal(again.replies, first.replies, are_alike))) {
      return Verdict::varies;
    }
  }
  return first.at == last ? Verdict::reproduced : Verdict::not_reproduced;
}

std::pair<Minimizer::Verdict, const Reproducer*> Minimizer::try_each(
    const TrafficDifference& difference) {
  for (const Reproducer& reproducer : difference.reproducers) {
    if (const Verdict verdict = judge(reproducer, difference.type);
        verdict != Verdict::not_reproduced) {
      return {verdict, &reproducer};
    }
  }
  return {Verdict::not_reproduced, nullptr};
}

bool Minimizer::behaves_like(const Reproducer& reproducer, const Reproducer& model,
                             const ReproducerResult& original) {
  const ReproducerResult result = run(reproducer);
  if (original.has_failure() || !result.at) {
    return original.has_failure() && fail_on_the_same_versions(result, original);
  }
  const hll::Command& command = reproducer[*result.at];
  const hll::Command& wanted = model[original.at.value()];
  return label_of(command) == label_of(wanted) &&
         result.replies[0].is_error() == original.replies[0].is_error() &&
         result.replies[1].is_error() == original.replies[1].is_error();
}

Case Minimizer::shrunk(const Reproducer& reproducer, const ReproducerResult& original) {
  const Case whole{
      mapped(reproducer, [](const hll::Command& one) { return Step(one.begin(), one.end()); })};
  int attempts = original.has_failure() ? kMostAttemptsAtAFailure : kMostShrinkAttempts;
  const Deadline deadline = after(kLongestShrink);
  return shrink(whole, [&](const Case& smaller) {
    const Reproducer tried = mapped(smaller.steps, expand);
    if (attempts == 0 || Clock::now() > deadline) {
      return Attempt::give_up;
    }
    if (!keeps_scripts_of(tried, reproducer)) {
      return Attempt::passes;
    }
    --attempts;
    return behaves_like(tried, reproducer, original) ? Attempt::still_fails : Attempt::passes;
  });
}

WorkloadCase Minimizer::case_from(const Reproducer& reproducer, TrafficDifference::Type type) {
  const ReproducerResult original = run(reproducer);
  WorkloadCase best{.result = original, .is_private = !original.shows_anything()};
  if (best.is_private) {
    return best;
  }
  const auto shrink_and_keep = [&](const Reproducer& source) {
    const ReproducerResult before = run(source);
    if (!before.shows_anything()) {
      return false;
    }
    Case content = shrunk(source, before);
    const ReproducerResult after = run(mapped(content.steps, expand));
    if (after.shows_anything()) {
      best.content = std::move(content);
      best.result = after;
    }
    return after.shows_anything();
  };
  shrink_and_keep(reproducer);
  best.own_content = best.content;
  if (workload_.shows_values) {
    return best;
  }
  // The shrunk case may depend on the exact registers of its few elements, and so not survive
  // anonymizing. The whole reproducer is more likely to.
  for (const Reproducer& source : {mapped(best.content.steps, expand), reproducer}) {
    for (std::uint64_t seed = 0; seed <= kAnonymizationTries; ++seed) {
      const Reproducer other =
          anonymized(source, {seed, seed == kAnonymizationTries}).value_or(Reproducer());
      if (!other.empty() && behaves_like(other, reproducer, original) &&
          judge(other, type) == Verdict::reproduced && shrink_and_keep(other)) {
        return best;
      }
    }
  }
  best.is_private = true;
  return best;
}

}  // namespace hllcheck::conformance
