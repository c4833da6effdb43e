#include "conformance/data/value/diagnosis.hpp"

#include <gmock/gmock.h>

#include "conformance/data/backup/testing.hpp"
#include "conformance/data/value/text_forms.hpp"
#include "harness/base/text.hpp"
#include "harness/system/user_files.hpp"
#include "hll/estimate.hpp"
#include "hll/testing.hpp"

namespace hllcheck::conformance::testing {
namespace {

std::vector<Defect> defects_in(const std::string& bytes) {
  return mapped(diagnose(value_of(bytes)).problems, &Problem::defect);
}

std::string with_cached_count(std::string bytes, std::int64_t count) {
  return bytes.replace(8, 8, little_endian_bytes(static_cast<std::uint64_t>(count)));
}

TEST(Diagnosis, AValidValueHasTheOraclesCountInEitherEncoding) {
  for (const hll::Encoding encoding : {hll::Encoding::sparse, hll::Encoding::dense}) {
    const std::string bytes = value_with(900, encoding);
    const Diagnosis diagnosis = diagnose(value_of(bytes));
    EXPECT_TRUE(diagnosis.problems.empty());
    EXPECT_EQ(diagnosis.encoding, encoding);
    EXPECT_EQ(diagnosis.count, hll::estimate(hll::parse(bytes)->registers));
  }
}

TEST(Diagnosis, ATruncatedValueIsDamagedAndCannotBeRepaired) {
  const std::string bytes = value_with(10).substr(0, 20);
  EXPECT_EQ(defects_in(bytes), std::vector{Defect::damaged});
  EXPECT_EQ(valid_form_of(value_of(bytes)), std::nullopt);
}

TEST(Diagnosis, ANewlineFromRedisCliIsRemoved) {
  for (const char* end : {"\n", "\r\n"}) {
    const Diagnosis diagnosis = diagnose(value_of(value_with(10) + end));
    EXPECT_EQ(diagnosis.problems.at(0).offset, value_with(10).size());
    EXPECT_EQ(diagnosis.repaired, value_with(10));
  }
}

TEST(Diagnosis, AWrongCachedCountIsRepairedByMarkingItStale) {
  const Diagnosis diagnosis = diagnose(value_of(with_cached_count(value_with(10), 99)));
  EXPECT_TRUE(diagnosis.has(Defect::wrong_cached_count));
  EXPECT_TRUE(diagnosis.is_sound());
  EXPECT_TRUE(hll::read_header(diagnosis.repaired.value())->stale);
  EXPECT_TRUE(defects_in(with_cached_count(value_with(10), 10)).empty());
}

TEST(Diagnosis, ACountCachedByAnOlderEstimatorIsNoProblem) {
  const std::string bytes = value_with(45'000, hll::Encoding::dense);
  const auto older = hll::estimate(diagnose(value_of(bytes)).counts, hll::Estimator::classic);
  const Diagnosis diagnosis = diagnose(value_of(with_cached_count(bytes, older.value())));
  EXPECT_TRUE(diagnosis.has_older_count);
  EXPECT_TRUE(diagnosis.problems.empty());
}

TEST(Diagnosis, RegistersAbove51AreImpossibleAndAllAt51AreSaturated) {
  using namespace hll::testing;
  EXPECT_EQ(defects_in(dense_value(all_at(52))), std::vector{Defect::impossible_registers});
  EXPECT_EQ(defects_in(dense_value(all_at(51))), std::vector{Defect::saturated});
}

TEST(Diagnosis, RunsThatOverflowAreSeenEvenIfOnlyTheStartIsKept) {
  const std::string bytes =
      hll::testing::sparse_value("") + hll::testing::repeated("\x7f\xff", 1 << 17);
  StoredValue stored;
  ValueBuilder builder(stored, kEnoughOfAValue);
  for (std::size_t at = 0; at < bytes.size(); at += 1001) {  // pieces end inside opcodes
    builder.add(std::string_view(bytes).substr(at, 1001));
  }
  EXPECT_FALSE(stored.is_whole());
  EXPECT_TRUE(diagnose(stored).has(Defect::can_crash));
  EXPECT_EQ(defects_in(bytes.substr(0, bytes.size() - 2)), std::vector{Defect::damaged});
}

TEST(TextDamage, LosslessEncodingsAreUndoneLayerByLayer) {
  const std::string value = value_with(20);
  const std::string utf8 = transcoded(value, "LATIN1", "UTF-8").value();
  for (const std::string& text :
       {to_hex(value), quote(value), utf8, to_hex(utf8), "\xef\xbb\xbf" + value,
        transcoded(value, "LATIN1", "UTF-16BE").value()}) {
    EXPECT_TRUE(starts_like_a_value(text)) << quote(text);
    EXPECT_EQ(defects_in(text), std::vector{Defect::passed_through_text}) << quote(text);
    EXPECT_EQ(valid_form_of(value_of(text)), value) << quote(text);
  }
}

TEST(TextDamage, ReplacedHighBytesAreReportedAsLost) {
  for (const std::string replacement : {"?", "\xef\xbf\xbd"}) {
    std::string text;
    for (const char byte : value_with(20)) {
      text += (byte & 0x80) != 0 ? replacement : std::string(1, byte);
    }
    const Diagnosis diagnosis = diagnose(value_of(text));
    EXPECT_THAT(diagnosis.problems.at(0).found, ::testing::HasSubstr("are lost"));
    EXPECT_FALSE(diagnosis.repaired);
  }
}

TEST(TextDamage, AWordThatStartsWithTheMagicIsNoValue) {
  EXPECT_FALSE(starts_like_a_value("HYLL is a good name"));
  EXPECT_TRUE(starts_like_a_value("HYLL\x02"));
}

}  // namespace
}  // namespace hllcheck::conformance::testing
