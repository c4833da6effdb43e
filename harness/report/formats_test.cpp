// Every format shows the same report.

#include "harness/report/formats.hpp"

#include <gmock/gmock.h>

#include "harness/case/case_file.hpp"
#include "harness/report/json.hpp"
#include "harness/system/words.hpp"

namespace hllcheck::harness {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

Finding finding_in_report(Kind kind, const std::string& title) {
  const Signature signature{kind, "PFCOUNT", hll::InputClass::sparse};
  return {.id = signature.id(),
          .signature = signature,
          .title = title,
          .targets = {"new"},
          .expected = {"old", "a count"},
          .actual = {"new", "another"},
          .evidence = {.shown_by =
                           read_case("PFADD k " + title.substr(0, 5) + "element\nPFCOUNT k", ""),
                       .log = "the whole log"},
          .needs = Needs{{"PFCOUNT"}},
          .remedies = {{"Set a limit.", true}},
          .origin = Origin::a_case};
}

Report report_with_everything() {
  Report report("audit");
  report.headline = "hold.";
  report.reasons = {"CVE-2025-32023 is open."};
  report.steps = {{"Wait for a fix.", {"hllcheck scan dump.rdb"}}};
  report.sections = {{"Also found", {"An oddity."}}};
  report.appendices = {{"Your configuration", {"Kept: maxmemory."}}};
  report.choices = Table{"The candidates", {"candidate", "advice"}, {{"Redis 8", "take it"}}};
  report.scope = "This covers HyperLogLog alone.";
  report.verdict = {{"counts", "Counts", "changed", "12 compared"}};
  report.remarks = {{"saved", std::uint64_t{7}, "It was saved a week ago."}};
  report.targets = {
      {"new", "redis 8", "8.0", {{"CVE-1", Exposure::affected, "it crashes on a trigger"}}}};
  report.tables = {{"Costs", {"of", "ratio"}, {{"a union", "1.02"}}}};
  report.findings = {finding_in_report(Kind::estimate, "wrong count"),
                     finding_in_report(Kind::crash, "fatal count")};
  report.warnings = {finding_in_report(Kind::bytes, "other bytes")};
  report.quirks = {finding_in_report(Kind::reply, "quirky reply")};
  report.gaps = {{"Replicas", "the disk is full"}};
  report.notes = {"A note."};
  report.not_tested = {"Modules."};
  report.settle();
  return report;
}

std::string on_a_terminal(const Report& report, CrashCases crash_cases = CrashCases::all) {
  Page page(false);
  page.crash_cases = crash_cases;
  page.add(ReportParts(report, page).whole());
  return page.text();
}

TEST(Formats, NoneLeavesOutAPart) {
  const Report report = report_with_everything();
  for (const std::string& text : {on_a_terminal(report), to_markdown(report), to_html(report)}) {
    for (const char* words : {"Verdict: hold.",
                              "CVE-2025-32023 is open.",
                              "What to do",
                              "Wait for a fix.",
                              "Kept: maxmemory.",
                              "take it",
                              "HyperLogLog alone",
                              "12 compared",
                              "saved a week ago",
                              "it crashes on a trigger",
                              "a union",
                              "wrong count",
                              "wrongelement",
                              "fatal count",
                              "Triggering this bug requires only PFCOUNT.",
                              "Set a limit. (Verified on a test server.)",
                              "other bytes",
                              "quirky reply",
                              "the disk is full",
                              "A note.",
                              "Modules."}) {
      EXPECT_THAT(text, HasSubstr(words));
    }
  }
  EXPECT_EQ(to_json(report)["saved"], 7);
}

TEST(Formats, ACommandIsCodeOnALineOfItsOwnHoweverLongItIs) {
  Report report("scan");
  const std::string command = "hllcheck scan " + std::string(120, 'a') + " < b_c";
  report.steps = {{"Run this:", {command}}, "Then this."};
  EXPECT_THAT(on_a_terminal(report), HasSubstr("  1. Run this:\n       " + command + "\n  2. "));
  EXPECT_THAT(to_markdown(report), HasSubstr("1. Run this:\n\n       " + command + "\n\n2. "));
  EXPECT_THAT(to_html(report), HasSubstr("<pre class=\"case\">hllcheck scan aaa"));
}

TEST(Formats, AGapComesOnceAndWithWhatToDo) {
  Report report("scan");
  report.gaps = {{"shard-2.rdb", "the file is truncated"}};
  const std::string text = on_a_terminal(report);
  EXPECT_EQ(text.find("truncated"), text.rfind("truncated"));
  EXPECT_THAT(text, HasSubstr("truncated.\n\nWhat to do\n  1. Resolve each item under"));
}

TEST(Formats, APublicSummaryHasNeitherTheCaseNorTheLogOfACrash) {
  const Report report = report_with_everything();
  EXPECT_THAT(to_markdown(report),
              AllOf(Not(HasSubstr("fatalelement")), Not(HasSubstr("the whole log"))));
  EXPECT_THAT(to_html(report), AllOf(HasSubstr("fatalelement"), HasSubstr("the whole log")));
  EXPECT_THAT(on_a_terminal(report), HasSubstr("fatalelement"));
  EXPECT_THAT(on_a_terminal(report, CrashCases::new_in_change), Not(HasSubstr("fatalelement")));
}

TEST(Formats, TextFromAServerStaysText) {
  Report report = report_with_everything();
  const std::string hostile = "<script>[a](https://b) \x1b[2J\n# c | d";
  report.headline = report.reasons[0].text = report.findings[0].title = report.notes[0] = hostile;
  report.steps[0].commands = {shell_command({"hllcheck", "scan", "\x1b[2J\n# c"})};
  report.findings[1].actual.what = report.tables[0].rows[0][0].text = hostile;
  EXPECT_THAT(to_html(report), AllOf(Not(HasSubstr("<script>")), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(to_markdown(report), AllOf(Not(HasSubstr("<script>")), Not(HasSubstr("[a]")),
                                         Not(HasSubstr("\n# c")), Not(HasSubstr("c | d"))));
  EXPECT_THAT(on_a_terminal(report), AllOf(Not(HasSubstr("\x1b")), Not(HasSubstr("\n# c"))));
}

TEST(Formats, ASummaryOfManyFindingsStaysBelowTheLimitOfGitHub) {
  Report report("conform");
  for (int number = 0; number < 300; ++number) {
    Finding finding = finding_in_report(Kind::reply, "wrong" + std::string(5000, '*'));
    finding.cause = finding.id = "topic.n" + std::to_string(number);
    report.findings.push_back(finding);
    report.notes.emplace_back(5000, '<');
  }
  const std::string markdown = to_markdown(report);
  EXPECT_LT(markdown.size(), 1U << 20U);
  EXPECT_THAT(markdown, HasSubstr("The JSON report lists 250 more."));
}

TEST(Formats, ATerminalShowsTenKeysAndCountsTheRest) {
  Report report("scan");
  for (int number = 0; number < 12; ++number) {
    report.findings.push_back({.id = "data.damaged",
                               .evidence = {.key = KeyPlace{"key" + std::to_string(number + 10)}},
                               .origin = Origin::stored_key});
  }
  report.more_findings = {{"data.damaged", 1000, nullptr}};
  report.settle();
  EXPECT_THAT(on_a_terminal(report),
              AllOf(HasSubstr("key19"), Not(HasSubstr("key20")),
                    HasSubstr("(1,002 more are not shown here; --json lists them)")));
}

TEST(Page, AnItemWrapsWithAHangingIndentAndColumnsLineUp) {
  Page page(false);
  page.add({Part{Part::Type::section,
                 {"Title"},
                 {List{{std::string(90, 'a') + " bbbbbbbbbb"}, true},
                  Table{"", {"k", "v"}, {{"long", "1"}}}}}});
  EXPECT_EQ(page.text(),
            "Title\n  1. " + std::string(90, 'a') + "\n     bbbbbbbbbb\n  k     v\n  long  1\n");
}

TEST(Sarif, ABracketMakesNoLinkAndAGapIsNoSuccess) {
  Report report = report_with_everything();
  report.findings[0].title = "[a](b) {0}";
  const Json run = Json::parse(to_sarif(report))["runs"][0];
  EXPECT_THAT(run["results"][0]["message"]["text"].get<std::string>(),
              HasSubstr("\\[a\\](b) {{0}}"));
  EXPECT_EQ(run["results"].size(), 3U);
  EXPECT_EQ(run["invocations"][0]["executionSuccessful"], false);
}

}  // namespace
}  // namespace hllcheck::harness
