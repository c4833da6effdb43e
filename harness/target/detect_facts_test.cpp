#include "harness/target/detect_facts.hpp"

#include <gtest/gtest.h>

#include "harness/target/fake_target.hpp"

namespace hllcheck::harness::detect_facts_test {
namespace {

struct Detected {
  TargetFacts facts;
  std::vector<SetUpRun> runs;
};

Detected detected_on(const Misbehaviour& misbehaviour) {
  FakeTarget target("fake", misbehaviour);
  std::vector<SetUpRun> runs;
  detect_facts(target, target.own_facts(), runs);
  return {target.facts(), runs};
}

Misbehaviour replying(const char* name, const hll::Reply& instead) {
  return [=](const hll::Command& command, hll::Model& /*model*/, hll::Reply& reply) {
    reply = command[0] == name ? instead : reply;
    return std::optional<Failure>();
  };
}

Misbehaviour failing_at(const char* name, const Failure& failure) {
  return [=](const hll::Command& command, hll::Model& /*model*/, hll::Reply& /*reply*/) {
    return command[0] == name ? std::optional(failure) : std::nullopt;
  };
}

TEST(DetectFacts, AFeatureIsAbsentOnlyIfTheServerSaysSo) {
  EXPECT_FALSE(detected_on(replying("COPY", hll::Reply::error("ERR unknown command 'COPY'")))
                   .facts.features.has(Feature::copy));
  const Detected crashing = detected_on(failing_at("COPY", crash_of("SIGSEGV")));
  EXPECT_TRUE(crashing.facts.features.has(Feature::copy));
  EXPECT_EQ(crashing.runs.front().transcript.failure.value().signal, "SIGSEGV");
}

TEST(DetectFacts, HangingUpAtAnOptionalCommandIsAWayToRefuseIt) {
  const TargetFacts facts = detected_on(failing_at("ECHO", {Failure::Type::disconnect})).facts;
  EXPECT_TRUE(facts.hangs_up_instead_of_errors);
  EXPECT_FALSE(facts.echoes);
  EXPECT_FALSE(facts.hangs_up_after_errors);
}

TEST(DetectFacts, NoticesAServerThatHangsUpAfterAnError) {
  bool was_error = false;
  const auto hang_up_after_errors = [&](const hll::Command& command, hll::Model& /*model*/,
                                        hll::Reply& /*reply*/) {
    return std::exchange(was_error, command == hll::Command{"GET"})
               ? std::optional(Failure{Failure::Type::disconnect})
               : std::nullopt;
  };
  EXPECT_TRUE(detected_on(hang_up_after_errors).facts.hangs_up_after_errors);
}

TEST(DetectFacts, AServerWithItsOwnFormatMayStillLoadValues) {
  const Features features = detected_on(replying("GET", hll::Reply::bulk("other"))).facts.features;
  EXPECT_FALSE(features.has(Feature::dump));
  EXPECT_TRUE(features.has(Feature::load));
}

TEST(DetectFacts, FindsAHiddenSparseLimitByExperiment) {
  for (const std::uint64_t limit : {200U, 3000U, 5000U}) {
    const auto with_limit = [limit](const hll::Command& /*command*/, hll::Model& model,
                                    hll::Reply& /*reply*/) {
      model.run(expand(set_sparse_limit(limit)));
      return std::optional<Failure>();
    };
    const TargetFacts facts = detected_on(with_limit).facts;
    EXPECT_EQ(facts.sparse_limit, limit);
    EXPECT_FALSE(facts.features.has(Feature::sparse_limit));
  }
}

}  // namespace
}  // namespace hllcheck::harness::detect_facts_test
