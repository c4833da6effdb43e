#include <gmock/gmock.h>

#include <algorithm>

#include "harness/case/case_file.hpp"
#include "harness/generate/law_steps.hpp"
#include "harness/judge/judge.hpp"

namespace hllcheck::harness {
namespace {

// The laws that a case breaks if its adds and counts get these numbers, in order.
std::vector<std::string> laws_broken(std::string text, std::vector<std::int64_t> numbers,
                                     const LawTerms& terms = {}) {
  std::replace(text.begin(), text.end(), ';', '\n');
  const Plan plan = make_plan(read_case(text, "test").content, false);
  Execution observed{std::make_shared<const CasePrediction>(plan, terms)};
  auto next = numbers.begin();
  for (const Exchange& exchange : plan.exchanges) {
    const std::string& word = exchange.command[0];
    observed.transcript.replies.push_back(word == "PFMERGE" || word == "SET" || word == kNewSketch
                                              ? hll::Reply::ok()
                                              : hll::Reply::integer(word == "COPY" ? 1 : *next++));
  }
  std::vector<std::string> ids;
  for (const Difference& difference : judge(plan, observed).differences) {
    ids.push_back(difference.signature.field);
  }
  return ids;
}

using Broken = std::vector<std::string>;

TEST(LawJudge, NamesTheLawThatTwoCountsBreak) {
  const std::string a = "PFADD a number(1..5000);";
  const std::string both = a + "PFADD b number(4001..9000);";
  EXPECT_EQ(laws_broken(a + "PFCOUNT a;" + a + "PFCOUNT a", {1, 5000, 0, 5001}),
            Broken{"add-again"});
  EXPECT_EQ(laws_broken(a + a, {1, 1}), Broken{"changed"});
  EXPECT_EQ(laws_broken(a + "PFCOUNT a;PFADD b number(5000..1);PFCOUNT b", {1, 5000, 1, 5001}),
            Broken{"order"});
  EXPECT_EQ(laws_broken(both + "PFMERGE b a;PFADD b number(1..5)", {1, 1, 1}),
            Broken{"merge-keeps-all"});
  EXPECT_EQ(laws_broken(both + "PFCOUNT a;PFMERGE b a;PFCOUNT a", {1, 1, 5000, 9000}),
            Broken{"sources-alone"});
  EXPECT_EQ(laws_broken(both + "PFCOUNT a b;PFMERGE b a;PFCOUNT b", {1, 1, 9000, 9001}),
            Broken{"union-count"});
  EXPECT_EQ(laws_broken(a + "PFCOUNT a;COPY a c REPLACE;PFCOUNT c", {1, 5000, 4999}),
            Broken{"load-keeps-count"});
  EXPECT_EQ(laws_broken("PFCOUNT a;PFADD b x;PFCOUNT b;" + a + "PFCOUNT a", {1, 1, 0, 1, 4000}),
            (Broken{"empty", "one-element", "near"}));
}

TEST(LawJudge, ARunningEstimatorIsHeldOnlyToTheLawsThatRemain) {
  const LawTerms history{.has_history = true};
  const std::string two_orders =
      "PFADD a number(1..5000);PFCOUNT a;PFADD b number(5000..1);PFCOUNT b";
  EXPECT_EQ(laws_broken(two_orders, {1, 5000, 1, 5020}, history), Broken{});
  EXPECT_EQ(laws_broken(two_orders + ";PFADD b 7;PFCOUNT b", {1, 5000, 1, 5020, 0, 5021}, history),
            Broken{"add-again"});
}

TEST(LawJudge, AnExactFormMayGiveWayToRegistersButNothingMayComeBack) {
  const LawTerms exact{.exact_up_to = 2048};
  const std::string again = "PFADD a number(1..500);PFCOUNT a;PFADD a 1;PFCOUNT a";
  EXPECT_EQ(laws_broken(again, {1, 500, 0, 497}, exact), Broken{});
  EXPECT_EQ(laws_broken(again, {1, 499, 0, 500}, exact), Broken{"add-again"});
  EXPECT_EQ(laws_broken(again, {1, 500, 0, 530}, exact), Broken{"add-again"});
}

TEST(LawJudge, ASourceMayNotLeaveItsExactFormUnlessItsOwnCountMadeIt) {
  const LawTerms exact{.exact_up_to = 2048};
  const std::string counted = "PFADD a number(1..500);PFCOUNT a;";
  const std::string merged = "PFMERGE b a;PFCOUNT a";
  EXPECT_EQ(laws_broken(counted + "PFCOUNT a;" + merged, {1, 500, 500, 497}, exact),
            Broken{"sources-alone"});
  EXPECT_EQ(laws_broken(counted + merged, {1, 500, 497}, exact), Broken{});
}

TEST(LawTerms, AStoredSketchMayLeaveItsListOnlyNearTheSizeAtWhichListsEnd) {
  const LawTerms exact{.exact_up_to = 2048};
  EXPECT_TRUE(exact.allows_leaving_list(2000, 1985));
  EXPECT_FALSE(exact.allows_leaving_list(2000, 2100));
  EXPECT_FALSE(exact.allows_leaving_list(100, 101));
  EXPECT_FALSE(exact.allows_leaving_list(100'000, 100'001));
  EXPECT_FALSE(LawTerms{}.allows_leaving_list(200, 201));
}

TEST(LawJudge, AMergeOfTwoPrecisionsIsJudgedAtTheLowerOne) {
  const std::string merged =
      "NEWSKETCH a 16;PFADD a number(1..500);NEWSKETCH b 8;PFADD b number(1..9000);PFMERGE a b;"
      "PFCOUNT a";
  EXPECT_EQ(laws_broken(merged, {1, 1, 10'000}), Broken{});
  EXPECT_EQ(laws_broken(merged, {1, 1, 4500}), Broken{"mixed-precisions.near"});
  EXPECT_EQ(laws_broken("NEWSKETCH a 16;PFADD a number(1..9000);PFCOUNT a", {1, 10'000}),
            Broken{"each-precision.near"});
}

TEST(LawJudge, RawHashesAreHeldToTheLawsButNotToTheirNumber) {
  const std::string add = "ADDHASH a x'00000000000000010000000000000002';PFCOUNT a;";
  EXPECT_EQ(laws_broken(add + add, {1, 1, 0, 1}, {.exact_up_to = 2048}), Broken{});
  EXPECT_EQ(laws_broken(add + add, {1, 1, 0, 2}, {.exact_up_to = 2048}),
            Broken{"high-ranks.add-again"});
}

TEST(LawJudge, AlteredBytesAndWhatTheyReachNeedOnlyBeSurvived) {
  EXPECT_EQ(laws_broken("SET a junk;PFADD b x;PFMERGE b a;PFCOUNT b;PFCOUNT b", {1, 0, 77}),
            Broken{});
}

// The oracle is a correct HyperLogLog, and one with Redis's hash, at which some elements are aimed.
TEST(LawJudge, TheOracleBreaksNoLawAndEachIsPutToTheTest) {
  std::array<std::size_t, kLawCount> law_tests{};
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    Random random(seed);
    Case story;
    while (story.steps.size() < 8) {
      story.add(random_law_step(random, seed % 10 == 0 ? 3000 : 30));
    }
    const Plan plan = make_plan(with_law_checks(story), false);
    hll::Model model;
    Execution observed;
    for (const Exchange& exchange : plan.exchanges) {
      observed.transcript.replies.push_back(model.run(exchange.command).reply.value());
    }
    const Judgement judgement = judge_by_laws(plan, observed, {});
    ASSERT_THAT(judgement.differences, testing::IsEmpty()) << "seed " << seed;
    std::transform(law_tests.begin(), law_tests.end(), judgement.law_tests.begin(),
                   law_tests.begin(), std::plus());
  }
  for (const Law law :
       {Law::add_again, Law::order, Law::merge_keeps_all, Law::merge_equals_adding, Law::idempotent,
        Law::sources_alone, Law::union_count, Law::load_keeps_all}) {
    EXPECT_GT(law_tests.at(static_cast<std::size_t>(law)), 0U) << facts_of(law).name;
  }
}

}  // namespace
}  // namespace hllcheck::harness
