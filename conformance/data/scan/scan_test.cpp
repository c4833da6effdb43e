#include "conformance/data/scan/scan.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "conformance/data/backup/testing.hpp"
#include "conformance/data/scan/background_visitor.hpp"

namespace hllcheck::conformance::testing {
namespace {

DataReport scan_of(const std::string& records, ScanOptions options = {}) {
  const ScratchFolder folder;
  options.names = {folder.path() / "dump.rdb"};
  write_file(options.names[0], rdb_file(records));
  return scan(options, {});
}

TEST(Scan, TheSummaryGroupsValuesByEncodingAndPrefix) {
  const DataReport result = scan_of(
      string_key("a:1", value_with(1)) + string_key("a:2", value_with(1, hll::Encoding::dense)) +
      string_key("truncated", value_with(9).substr(0, 18)) + string_key("plain", "text"));
  EXPECT_EQ(result.report.headline,
            "the scan found 1 problem. It checked 3 HyperLogLogs, out of 4 string keys read.");
  EXPECT_EQ(result.json.at("encodings").at("dense").at("bytes"), 12304);
  EXPECT_EQ(result.json.at("encodings").at("damaged").at("keys"), 1);
  EXPECT_EQ(result.json.at("prefixes").at("a:").at("keys"), 2);
}

TEST(Scan, AnExpectedKeyThatIsNotAHyperLogLogIsExplained) {
  ScanOptions options;
  options.expected = {"k"};
  const std::string payload =
      with_checksum('\0' + rdb_string(value_with(3)) + std::string("\x0b\0", 2));
  for (const auto& [record, words] :
       {std::pair(string_key("k", ""), "an empty string"),
        {string_key("k", payload), "DUMP payload"},
        {string_key("k", value_with(3).replace(0, 4, "oops")), "header was overwritten"},
        {"\x02\x01k\x01\x01x", "not of type string"}}) {
    EXPECT_THAT(scan_of(record, options).report.findings.at(0).actual.what,
                ::testing::HasSubstr(words));
  }
}

TEST(Scan, AnExpectedPatternThatMatchesNoKeyIsAGap) {
  ScanOptions options;
  options.expected = {"a*", "typo*"};
  const Report report = scan_of(string_key("a", value_with(1)), options).report;
  ASSERT_EQ(report.gaps.size(), 1U);
  EXPECT_THAT(report.gaps[0].what, ::testing::HasSubstr("typo*"));
}

TEST(Scan, AnOldOrNearlyEmptyBackupIsAFindingAndOneOfUnknownAgeIsAGap) {
  const auto status_of = [](std::optional<int> age, std::uint64_t fewest_keys) {
    const std::string saved = std::to_string(start_of_run() - age.value_or(0));
    return scan_of((age ? '\xfa' + rdb_string("ctime") + rdb_string(saved) : "") +
                       string_key("a", value_with(1)),
                   {.most_age = 60, .fewest_keys = fewest_keys})
        .report.status();
  };
  EXPECT_EQ(status_of(60, 1), Status::nothing_to_act_on);
  EXPECT_EQ(status_of(61, 1), Status::findings);
  EXPECT_EQ(status_of(60, 2), Status::findings);
  EXPECT_EQ(status_of({}, 1), Status::not_checked);
}

TEST(Scan, TheBackgroundThreadVisitsEveryValueInOrder) {
  std::vector<std::uint32_t> sent(2000);
  std::iota(sent.begin(), sent.end(), 0U);
  std::vector<std::uint32_t> visited;
  BackgroundVisitor visitor([&](const StoredValue& one) { visited.push_back(one.database); });
  for (const std::uint32_t number : sent) {
    visitor.add({.database = number, .bytes = std::string(number % 2 * 10'000, 'x')});
  }
  visitor.finish();
  EXPECT_EQ(visited, sent);
}

}  // namespace
}  // namespace hllcheck::conformance::testing
