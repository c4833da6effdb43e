#include "fuzz/mutate/mutator.hpp"

#include <gtest/gtest.h>

#include <set>

#include "fuzz/campaign/kit_files.hpp"
#include "fuzz/targets/fuzz_target.hpp"
#include "harness/case/case_reader.hpp"
#include "harness/judge/transcript.hpp"

namespace hllcheck {
namespace {

TEST(Mutator, EveryChildIsAdmittedEvenOfGarbage) {
  for (const FuzzTarget* target : fuzz_targets()) {
    std::string input = "\xff not a case";
    std::string other;
    for (std::uint64_t seed = 0; target->focus != nullptr && seed < 300; ++seed) {
      other = std::exchange(
          input, mutate(*target->focus, {input, seed % 5 == 0 ? other : "", 30000, seed}));
      ASSERT_LE(input.size(), 30000);
      ASSERT_TRUE(target->to_case(input)) << input;
    }
  }
}

TEST(Mutator, ReachesEachKindOfBodyAndKeepsCostlyOnesRare) {
  constexpr std::uint64_t kChildren = 30000;
  const Focus& focus = *fuzz_target_named("sparse").focus;
  std::map<hll::InputClass, std::uint64_t> seen;
  std::uint64_t cost = 0;
  for (std::uint64_t seed = 0; seed < kChildren; ++seed) {
    const Case child = focus.read(mutate(focus, {.input = focus.start, .seed = seed})).value();
    cost += cost_of(child);
    ++seen[hll::classify(child.steps[0][2].bytes())];
  }
  using Class = hll::InputClass;
  for (const hll::InputClass input : {Class::bad_header, Class::short_body, Class::long_body,
                                      Class::surplus_val, Class::wrapping_total}) {
    EXPECT_GT(seen[input], 0) << name(input);
  }
  EXPECT_GT(seen[Class::sparse], kChildren / 2);
  EXPECT_LT(cost / kChildren, focus.usual_cost);
}

TEST(Focus, AdmitsNoCommandThatCouldReachBeyondTheKeys) {
  const Focus& focus = *fuzz_target_named("commands").focus;
  EXPECT_TRUE(focus.read("CONFIG SET hll-sparse-max-bytes 10"));
  for (const char* line :
       {"CONFIG SET dir 10", "DEBUG SLEEP 9", "SETRANGE k 500000000 x", "SET k \"ab\"*99999999"}) {
    EXPECT_FALSE(focus.read(line)) << line;
  }
}

TEST(Corpus, EverySeedIsAnInputOfItsTarget) {
  std::set<std::string_view> seeded;
  for (const FuzzTarget* target : fuzz_targets()) {
    for (const KitFile& file : kit_files()) {
      if (file.path.starts_with("corpus/" + std::string(target->name) + "/")) {
        EXPECT_TRUE(target->read != nullptr ? target->read(file.content)
                                            : target->to_case(file.content).has_value())
            << file.path;
        seeded.insert(target->name);
      }
    }
  }
  EXPECT_EQ(seeded.size(), 8);
}

}  // namespace
}  // namespace hllcheck
