#include "fuzz/campaign/own_dumps.hpp"

#include "fuzz/mutate/edits.hpp"
#include "harness/case/case_file.hpp"
#include "harness/generate/law_steps.hpp"
#include "harness/run/probes.hpp"

namespace hllcheck::fuzz {

std::size_t seed_with_own_dumps(const CampaignFolder& folder, const Subject& subject,
                                Duration timeout) {
  const FuzzTarget& target = fuzz_target_named(kDumpsTarget);
  const std::uint64_t largest =
      std::min<std::uint64_t>(64 * subject.laws.value().registers(), 200'000);
  std::size_t seeds = 0;
  for (std::uint64_t size = 0; size <= largest; size = 3 * size + 1) {
    Case dumping;
    add_range(dumping, "k", {"seed", 1, size});
    Case merging = dumping;  // a merged sketch may have a form or flags of its own
    dumping.add({"GET", "k"});
    merging.add_all({{Step{"PFADD", "m", "one"}, Step{"PFMERGE", "m", "k"}, Step{"GET", "m"}}});
    for (const Case* source : {&dumping, &merging}) {
      const auto replies = replies_to(*subject.target, *source, timeout);
      Case seed = *target.to_case(target.space->start);
      seed.steps[0][2] = replies ? replies->back().text : "";
      if (const std::string text = to_text(seed); replies && text.size() <= kLongestInput) {
        folder.add_input(target, text);
        ++seeds;
      }
    }
  }
  return seeds;
}

}  // namespace hllcheck::fuzz
