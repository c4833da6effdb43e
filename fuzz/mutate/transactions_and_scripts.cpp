#include "fuzz/mutate/edits.hpp"
#include "harness/case/case_file.hpp"
#include "harness/case/indirect.hpp"

namespace hllcheck::fuzz {
namespace {

// Longer values are written as repeats, which these edits would have to expand.
constexpr std::uint64_t kLongestRerouted = 32 << 10;

bool can_be_forwarded(const Step& step) {
  return step.size() >= 2 && !step[1].series && extent_of(step).arguments < kMostForwardedWords &&
         (is_word(step[0], "PFADD") || is_word(step[0], "PFCOUNT") || is_word(step[0], "PFMERGE"));
}

}  // namespace

Step split_off_tail(Step& set, Random& random) {
  if (extent_of(set[2]).bytes > kLongestRerouted) {
    return {"APPEND", set[1], ""};
  }
  const std::string value = set[2].bytes();
  const std::size_t cut = random.below(value.size());
  set[2] = Argument(fold(value.substr(0, cut)));
  const Argument tail(fold(value.substr(cut)));
  return random.one_in(2) ? Step{"APPEND", set[1], tail}
                          : Step{"SETRANGE", set[1], std::to_string(cut), tail};
}

Case with_indirect_steps(const Case& whole, Random& random) {
  Case result;
  for (const Step& step : whole.steps) {
    if (is_word(step[0], "SET") && extent_of(step).bytes <= kLongestRerouted && random.one_in(2)) {
      result.add_all(through_restore(step));
    } else if (!can_be_forwarded(step) || random.one_in(2)) {
      result.add(step);
    } else if (random.one_in(2)) {
      result.add(through_script(step));
    } else if (!result.steps.empty() && result.steps.back() == Step{"EXEC"}) {
      result.steps.insert(result.steps.end() - 1, step);
    } else {
      result.add_all({{Step{"MULTI"}, step, Step{"EXEC"}}});
    }
  }
  return result;
}

}  // namespace hllcheck::fuzz
