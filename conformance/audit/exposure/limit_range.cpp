#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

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

std::uint64_t limit_of(const Case& source) {
  std::uint64_t limit = 0;
  for (const Step& step : source.steps) {
    limit = limit_set_by(step).value_or(limit);
  }
  return limit;
}

const Cases& edits_under_limits() {
  static const Cases kCases = [] {
    Cases all;
    sweep_limits(all);
    std::erase_if(all, [](const Case& one) {
      return !sets_sparse_limit(one) || limit_of(one) > kSmallLimits;
    });
    return all;
  }();
  return kCases;
}

class LimitSearch {
 public:
  LimitSearch(CaseRunner& runner, std::size_t subject, const Signature& signature)
      : runner_(runner), subject_(subject), signature_(signature) {}

  // The first of them that kills the server in the command of the signature.
  std::optional<Case> first_fatal(const Cases& cases, std::uint64_t limit) {
    for (const Case& source : cases) {
      Case limited = with_sparse_limit(source, limit);
      Trial trial = runner_.prepare(limited, Comparison{subject_});
      const auto is_its_command = [&](const Exchange& one) {
        return label_of(one.command) == signature_.command;
      };
      if (std::ranges::none_of(trial.plan.exchanges, is_its_command)) {
        continue;
      }
      runner_.run(trial, {.stepwise = true});
      if (trial.has_failure() &&
          trial.judgement({subject_}).differences.back().signature.command == signature_.command) {
        return limited;
      }
    }
    return std::nullopt;
  }

 private:
  CaseRunner& runner_;
  std::size_t subject_;
  const Signature& signature_;
};

}  // namespace

bool sets_sparse_limit(const Case& source) {
  return std::ranges::any_of(source.steps,
                             [](const Step& step) { return limit_set_by(step).has_value(); });
}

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
      if (!value) {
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
  const std::uint64_t own = runner.subjects()[subject].facts().sparse_limit;
  std::set<std::uint64_t> limits{own,  limit_of(trigger),        100,  200,   500,   1000,
                                 2000, hll::kDefaultSparseLimit, 5000, 10000, 16000, 100000};
  for (std::uint64_t limit = 0; limit <= kSmallLimits; ++limit) {
    limits.insert({limit, limit_of(trigger) + limit / 8,
                   limit_of(trigger) - std::min(limit_of(trigger), limit / 8)});
  }
  LimitSearch search(runner, subject, signature);
  LimitRange range;
  for (const std::uint64_t limit : limits) {
    Cases cases{trigger};
    std::copy_if(edits_under_limits().begin(), edits_under_limits().end(),
                 std::back_inserter(cases),
                 [&](const Case& one) { return limit == own || limit_of(one) == limit; });
    const std::optional<Case> fatal = search.first_fatal(cases, limit);
    if (!fatal && limit != limit_of(trigger)) {
      continue;
    }
    range.limits.push_back(limit);
    range.holds_own = range.holds_own || limit == own;
    if (!range.without_stored_value) {
      Cases plain{{{set_sparse_limit(limit), Step{"PFADD", "k", Argument::numbers("", 1, 100)},
                    Step{"PFMERGE", "d", "k"}}}};
      if (std::optional<Case> rebuilt = rebuilt_with_pfadd(fatal.value_or(trigger))) {
        plain.push_back(std::move(*rebuilt));
      }
      range.without_stored_value = search.first_fatal(plain, limit);
    }
  }
  return range;
}

}  // namespace hllcheck::conformance
