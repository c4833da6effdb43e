#include "harness/generate/text_elements.hpp"
#include "harness/run/probes.hpp"
#include "hll/hll.hpp"

namespace hllcheck::harness {
namespace {

// Counts are compared only with each other, so that a bug of the estimator decides nothing.
class HashProbe {
 public:
  HashProbe(Target& target, Duration timeout) : target_(target), timeout_(timeout) {}

  std::optional<Case> run() {
    constexpr std::size_t kTries = 6;
    if (!counts_more(counting({"a", "b", "c", "d"}), counting({"a"}))) {
      return std::nullopt;
    }
    std::vector<Case> parted;
    std::vector<Case> joined;
    for (std::size_t index = 100; index <= 100 * kTries; index += 100) {
      const auto at = [](std::size_t place, std::uint8_t rank) {
        return Argument::element({place, rank});
      };
      const Case one = counting({at(index, 3)});
      const Case one_register = counting({at(index, 1), at(index, 2), at(index, 3)});
      const Case two_registers = counting({at(index, 3), at(index + hll::kRegisterCount / 2, 3)});
      if (counts_more(one_register, one)) {
        parted.push_back(one_register);
      } else if (count_of(two_registers) && !counts_more(two_registers, one)) {
        joined.push_back(two_registers);
      }
    }
    const std::vector<Case>& most = parted.size() > joined.size() ? parted : joined;
    return most.size() > kTries / 2 ? std::optional(most.front()) : std::nullopt;
  }

 private:
  [[nodiscard]] Case counting(const Step& elements) const {
    Case whole{{Step{"PFADD", "k"}, Step{"PFCOUNT", "k"}}};
    extend(whole.steps[0], elements);
    return target_.facts().takes_only_text ? with_text_elements(whole) : whole;
  }

  std::optional<std::int64_t> count_of(const Case& whole) {
    const auto replies = replies_to(target_, whole, timeout_);
    return replies ? std::optional(replies->back().number) : std::nullopt;
  }

  bool counts_more(const Case& first, const Case& second) {
    const std::optional<std::int64_t> more = count_of(first);
    const std::optional<std::int64_t> less = more ? count_of(second) : std::nullopt;
    return less && *more > *less;
  }

  Target& target_;
  Duration timeout_;
};

bool refuses(Target& target, const Case& source, Duration timeout) {
  const Plan plan = make_plan(source, false);
  return target.run(plan, plan.exchanges.size(), {false, timeout}).refused_to_load;
}

std::optional<Case> case_of_another_format(Target& target, Duration timeout) {
  const Features& features = target.facts().features;
  if (features.has(Feature::keyspace)) {
    return std::nullopt;  // a server that has one is not asked for its bytes
  }
  if (features.has(Feature::dump)) {
    const Case dumping{{Step{"PFADD", "k", "a"}, Step{"GET", "k"}}};
    const auto replies = replies_to(target, dumping, timeout);
    return replies && !replies->back().text.starts_with(hll::kMagic) ? std::optional(dumping)
                                                                     : std::nullopt;
  }
  const auto loading = [](hll::Encoding encoding) {
    hll::Value empty;
    empty.header.encoding = encoding;
    return Case{{Step{"SET", "k", hll::serialize(empty)}, Step{"PFCOUNT", "k"}}};
  };
  const Case sparse = loading(hll::Encoding::sparse);
  return features.has(Feature::load) && refuses(target, sparse, timeout) &&
                 refuses(target, loading(hll::Encoding::dense), timeout)
             ? std::optional(sparse)
             : std::nullopt;
}

}  // namespace

Foreignness foreignness_of(Target& target, Duration timeout) {
  return {HashProbe(target, timeout).run(), case_of_another_format(target, timeout)};
}

}  // namespace hllcheck::harness
