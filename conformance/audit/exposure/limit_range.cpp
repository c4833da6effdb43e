#include <fmt/format.h>

#include <charconv>

#include "conformance/audit/exposure/exposure.hpp"
#include "conformance/spec/requirements/probes.hpp"
#include "harness/generate/sweep.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::uint64_t kSmallLimits = 64;

std::optional<std::uint64_t> limit_set_by(const Step& step) {
  const hll::Command command = step.size() == 4 ? expand(step) : hll::Command{""};
  if (feature_needed(command) != Feature::sparse_limit) {
    return std::nullopt;
  }
  std::uint64_t limit = 0;
  std::from_chars(command[3].data(), command[3].data() + command[3].size(), limit);
  return limit;
}

std::optional<std::uint64_t> last_limit_in(const Case& source) {
  std::optional<std::uint64_t> limit;
  for (const Step& step : source.steps) {
    limit = limit_set_by(step) ? limit_set_by(step) : limit;
  }
  return limit;
}

Cases edits_under_small_limits() {
  Cases all;
  sweep_limits(all);
  return filtered(all, [](const Case& one) {
    return last_limit_in(one).value_or(kSmallLimits + 1) <= kSmallLimits;
  });
}

// Returns the first of the cases that crashes the server in `command` under this limit.
std::optional<Case> first_crash(CaseRunner& runner, std::size_t subject, const std::string& command,
                                const Cases& cases, std::uint64_t limit) {
  const auto is_the_command = [&](const Exchange& one) { return label_of(one.command) == command; };
  for (const Case& source : cases) {
    Case limited = with_sparse_limit(source, limit);
    Trial trial = runner.prepare(limited, Comparison{subject});
    if (std::ranges::any_of(trial.plan.exchanges, is_the_command)) {
      runner.run(trial, {.stepwise = true});
    }
    if (trial.has_failure() &&
        trial.judgement({subject}).differences.back().signature.command == command) {
      return limited;
    }
  }
  return std::nullopt;
}

}  // namespace

bool sets_sparse_limit(const Case& source) { return last_limit_in(source).has_value(); }

Case with_sparse_limit(Case source, std::uint64_t limit) {
  for (Step& step : source.steps) {
    step = limit_set_by(step) ? set_sparse_limit(limit) : step;
  }
  return source;
}

std::optional<Case> rebuilt_with_pfadd(Case source) {
  for (Step& step : source.steps) {
    if (step.size() == 3 && hll::same_word(step[0].bytes(), "SET")) {
      const hll::Result<hll::Value> value = hll::parse(step[2].bytes());
      if (!value || hll::highest(value->registers) > hll::kMaxRank) {
        return std::nullopt;
      }
      step = raising_to(step[1].bytes().c_str(), value->registers);
    } else if (!limit_set_by(step) && !is_pf_command({step[0].bytes()})) {
      return std::nullopt;
    }
  }
  return source;
}

std::string LimitRange::text() const {
  return limits.size() == 1 ? fmt::format("at {}", limits.front())
                            : fmt::format("from {} to {}", limits.front(), limits.back());
}

LimitRange measure_limit_range(CaseRunner& runner, std::size_t subject, const Case& trigger,
                               const Signature& signature) {
  static const Cases kEdits = edits_under_small_limits();
  const std::uint64_t seen_at = last_limit_in(trigger).value_or(0);
  const std::uint64_t own = runner.subjects()[subject].facts().sparse_limit;
  std::set<std::uint64_t> limits{own,  seen_at, 100,   200,
                                 500,  1000,    2000,  hll::kDefaultSparseLimit,
                                 5000, 10000,   16000, 100000};
  for (std::uint64_t limit = 0; limit <= kSmallLimits; ++limit) {
    limits.insert({limit, seen_at + limit / 8, seen_at - std::min(seen_at, limit / 8)});
  }

  LimitRange range;
  for (const std::uint64_t limit : limits) {
    Cases cases{trigger};
    extend(cases, filtered(kEdits, [&](const Case& one) {
             return limit == own || last_limit_in(one) == limit;
           }));
    const std::optional<Case> fatal = first_crash(runner, subject, signature.command, cases, limit);
    if (!fatal && limit != seen_at) {
      continue;
    }
    range.limits.push_back(limit);
    range.includes_own = range.includes_own || limit == own;
    if (!range.without_stored_value) {
      Cases plain{{{set_sparse_limit(limit), Step{"PFADD", "k", Argument::numbers("", 1, 100)},
                    Step{"PFMERGE", "d", "k"}}}};
      if (std::optional<Case> rebuilt = rebuilt_with_pfadd(fatal.value_or(trigger))) {
        plain.push_back(std::move(*rebuilt));
      }
      range.without_stored_value = first_crash(runner, subject, signature.command, plain, limit);
    }
  }
  return range;
}

}  // namespace hllcheck::conformance
