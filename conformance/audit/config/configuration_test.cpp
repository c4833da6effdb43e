#include "conformance/audit/config/configuration.hpp"

#include <gmock/gmock.h>

#include "harness/target/fake_target.hpp"

namespace hllcheck::conformance {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

// A server that does not start with one flag, and that records the flags that it is given to keep.
class FlagRefusingTarget final : public Target {
 public:
  FlagRefusingTarget(std::string refused, std::vector<std::string>& kept)
      : refused_(std::move(refused)), kept_(kept) {}

  [[nodiscard]] const TargetFacts& facts() const override { return fake_.facts(); }
  void discard() override {}
  [[nodiscard]] std::unique_ptr<Target> clone() const override { return fake_.clone(); }
  Transcript run(const Plan& /*plan*/, std::size_t /*exchanges*/,
                 const SendOptions& /*sending*/) override {
    return {};
  }

  [[nodiscard]] std::unique_ptr<Host> host(const HostOptions& options) const override {
    if (contains(options.flags, refused_)) {
      throw StartFailure("it does not start", {.log = ">>> 'the line'\nBad directive\n"}, "");
    }
    return fake_.host(options);
  }

  [[nodiscard]] std::unique_ptr<Target> with_flags(
      const std::vector<std::string>& flags) const override {
    kept_ = flags;
    return clone();
  }

 private:
  FakeTarget fake_{"fake", behave};
  std::string refused_;
  std::vector<std::string>& kept_;
};

struct ConfiguredUpgrade {
  ConfiguredUpgrade(const char* old_refuses, const char* new_refuses) {
    std::vector<std::unique_ptr<Target>> targets;
    targets.push_back(std::make_unique<FlagRefusingTarget>(old_refuses, flags[0]));
    targets.push_back(std::make_unique<FlagRefusingTarget>(new_refuses, flags[1]));
    const std::vector<const Target*> running(2);
    const std::vector<Directive> directives{{"hz", {"10"}, "line 1"},
                                            {"odd_one", {"yes"}, "line 2"},
                                            {"maxmemory", {"1gb"}, "line 3"},
                                            {"pidfile", {"redis.pid"}, "line 4"}};
    report_configuration(configure(targets, running, "redis.conf", directives, {}, upgrade.report),
                         upgrade);
  }

  Upgrade upgrade{.old_version = {"old", "Old"}, .new_version = {"new", "New"}};
  std::array<std::vector<std::string>, 2> flags;
};

TEST(Configuration, ADirectiveThatOnlyTheNewVersionRefusesIsAFinding) {
  const ConfiguredUpgrade run("--none", "--odd_one");
  EXPECT_THAT(run.flags[0], ElementsAre("--hz", "10", "--odd_one", "yes"));
  EXPECT_THAT(run.flags[1], ElementsAre("--hz", "10"));
  ASSERT_THAT(run.upgrade.report.findings, SizeIs(1));
  const Finding& finding = run.upgrade.report.findings[0];
  EXPECT_EQ(finding.id, "config.refused.odd-one");
  EXPECT_EQ(finding.change, Change::breaks);
  EXPECT_EQ(finding.actual.what, "Bad directive");
}

TEST(Configuration, ADirectiveThatBothRefuseIsAGapUnlessItIsDroppedAnyway) {
  const ConfiguredUpgrade used("--hz", "--hz");
  EXPECT_THAT(used.upgrade.report.findings, IsEmpty());
  EXPECT_THAT(mapped(used.upgrade.report.gaps, &Gap::what),
              ElementsAre("Your configuration with the directive hz 10 (line 1)"));
  EXPECT_THAT(mapped(used.upgrade.report.gaps, &Gap::why),
              ElementsAre("both versions refuse to start with that line (Bad directive)"));
  const ConfiguredUpgrade dropped("--pidfile", "--pidfile");
  EXPECT_THAT(dropped.upgrade.report.gaps, IsEmpty());
  EXPECT_THAT(dropped.upgrade.report.not_tested, ElementsAre(HasSubstr("pidfile")));
  EXPECT_THAT(dropped.upgrade.asides, ElementsAre(HasSubstr("pidfile")));
}

TEST(Configuration, ADirectiveThatOnlyTheOldVersionRefusesIsANote) {
  const ConfiguredUpgrade run("--hz", "--none");
  EXPECT_THAT(run.upgrade.asides,
              ElementsAre(HasSubstr("Old refuses to start with the directive hz")));
  EXPECT_EQ(run.upgrade.report.notes, run.upgrade.asides);
}

TEST(Configuration, ARefusedUserIsReportedWithItsRuleUnlessThatMayBeAPassword) {
  const auto rule_of = [](const char* refused) {
    std::vector<std::string> flags;
    std::vector<Refusal> refusals;
    const std::vector<Directive> users{{"user", acl_words("app on >a hunter2 ~* +json.get +get")}};
    try_directives(FlagRefusingTarget(refused, flags), users, kDefaultTimeout, refusals);
    return refusals.at(0).rule;
  };
  EXPECT_EQ(rule_of("+json.get"), "the rule +json.get");
  EXPECT_EQ(rule_of("hunter2"), "rule number 3");
}

}  // namespace
}  // namespace hllcheck::conformance
