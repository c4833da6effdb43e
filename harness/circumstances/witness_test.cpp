// A Witness must confirm its circumstance after the set-up, and must not confirm it without.
#include <gtest/gtest.h>

#include "harness/circumstances/record.hpp"
#include "harness/system/parallel.hpp"
#include "harness/system/spawner.hpp"
#include "harness/target/open_target.hpp"
#include "hll/hll.hpp"

namespace hllcheck::harness {
namespace {

bool is_witnessed(const Target& target, const CircumstanceRecord& record) {
  Case source{{Step{"SET", "s", hll::serialize({})}}};
  for (int key = 0; key < 100; ++key) {
    source.add({"PFADD", "k" + std::to_string(key), "a"});
  }
  source.add_all({{Step{"PFCOUNT", "k0"}, Step{"PFMERGE", "s", "k0"}}});
  const Plan plan = make_plan(source);
  Stage stage(target, record.start);
  stage.set_up(record);
  stage.end_set_up();
  const Transcript transcript = stage.run(plan, plan.exchanges, false);
  EXPECT_FALSE(transcript.failure) << record.facts.name;
  return transcript.witnessed.has(circumstance_named(record.facts.name).value());
}

TEST(Witnesses, EachHoldsWithItsSetUpAndNotWithout) {
  if (environment("CI").empty() && !find_program("micromamba") && !find_program("mamba") &&
      !find_program("conda")) {
    GTEST_SKIP() << "needs micromamba, mamba or conda";
  }
  Progress progress(true);
  const auto targets = open_targets(std::vector<std::string>{"redis@8.8.0"}, progress);
  in_parallel(all_circumstances().size(), 2, [&](std::size_t at) {
    const CircumstanceRecord& record = record_of(all_circumstances()[at]);
    EXPECT_TRUE(is_witnessed(*targets[0], record)) << record.facts.name;
    EXPECT_FALSE(is_witnessed(*targets[0], {.facts = record.facts, .witness = record.witness}))
        << record.facts.name;
  });
}

}  // namespace
}  // namespace hllcheck::harness

int main(int argc, char** argv) {
  hllcheck::harness::become_spawner_if_asked(argc, argv);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
