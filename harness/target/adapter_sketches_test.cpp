#include "harness/target/adapter_sketches.hpp"

#include <gmock/gmock.h>

#include "harness/case/case_file.hpp"
#include "harness/target/sketch_facts.hpp"

namespace hllcheck::harness {
namespace {

// Gives the same reply to every request, and keeps the requests.
class FixedReplyAdapter final : public AdapterLine {
 public:
  explicit FixedReplyAdapter(std::string reply) : reply_(std::move(reply)) {}

  std::vector<std::string> requests;
  AdapterSketches sketches{*this, true};

 private:
  std::string exchange_line(std::string_view request, Duration /*timeout*/) override {
    requests.emplace_back(trimmed(request));
    return reply_;
  }
  std::string end() override { return ""; }

  std::string reply_;
};

TEST(AdapterProtocol, ElementsAreSentInHexAndAThousandAtATime) {
  FixedReplyAdapter adapter(R"({"changed":true})");
  EXPECT_TRUE(adapter.sketches.add(7, std::vector<std::string>(1002, "a")).value);
  ASSERT_EQ(adapter.requests.size(), 2U);
  EXPECT_EQ(adapter.requests[1], R"({"op":"add","id":7,"elements":["61","61"]})");
}

TEST(AdapterProtocol, APrecisionAndHashesAreSentAsTheGuideShows) {
  FixedReplyAdapter adapter(R"({"changed":true})");
  adapter.sketches.add_hashes(adapter.sketches.create(12).value, std::vector<std::uint64_t>{255});
  EXPECT_THAT(adapter.requests,
              testing::ElementsAre(R"({"op":"new","id":1,"precision":12})",
                                   R"({"op":"add_hash","id":1,"hashes":["00000000000000ff"]})"));
}

TEST(AdapterProtocol, AnErrorIsARefusalAndEndsTheAdding) {
  FixedReplyAdapter adapter(R"({"error":"full"})");
  EXPECT_EQ(adapter.sketches.add(1, std::vector<std::string>(1002, "a")).refusal, "full");
  EXPECT_EQ(adapter.requests.size(), 1U);
}

TEST(AdapterProtocol, AUnionOfOneSketchGetsAnEmptySecondOne) {
  FixedReplyAdapter adapter(R"({"count":3})");
  EXPECT_EQ(adapter.sketches.count_union(std::vector<Sketches::Id>{7}).value, 3);
  EXPECT_THAT(adapter.requests, testing::ElementsAre(R"({"op":"new","id":1})",
                                                     R"({"op":"count_union","ids":[7,1]})"));
}

TEST(AdapterProtocol, ACountMayBeAFloatAndNullIsARefusal) {
  EXPECT_EQ(FixedReplyAdapter(R"({"count":2.6})").sketches.count(1).value, 3);
  EXPECT_GT(FixedReplyAdapter(R"({"count":1e300})").sketches.count(1).value, 1LL << 62);
  EXPECT_TRUE(FixedReplyAdapter(R"({"count":null})").sketches.count(1).refusal);
}

TEST(AdapterProtocol, AReplyWithoutItsFieldOrWithDeepNestingBreaksIt) {
  const std::string deep =
      R"({"count":1,"x":)" + std::string(2000, '[') + std::string(2000, ']') + "}";
  for (const std::string& reply : std::vector<std::string>{"{}", "[1]", "usage: adapter", deep}) {
    EXPECT_THROW(FixedReplyAdapter(reply).sketches.count(1), AdapterFailed) << reply.substr(0, 20);
  }
  EXPECT_THROW(FixedReplyAdapter("{}").sketches.add(1, {}), AdapterFailed);
  EXPECT_THROW(FixedReplyAdapter(R"({"bytes":"abc"})").sketches.dump(1), AdapterFailed);
}

TEST(AdapterHello, ItsWordsBecomeClaimsAndAnUnknownOneIsNamed) {
  const Hello hello = read_hello({{"name", "a\nb"}, {"supports", {"add", "dump", "load"}}}, "t");
  EXPECT_EQ(hello.name, "a b");
  EXPECT_TRUE(hello.claims.features().has(Feature::copy));
  EXPECT_FALSE(hello.claims.merges);
  EXPECT_THAT(
      [] {
        read_hello({{"supports", nlohmann::json::array({"marge"})}}, "t");
      },
      testing::ThrowsMessage<CheckError>(
          testing::HasSubstr(R"(feature "marge". The valid features are changed, merge, )")));
  EXPECT_THROW(read_hello({{"supports", "merge"}}, "t"), CheckError);
}

TEST(AdapterHello, ItsPrecisionsAndItsHashWidthAreCheckedAndKept) {
  const auto with = [](const std::string& field) {
    return read_hello(nlohmann::json::parse(R"({"supports":[],)" + field + "}"), "t");
  };
  const Hello hello = with(R"("precisions":[4,18],"hash_bits":32)");
  EXPECT_TRUE(hello.claims.takes_precisions);
  EXPECT_EQ(hello.ranges.precisions, std::pair(4U, 18U));
  EXPECT_EQ(hello.ranges.hash_bits, 32U);
  for (const char* field :
       {R"("precisions":[18,4])", R"("precisions":[4,12,18])", R"("precisions":["4","18"])",
        R"("precisions":14)", R"("hash_bits":128)", R"("hash_bits":"32")", R"("hash_bits":-1)"}) {
    EXPECT_THROW(with(field), CheckError) << field;
  }
}

TEST(AdapterHello, APlanIsSkippedForTheFirstThingThatTheLibraryLacks) {
  const auto reason = [](const SketchClaims& claims, const char* steps) {
    const Plan plan = make_plan(parse_steps(steps), false);
    return reason_to_skip_on_library({"", claims, {{{8, 12}}}}, plan).value_or(SkipReason{}).reason;
  };
  EXPECT_EQ(reason({}, "PFADD k x'ff'; PFCOUNT k"), "");
  EXPECT_EQ(reason({}, "PFCOUNT a b; GET a"), "the target does not support merging");
  EXPECT_EQ(reason({.merges = true}, "PFCOUNT a b; GET a"),
            "the target does not support reading a HyperLogLog as bytes");
  EXPECT_THAT(reason({.takes_precisions = true}, "NEWSKETCH k 13"), testing::HasSubstr("\"13\""));
  EXPECT_THAT(reason({.takes_hashes = true}, "ADDHASH k 1234"), testing::HasSubstr("eight bytes"));
  EXPECT_EQ(reason({.takes_only_text = true}, "PFADD k x'ff'"),
            "the target does not support elements that are not text");
}

}  // namespace
}  // namespace hllcheck::harness
