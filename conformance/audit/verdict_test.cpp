#include <gmock/gmock.h>

#include "conformance/audit/parts.hpp"
#include "harness/target/fake_target.hpp"

namespace hllcheck::conformance {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

class AuditVerdict : public testing::Test {
 protected:
  AuditVerdict() {
    tally.cases = 100;
    tally.is_whole = true;
    tally.compared[1].counts = 50;
    tally.compared[1].values = 50;
  }

  // The answers on counts, stored values, replies and crashes.
  std::vector<std::string> answers() {
    std::vector<Subject> subjects;
    subjects.push_back({std::make_unique<FakeTarget>()});
    subjects.push_back({std::make_unique<FakeTarget>()});
    record_coverage(upgrade, subjects, tally);
    give_answers(upgrade, tally);
    return mapped(upgrade.report.verdict, &Answer::answer);
  }

  void find(const Signature& signature, Presences presences) {
    record_finding(upgrade,
                   {.id = signature.id(), .signature = signature, .origin = Origin::a_case},
                   presences);
  }

  Tally tally;
  Upgrade upgrade{.old_version = {"old", "Old"}, .new_version = {"new", "New"}};
};

TEST_F(AuditVerdict, ACompleteRunWithoutFindingsIsUnchanged) {
  EXPECT_THAT(answers(), ElementsAre("unchanged", "unchanged", "unchanged", "none"));
  EXPECT_THAT(upgrade.report.gaps, IsEmpty());
}

TEST_F(AuditVerdict, NothingIsUnchangedIfNothingWasCompared) {
  tally.compared.clear();
  EXPECT_THAT(answers(), Not(Contains("unchanged")));
  EXPECT_THAT(upgrade.report.gaps, SizeIs(1));
  EXPECT_NE(upgrade.comparison.result(), Result::passed);
}

TEST_F(AuditVerdict, SkippingATenthOfTheCasesIsAGap) {
  tally.skipped = 10;
  EXPECT_THAT(answers(), Not(Contains("unchanged")));
  EXPECT_THAT(mapped(upgrade.report.gaps, &Gap::what), ElementsAre("10 cases"));
}

TEST_F(AuditVerdict, DifferentRegistersChangeBothCountsAndValues) {
  find({Kind::registers, "PFADD", hll::InputClass::sparse}, kOnNewOnly);
  EXPECT_THAT(answers(), ElementsAre("changed", "changed", "unchanged", "none"));
}

TEST_F(AuditVerdict, AFixedCrashOrADifferenceOnBadArgumentsChangesNoAnswer) {
  find({Kind::crash, "PFADD", hll::InputClass::sparse}, seen_on(false, Presence::absent));
  find({Kind::reply, "PFCOUNT", hll::InputClass::bad_arguments}, kOnNeither);
  EXPECT_THAT(answers(), ElementsAre("unchanged", "unchanged", "unchanged", "none"));
}

TEST_F(AuditVerdict, ACrashThatTheBaselineAcceptsIsStillFound) {
  find({Kind::crash, "PFADD", hll::InputClass::sparse}, kOnBoth);
  std::swap(upgrade.report.findings, upgrade.report.known);
  EXPECT_EQ(answers().back(), "found");
}

}  // namespace
}  // namespace hllcheck::conformance
