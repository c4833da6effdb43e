#include <gtest/gtest.h>

#include "hll/testing.hpp"

namespace hll::testing {
namespace {

const Reply kCorrupt = Reply::error(kCorruptError);

Model holding(const std::string& value, std::string_view profile = "ertl-2025") {
  Model model(*find_profile(profile));
  model.run({"SET", "k", value});
  return model;
}

bool is_dense(const Model& model, const std::string& key = "k") {
  return model.stored(key).value().size() == kDenseSize;
}

TEST(Pfadd, WritesTheBytesThatRedisWrites) {
  Model model;
  EXPECT_EQ(model.run({"PFADD", "k", "a", "b", "c"}).reply, Reply::integer(1));
  EXPECT_EQ(model.stored("k"), sparse_value("60f38050b1844bfb80425a"));
  EXPECT_EQ(model.run({"pfadd", "k", "a"}).reply, Reply::integer(0));
}

TEST(Pfadd, WithoutElementsCreatesTheKeyOnce) {
  Model model;
  EXPECT_EQ(model.run({"PFADD", "k"}).reply, Reply::integer(1));
  EXPECT_EQ(model.run({"PFADD", "k"}).reply, Reply::integer(0));
}

TEST(Pfadd, TurnsDenseAtTheLimit) {
  for (const auto& [limit, last] : {std::pair{0U, 0}, {16, 0}, {18, 0}, {100, 28}, {3000, 1683}}) {
    Model model(newest_profile(), limit);
    for (int i = 0; i <= last; ++i) {
      const Prediction prediction = model.run({"PFADD", "k", "e" + std::to_string(i)});
      ASSERT_EQ(is_dense(model), i == last) << "limit " << limit << ", element " << i;
      ASSERT_EQ(prediction.input == InputClass::promotion, i == last);
    }
  }
}

TEST(Pfadd, StaysSparseOverTheLimitIfItDoesNotGrow) {
  Model model = holding(sparse_value("007ffe"));
  model.run({"CONFIG", "SET", "hll-sparse-max-bytes", "0"});
  model.run({"PFADD", "k", element_for({0, 3})});
  EXPECT_EQ(model.stored("k"), sparse_value("887ffe"));
}

TEST(Pfadd, TidiesUpFiveStepsAndNoMore) {
  Model model =
      holding(sparse_value("00"
                           "8080808080808080"
                           "7ff6"));
  model.run({"PFADD", "k", element_for({0, 1})});
  EXPECT_EQ(model.stored("k"), sparse_value("83"
                                            "81"
                                            "808080"
                                            "7ff6"));
}

TEST(Pfadd, KeepsWhatItAddedBeforeAFailingElement) {
  Model model = holding(sparse_value("72c7"));
  EXPECT_EQ(model.run({"PFADD", "k", "a", "e1"}).reply, kCorrupt);
  EXPECT_EQ(model.run({"PFDEBUG", "decode", "k"}).reply, Reply::bulk("Z:12711 v:2,1 Z:288"));
}

TEST(Pfadd, EditOfACutOpcodeIsNotDefined) {
  Model model = holding(sparse_value("7ffe40"));
  EXPECT_EQ(model.run({"PFCOUNT", "k"}).reply, Reply::integer(0));
  EXPECT_EQ(model.run({"PFADD", "k", element_for({16383, 1})}).reply, std::nullopt);
  EXPECT_EQ(model.run({"GET", "k"}).reply, std::nullopt);
  EXPECT_EQ(model.run({"PFADD", "other"}).reply, Reply::integer(1));
}

TEST(Pfcount, TrustsAFreshCacheAndKeepsItsBitsWhenStale) {
  Model model =
      holding(unhex("48594c4c01000000"
                    "2a00000000000000"
                    "7fff"));
  EXPECT_EQ(model.run({"PFCOUNT", "k"}).reply, Reply::integer(42));
  EXPECT_EQ(model.run({"PFCOUNT", "k", "k"}).reply, Reply::integer(0));
  model.run({"PFADD", "k", "a"});
  EXPECT_EQ(model.stored("k")->substr(8, 8), unhex("2a00000000000080"));
  EXPECT_EQ(model.run({"PFCOUNT", "k"}).reply, Reply::integer(1));
  EXPECT_EQ(model.stored("k")->substr(8, 8), unhex("0100000000000000"));
}

TEST(Pfcount, AtSaturationIsNotDefined) {
  const Prediction prediction = holding(dense_value(all_at(50))).run({"PFCOUNT", "k"});
  EXPECT_EQ(prediction.reply, std::nullopt);
  EXPECT_EQ(prediction.input, InputClass::saturated);
  EXPECT_FALSE(prediction.unsafe);
}

TEST(Pfmerge, UnitesWithDestAndKeepsItsExpiry) {
  Model model;
  model.run({"PFADD", "k", "1", "2", "3"});
  model.run({"PFADD", "b", "3", "4", "5"});
  model.run({"EXPIRE", "k", "1000"});
  EXPECT_EQ(model.run({"PFMERGE", "k", "b", "missing"}).reply, Reply::ok());
  EXPECT_EQ(model.run({"PFCOUNT", "k"}).reply, Reply::integer(5));
  EXPECT_EQ(model.run({"PERSIST", "k"}).reply, Reply::integer(1));
  EXPECT_FALSE(is_dense(model));
}

TEST(Pfmerge, IsDenseIfAnyInputIsOrTheBuildIsOld) {
  Model model = holding(dense_value({}));
  model.run({"PFMERGE", "d", "k"});
  EXPECT_TRUE(is_dense(model, "d"));
  Model old = holding(sparse_value("7fff"), "classic");
  old.run({"PFMERGE", "k"});
  EXPECT_TRUE(is_dense(old));
}

TEST(Pfmerge, RepliesWithTheFirstErrorAndChangesNothing) {
  Model model = holding(sparse_value("00"));
  model.run({"LPUSH", "list", "x"});
  model.run({"SET", "text", "HYLL"});
  EXPECT_EQ(model.run({"PFMERGE", "d", "k", "list"}).reply, kCorrupt);
  EXPECT_EQ(model.run({"PFMERGE", "d", "list", "k"}).reply, Reply::error(kWrongTypeError));
  EXPECT_EQ(model.run({"PFMERGE", "d", "text", "k"}).reply, Reply::error(kNotHllError));
  EXPECT_EQ(model.run({"EXISTS", "d"}).reply, Reply::integer(0));
}

TEST(Pfdebug, ShowsAndConverts) {
  Model model = holding(sparse_value("71a6844e57"));
  EXPECT_EQ(model.run({"PFDEBUG", "DECODE", "k"}).reply, Reply::bulk("Z:12711 v:2,1 Z:3672"));
  EXPECT_EQ(model.run({"PFDEBUG", "Encoding", "k"}).reply, Reply::status("sparse"));
  EXPECT_EQ(model.run({"PFDEBUG", "GETREG", "k"}).reply->elements.at(12711), Reply::integer(2));
  EXPECT_EQ(model.run({"PFDEBUG", "TODENSE", "k"}).reply, Reply::integer(0));
  EXPECT_EQ(model.run({"PFDEBUG", "DECODE", "k"}).reply, Reply::error(kNotSparseError));
  EXPECT_EQ(model.run({"PFDEBUG", "nonsense", "missing"}).reply, Reply::error(kNoSuchKeyError));
}

TEST(Walks, DifferOnASurplusVal) {
  const std::string value = sparse_value("7fff80");
  const Command copy_walk{"PFCOUNT", "k", "missing"};
  EXPECT_TRUE(holding(value, "ertl").run(copy_walk).unsafe);
  EXPECT_EQ(holding(value, "ertl-2019").run(copy_walk).reply, Reply::integer(0));
  EXPECT_EQ(holding(value, "ertl-2025").run(copy_walk).reply, kCorrupt);
  for (const Profile& profile : profiles()) {
    EXPECT_EQ(holding(value, profile.name).run({"PFCOUNT", "k"}).reply, kCorrupt);
  }
}

TEST(Walks, AWrappingTotalLeavesNothingDefinedWithoutThe2025Fix) {
  const std::string value = sparse_value("") + repeated(unhex("7fff"), 131072);
  EXPECT_EQ(holding(value).run({"PFMERGE", "d", "k"}).reply, kCorrupt);
  Model unfixed = holding(value, "ertl-2019");
  EXPECT_TRUE(unfixed.run({"PFMERGE", "d", "k"}).unsafe);
  EXPECT_EQ(unfixed.run({"PFADD", "other"}).reply, std::nullopt);
}

TEST(Walks, MergeSkipsRaisesThatCannotTurnAJoinedDestDense) {
  Model model = holding(sparse_value("7ffc000000"
                                     "80"),
                        "ertl-2019");
  model.run({"PFADD", "s", element_for({16383, 1})});
  EXPECT_EQ(model.run({"PFMERGE", "k", "s"}).reply, Reply::ok());
  EXPECT_EQ(model.stored("k"), sparse_value("7ffc0000"
                                            "81"));
  EXPECT_EQ(model.run({"PFCOUNT", "k", "missing"}).reply, kCorrupt);
}

TEST(Model, FollowsEveryWayIn) {
  Model model = holding(sparse_value("7f"));
  model.run({"APPEND", "k", "\xfe\x80"});
  model.run({"SETRANGE", "k", "18", "\x84"});
  model.run({"COPY", "k", "c"});
  model.run({"RENAME", "c", "r"});
  EXPECT_EQ(model.run({"GET", "r"}).reply, Reply::bulk(sparse_value("7ffe84")));
  EXPECT_EQ(model.run({"PFCOUNT", "r"}).reply, Reply::integer(1));
  EXPECT_EQ(model.run({"DEL", "k", "c", "r"}).reply, Reply::integer(2));
}

TEST(Model, StopsPredictingAfterACommandThatItDoesNotKnow) {
  Model model;
  model.run({"SELECT", "3"});
  EXPECT_EQ(model.run({"PFCOUNT", "k"}).reply, std::nullopt);
}

}  // namespace
}  // namespace hll::testing
