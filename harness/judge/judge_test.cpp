#include "harness/judge/judge.hpp"

#include <gmock/gmock.h>

#include "harness/case/case_file.hpp"
#include "hll/testing.hpp"

namespace hllcheck::harness {
namespace {

using hll::testing::sparse_value;
using testing::ElementsAre;
using testing::IsEmpty;

// A server that did just what the oracle predicted, until a test changes its replies.
struct Staged {
  explicit Staged(const std::string& text, std::string_view profile = "ertl-2025")
      : plan(make_plan(read_case(text, "test").content)),
        seen{
            std::make_shared<const CasePrediction>(plan, hll::Model(*hll::find_profile(profile)))} {
    for (std::size_t at = 0; at < seen.prediction->size(); ++at) {
      const hll::Prediction& prediction = (*seen.prediction)[at];
      seen.transcript.replies.push_back(prediction.reply.value_or(hll::Reply::status("anything")));
    }
  }
  hll::Reply& reply(std::size_t exchange) { return seen.transcript.replies.at(exchange); }
  [[nodiscard]] std::vector<std::string> ids() const {
    std::vector<std::string> all;
    for (const Difference& difference : judge(plan, seen).differences) {
      all.push_back(difference.signature.id());
    }
    return all;
  }

  Plan plan;
  Execution seen;
};

constexpr const char* kSetSparse = "SET k x'48594c4c010000000000000000000080'+";

TEST(Judge, AFaithfulServerHasNoDifferenceAndWasReallyCompared) {
  const Staged run("PFADD k a\nPFCOUNT k");
  const Judgement judgement = judge(run.plan, run.seen);
  EXPECT_THAT(judgement.differences, IsEmpty());
  EXPECT_EQ(judgement.counts_compared, 1);
  EXPECT_EQ(judgement.values_compared, 2);
}

TEST(Judge, ACountThatIsOffByOneDiffers) {
  Staged run("PFADD k number(1..20000)\nPFCOUNT k");
  ++run.reply(2).number;
  EXPECT_THAT(run.ids(), ElementsAre("estimate.pfcount.dense.value"));
}

TEST(Judge, OpcodesRegistersAndHeaderAreToldApart) {
  Staged run("PFADD k");
  run.reply(1).text = sparse_value("007ffe");
  EXPECT_THAT(run.ids(), ElementsAre("bytes.pfadd.missing-key.spelling"));
  run.reply(1).text = sparse_value("807ffe");
  EXPECT_THAT(run.ids(), ElementsAre("registers.pfadd.missing-key.value"));
  run.reply(1).text = sparse_value("7fff");
  run.reply(1).text[15] = 0;
  EXPECT_THAT(run.ids(), ElementsAre("bytes.pfadd.missing-key.stale-bit"));
}

TEST(Judge, WhatFollowsFromADifferenceIsNotReportedAgain) {
  Staged run("PFADD k a\nPFCOUNT k");
  run.reply(1).text = run.reply(3).text = sparse_value("7fff");
  run.reply(2).number = 0;
  EXPECT_THAT(run.ids(), ElementsAre("registers.pfadd.missing-key.value"));
}

TEST(Judge, WhereNothingIsDefinedOnlySurvivalIsJudged) {
  Staged run(kSetSparse + std::string("x'7fff'*140000+x'80'\nPFMERGE d k\nPFADD other a"),
             "ertl-2019");
  EXPECT_THAT(run.ids(), IsEmpty());
  run.seen.transcript.failure = Failure{Failure::Type::crash, "crashes", 4};
  EXPECT_THAT(run.ids(), ElementsAre("crash.pfmerge.wrapping-total"));
}

TEST(Judge, TwoProfilesDifferWhereOneRefuses) {
  const std::string text = kSetSparse + std::string("x'7fff80'\nPFCOUNT k missing");
  const Staged before(text, "ertl-2019");
  const Judgement judgement = compare(before.plan, before.seen, Staged(text).seen);
  ASSERT_EQ(judgement.differences.size(), 1);
  EXPECT_EQ(judgement.differences[0].signature.id(), "reply.pfcount-union.surplus-val.acceptance");
}

}  // namespace
}  // namespace hllcheck::harness
