#include "conformance/audit/workload/case_bench.hpp"

#include <algorithm>

#include "conformance/audit/workload/calls.hpp"
#include "conformance/audit/workload/reproducers.hpp"
#include "harness/shrink/shrinker.hpp"

namespace hllcheck::conformance {
namespace {

// A coin that a script tosses falls alike in all of them, on both sides, once in 2^23 times.
constexpr int kRunsOfAReproducer = 12;
constexpr int kMostShrinkAttempts = 600;
// Each failure costs a new server.
constexpr int kMostAttemptsAtAFailure = 80;
constexpr Duration kLongestShrink{15'000};
constexpr std::uint64_t kDisguisesTried = 12;

Reproducer reproducer_in(const Case& content) {
  Reproducer reproducer;
  for (const Step& step : content.steps) {
    reproducer.push_back(expand(step));
  }
  return reproducer;
}

// A script with a piece cut out of it is another script, and may never end.
bool keeps_scripts_of(const Reproducer& reproducer, const Reproducer& model) {
  const auto body_in = [](const hll::Command& one) -> const std::string* {
    return one[0] == "FUNCTION" ? &one.back() : (is_script_call(one) ? &one[1] : nullptr);
  };
  const auto has = [&](std::string_view name) {
    return std::ranges::any_of(reproducer,
                               [&](const hll::Command& one) { return one[0].starts_with(name); });
  };
  // These servers have the library already, but those of a replay have not.
  return (has("FUNCTION") || !has("FCALL")) &&
         std::ranges::all_of(reproducer, [&](const hll::Command& one) {
           return body_in(one) == nullptr ||
                  std::ranges::any_of(model, [&](const hll::Command& other) {
                    return body_in(other) != nullptr && *body_in(other) == *body_in(one);
                  });
         });
}

bool fails_alike(const Showing& one, const Showing& other) {
  return std::equal(one.failures.begin(), one.failures.end(), other.failures.begin(),
                    [](const std::optional<Mismatch>& a, const std::optional<Mismatch>& b) {
                      return a && b ? a->signature.kind == b->signature.kind : !a && !b;
                    });
}

}  // namespace

Showing CaseBench::show(const Reproducer& reproducer) {
  std::vector<hll::Command> commands{{"SELECT", "0"}, {"FLUSHALL"}};
  extend(commands, reproducer);
  commands.push_back({"DISCARD"});  // a shrunk case may leave a transaction open
  Showing showing;
  std::vector<Replies> replies(2);
  for (std::size_t side = 0; side < 2; ++side) {
    Client*& server = servers_.at(side);
    server =
        server != nullptr ? server : &start_for_traffic(fixture_, setting_.side(side), traffic_);
    try {
      replies[side] = server->ask_all(commands);
      unpack_transactions(commands, replies[side]);
    } catch (const Mismatch& failure) {
      showing.failures.at(side) = failure;
      std::exchange(server, nullptr)->host().stop();
    }
  }
  for (std::size_t at = 0; at < reproducer.size() && !showing.has_failure(); ++at) {
    if (agreement_at(replies, at + 2) == Agreement::differ && !has_unsteady_reply(reproducer[at]) &&
        reproducer[at][0] != "EXEC") {
      showing.at = at;
      showing.replies = {replies[0][at + 2], replies[1][at + 2]};
    }
  }
  return showing;
}

CaseBench::Verdict CaseBench::judge(const Reproducer& reproducer, Suspect::Of of) {
  const Showing first = show(reproducer);
  if (of == Suspect::Of::failure) {
    return first.has_failure() ? Verdict::shows_it : Verdict::shows_nothing;
  }
  const std::size_t last = reproducer.size() - (reproducer.back()[0] == "EXEC" ? 2 : 1);
  for (int run = 1; run < kRunsOfAReproducer && !first.has_failure(); ++run) {
    const Showing again = show(reproducer);
    if ((again.at == last) != (first.at == last) ||
        (first.at == last && !std::equal(again.replies.begin(), again.replies.end(),
                                         first.replies.begin(), are_alike))) {
      return Verdict::varies;
    }
  }
  return first.at == last ? Verdict::shows_it : Verdict::shows_nothing;
}

bool CaseBench::shows_like(const Reproducer& reproducer, const Reproducer& model,
                           const Showing& original) {
  const Showing showing = show(reproducer);
  if (original.has_failure() || !showing.at) {
    return original.has_failure() && fails_alike(showing, original);
  }
  const hll::Command& command = reproducer[*showing.at];
  const hll::Command& wanted = model[original.at.value()];
  return label_of(command) == label_of(wanted) &&
         showing.replies[0].is_error() == original.replies[0].is_error() &&
         showing.replies[1].is_error() == original.replies[1].is_error();
}

Reproducer CaseBench::shrunk(const Reproducer& reproducer, const Showing& original, Case& content) {
  content = {};
  for (const hll::Command& command : reproducer) {
    content.add(Step(command.begin(), command.end()));
  }
  int attempts = original.has_failure() ? kMostAttemptsAtAFailure : kMostShrinkAttempts;
  const Deadline deadline = after(kLongestShrink);
  content = shrink(content, [&](const Case& smaller) {
    const Reproducer tried = reproducer_in(smaller);
    if (attempts == 0 || Clock::now() > deadline) {
      return Attempt::give_up;
    }
    if (!keeps_scripts_of(tried, reproducer)) {
      return Attempt::passes;
    }
    --attempts;
    return shows_like(tried, reproducer, original) ? Attempt::still_fails : Attempt::passes;
  });
  return reproducer_in(content);
}

WorkloadCase CaseBench::case_from(const Reproducer& reproducer, Suspect::Of of) {
  WorkloadCase result{.showing = show(reproducer)};
  if (!result.showing.at && !result.showing.has_failure()) {
    result.is_private = true;
    return result;
  }
  const Showing original = result.showing;
  const auto take = [&](const Reproducer& shown) {
    const Showing before = show(shown);
    if (!before.at && !before.has_failure()) {
      return false;
    }
    Case content;
    const Showing after = show(shrunk(shown, before, content));
    if (after.at || after.has_failure()) {
      result.content = std::move(content);
      result.showing = after;
    }
    return after.at || after.has_failure();
  };
  take(reproducer);
  result.own_content = result.content;
  if (setting_.shows_values) {
    return result;
  }
  // The shrunk case may hang on the very registers of its few elements; the whole one less so.
  for (const Reproducer& source : {reproducer_in(result.content), reproducer}) {
    for (std::uint64_t seed = 0; seed <= kDisguisesTried; ++seed) {
      const Reproducer other =
          disguised(source, {seed, seed == kDisguisesTried}).value_or(Reproducer());
      if (!other.empty() && shows_like(other, reproducer, original) &&
          judge(other, of) == Verdict::shows_it && take(other)) {
        return result;
      }
    }
  }
  result.is_private = true;
  return result;
}

}  // namespace hllcheck::conformance
