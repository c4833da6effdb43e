#include <gtest/gtest.h>

#include "conformance/audit/workload/reproducers.hpp"

namespace hllcheck::conformance {
namespace {

TEST(Anonymization, NoWordSurvivesEvenIfItStartsLikeAValue) {
  const Reproducer shown = anonymized({{"PFADD", "HYLLalice", "HYLLalice", "alice", "alice"},
                                       {"SET", "alice", "HYLLalice"},
                                       {"MSET", "alice",
                                        "HYLL\x01"
                                        "alice"}},
                                      {})
                               .value();
  ASSERT_EQ(shown.size(), 3U);
  EXPECT_EQ(shown[0][3], shown[0][4]);
  for (const hll::Command& command : shown) {
    for (const std::string& word : command) {
      EXPECT_EQ(word.find("lice"), std::string::npos) << word;
    }
  }
}

TEST(Anonymization, ACaseWithAScriptIsNeverShown) {
  for (const char* name : {"EVAL", "EVAL_RO", "EVALSHA", "FCALL", "FUNCTION"}) {
    EXPECT_FALSE(anonymized({{"PFADD", "k", "a"}, {name, "x", "0"}}, {})) << name;
  }
}

TEST(Scripts, ThoseThatDifferOnlyInWhatWasPastedAreOneFamily) {
  const auto family = [](const char* body) {
    return Scripts().shape_of({"EVAL", body, "0"}).family;
  };
  const std::string adding = family("return redis.call('pfadd', 'k', 'alice')");
  EXPECT_EQ(adding, family("return redis.call('pfadd', 'k2', [[b.o-b]])"));
  EXPECT_NE(adding, family("return redis.call('pfmerge', 'k', 'alice')"));
}

}  // namespace
}  // namespace hllcheck::conformance
