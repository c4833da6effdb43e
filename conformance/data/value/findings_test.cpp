#include "conformance/data/value/findings.hpp"

#include <gmock/gmock.h>

namespace hllcheck::conformance::testing {
namespace {

Finding finding_about(const std::string& key, Severity severity = Severity::high) {
  Finding finding = findings_of({{{Defect::damaged, "valid", "truncated " + key}}}).at(0);
  finding.severity = severity;
  finding.targets = {"source"};
  place_finding(finding, {.key = key}, "source");
  return finding;
}

TEST(KeyFindings, AKeyThatIsListedTwiceCountsOncePerNode) {
  KeyFindings findings(10);
  for (const char* node : {"one", "one", "two"}) {
    findings.add(finding_about("k"), node);
  }
  EXPECT_EQ(findings.added(), 2U);
}

TEST(KeyFindings, TheLimitTruncatesTheListButNeverHidesAWorseSeverity) {
  KeyFindings findings(2);
  for (const char* key : {"a", "b", "c"}) {
    findings.add(finding_about(key));
  }
  findings.add(finding_about("d", Severity::critical));
  Results results;
  EXPECT_EQ(findings.move_to(results).unknown, 4U);
  EXPECT_EQ(results.findings.size(), 3U);
  EXPECT_EQ(results.findings.at(0).severity, Severity::critical);
  EXPECT_THAT(results.notes.at(0), ::testing::HasSubstr("4 keys, but the report lists only 2."));
}

TEST(KeyFindings, FindingsThatAreHeldCompactlyComeBackComplete) {
  const Baseline none;
  KeyFindings findings(5000, none);
  for (int key = 0; key < 2002; ++key) {
    findings.add(finding_about(std::to_string(key)));
  }
  Results results;
  findings.move_to(results);
  const Finding last = results.more_findings.at(0).at(1);
  EXPECT_EQ(last.evidence.key.value().name, "2001");
  EXPECT_EQ(last.actual.what, "truncated 2001");
}

}  // namespace
}  // namespace hllcheck::conformance::testing
