#include "fuzz/campaign/suspicion.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace hllcheck::fuzz {
namespace {

using testing::ElementsAre;

// How often each line of a.c ran, from line 1. A negative number is a line without a statement.
Coverage runs_of_lines(const std::vector<int>& runs) {
  std::string text = "SF:a.c\n";
  for (std::size_t at = 0; at < runs.size(); ++at) {
    text += runs[at] < 0 ? "" : fmt::format("DA:{},{}\n", at + 1, runs[at]);
  }
  return read_lcov(text);
}

std::vector<std::uint32_t> ranking(const Finding& finding, std::vector<std::size_t> edited,
                                   const Spectrum& spectrum) {
  const SuspectFile file{"a.c", {"a();", "b();", "c();", "d();", "  }"}, std::move(edited)};
  return mapped(ranked_lines(finding, {&file, 1}, spectrum), &SourceLine::line);
}

TEST(Suspicion, NamesTheLinesThatFewestPassingCasesRun) {
  const Spectrum spectrum{runs_of_lines({1, 1, 1, 0, 1}),
                          {runs_of_lines({1, 1, 0, 0, 0}), runs_of_lines({1, 0, 0, 0, 0})}};
  // Every case runs line 1, the failing case does not run line 4, and line 5 is only a brace.
  EXPECT_THAT(ranking({}, {}, spectrum), ElementsAre(3, 2));
}

TEST(Suspicion, PutsEditedLinesFirstEvenIfPassingCasesRunThem) {
  const Spectrum spectrum{runs_of_lines({-1, 1, 1, 0}), {runs_of_lines({-1, 0, 1, 0})}};
  EXPECT_THAT(ranking({}, {1, 3, 4}, spectrum), ElementsAre(3, 1, 2));
}

TEST(Suspicion, OrdersEditedLinesByThePassingCasesThatRunThem) {
  const Spectrum spectrum{runs_of_lines({1, 1}), {runs_of_lines({1, 0})}};
  EXPECT_THAT(ranking({}, {1, 2}, spectrum), ElementsAre(2, 1));
}

TEST(Suspicion, PrefersTheEditNearestToACrashThatLeftNoCoverage) {
  const Finding crash{.signature = {Kind::crash}, .suspects = {{"a.c", 5}}};
  EXPECT_THAT(ranking(crash, {1, 4}, {}), ElementsAre(4, 1));
}

TEST(Suspicion, BlamesACostOnTheEditThatRunsMostOften) {
  EXPECT_THAT(ranking({.signature = {Kind::cost}}, {1, 2}, {runs_of_lines({3, 900, 5000})}),
              ElementsAre(2, 1));
}

TEST(Suspicion, KeepsAnEditThatMayRunOnlyInTheFindingsCircumstances) {
  Finding finding;
  finding.evidence.shown_by.content.circumstances.add(Circumstance{0});
  EXPECT_THAT(ranking(finding, {1, 2}, {runs_of_lines({0, 1})}), ElementsAre(2, 1));
}

}  // namespace
}  // namespace hllcheck::fuzz
