#include "fuzz/mutate/mutator.hpp"

#include <gmock/gmock.h>

#include <set>

#include "fuzz/mutate/edits.hpp"
#include "fuzz/targets/fuzz_target.hpp"
#include "harness/case/case_file.hpp"
#include "harness/case/indirect.hpp"
#include "harness/compile/kit.hpp"
#include "harness/generate/values.hpp"
#include "harness/judge/transcript.hpp"

namespace hllcheck::fuzz {
namespace {

std::vector<hll::Command> commands_of(const Case& whole) {
  std::vector<hll::Command> commands;
  std::transform(whole.steps.begin(), whole.steps.end(), std::back_inserter(commands), expand);
  return commands;
}

TEST(Mutator, EveryChildIsAdmittedEvenOfGarbage) {
  for (const FuzzTarget* target : fuzz_targets()) {
    std::string input = "\xff not a case";
    std::string other;
    for (std::uint64_t seed = 0; target->space != nullptr && seed < 300; ++seed) {
      other = std::exchange(
          input, mutate(*target->space, {input, seed % 5 == 0 ? other : "", 30000, seed}));
      ASSERT_LE(input.size(), 30000);
      // With a comment, it is read as text and not remembered.
      const std::shared_ptr<const Case> reread = target->to_case(input + "#");
      ASSERT_TRUE(reread) << input;
      ASSERT_EQ(commands_of(*reread), commands_of(*target->to_case(input))) << input;
    }
  }
}

TEST(Mutator, ReachesEachKindOfBodyAndKeepsCostlyOnesRare) {
  constexpr std::uint64_t kChildren = 30000;
  const SearchSpace& space = *fuzz_target_named("sparse").space;
  std::map<hll::InputClass, std::uint64_t> seen;
  std::uint64_t cost = 0;
  for (std::uint64_t seed = 0; seed < kChildren; ++seed) {
    const Case child =
        direct_form(*space.read(mutate(space, {.input = space.start, .seed = seed})));
    cost += cost_of(child);
    ++seen[hll::classify(child.steps[0][2].bytes())];
  }
  using Class = hll::InputClass;
  for (const hll::InputClass input : {Class::bad_header, Class::short_body, Class::long_body,
                                      Class::surplus_val, Class::wrapping_total}) {
    EXPECT_GT(seen[input], 0) << name(input);
  }
  EXPECT_GT(seen[Class::sparse], kChildren / 2);
  EXPECT_LT(cost / kChildren, space.usual_cost);
}

TEST(SearchSpace, AdmitsNoCommandThatCouldReachBeyondTheKeys) {
  const SearchSpace& space = *fuzz_target_named("commands").space;
  EXPECT_TRUE(space.read("CONFIG SET hll-sparse-max-bytes 10"));
  for (const char* line : {"CONFIG SET dir 10", "DEBUG SLEEP 9", "SETRANGE k 500000000 x",
                           "SET k \"ab\"*99999999", "MULTI", "EVAL \"return 1\" 0 PFADD k",
                           "EVAL \"return redis.pcall(unpack(ARGV))\" 0 FLUSHALL", "EXPIRE k 1"}) {
    EXPECT_FALSE(space.read(line)) << line;
  }
}

// The oracle must say the same of a case, whichever way its commands come in.
TEST(WaysIn, ChangeNoPrediction) {
  const SearchSpace& space = *fuzz_target_named("merge").space;
  const auto last_values = [](Case whole) {
    whole.add({"GET", "a"});
    const Plan plan = make_plan(whole);
    const CasePrediction prediction(plan, hll::Model());
    return prediction[prediction.size() - 1].reply;
  };
  std::set<std::string> commands;
  std::string input(space.start);
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    input = mutate(space, {.input = input, .seed = seed});
    const Case plain = direct_form(*space.read(input));
    Random random(seed);
    const Case indirect = with_indirect_steps(plain, random);
    ASSERT_EQ(last_values(indirect), last_values(plain)) << to_text(indirect);
    ASSERT_EQ(last_values(direct_form(indirect)), last_values(plain));
    ASSERT_FALSE(has_indirect_steps(direct_form(indirect)));
    for (const Step& step : indirect.steps) {
      commands.insert(step[0].bytes());
    }
  }
  EXPECT_THAT(commands, testing::IsSupersetOf({"RESTORE", "EVAL", "MULTI", "APPEND", "SETRANGE"}));
}

TEST(LibraryForm, AddsTheRegistersThatCannotBeLoaded) {
  Random random(1);
  const hll::Registers registers = random_registers(random);
  const Case fitted = library_form(
      {{Step{"SET", "a", dense_value(registers)}, Step{"PFMERGE", "d", "a"}, Step{"DEL", "a"}}},
      {});
  ASSERT_EQ(fitted.steps.size(), 1);
  hll::Model model;
  model.run(expand(fitted.steps[0]));
  EXPECT_EQ(hll::parse(model.stored("a").value())->registers, registers);
}

TEST(Corpus, EverySeedIsAnInputOfItsTarget) {
  std::set<std::string_view> seeded;
  for (const FuzzTarget* target : fuzz_targets()) {
    for (const KitFile& file : kit_files()) {
      if (file.path.starts_with("corpus/" + std::string(target->name) + "/")) {
        EXPECT_TRUE(target->read != nullptr ? target->read(file.content)
                                            : target->to_case(file.content) != nullptr)
            << file.path;
        seeded.insert(target->name);
      }
    }
  }
  EXPECT_EQ(seeded.size(), 8);
}

}  // namespace
}  // namespace hllcheck::fuzz
