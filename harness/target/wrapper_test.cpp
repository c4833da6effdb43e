#include <gmock/gmock.h>

#include "harness/target/open_target.hpp"

namespace hllcheck::harness {
namespace {

// Each wrapper here is a script that never becomes a server, so the error tells what was decided.
class WrapperTest : public testing::Test {
 protected:
  /// In the script, $0 is a folder outside the sandbox, and $* are the flags that were added.
  std::string error_for(const std::string& script, const Access& access = {}) {
    const Recipe recipe = [&](const fs::path& folder) {
      return ServerLaunch{{.command = {"/bin/sh", "-c", script, outside_}}, {folder / "s"}};
    };
    try {
      made_harmless(recipe, "the wrapper", access);
    } catch (const CheckError& error) {
      return error.what();
    }
    return "accepted";
  }

  ScratchFolder folder_;
  std::string outside_ = fs::canonical(folder_.path());
};

TEST_F(WrapperTest, OneThatWritesOutsideDespiteTheFlagsIsRefused) {
  const std::string error = error_for("echo >$0/pid", {.offers_unsafe = true});
  EXPECT_THAT(error,
              testing::StartsWith(
                  "the wrapper cannot be tested: the sandbox stopped it when it tried to create " +
                  outside_ + "/pid."));
  EXPECT_THAT(error, testing::EndsWith("To run the target without the sandbox, add --unsafe"));
  EXPECT_THAT(files_in(outside_), testing::IsEmpty());
}

TEST_F(WrapperTest, OnlyTheFlagThatABuildRefusesIsDropped) {
  EXPECT_THAT(
      error_for("case $* in *--tls-port*) echo \"Bad directive 'tls-port'\"; exit 1;; "
                "*--pidfile*--bind*) echo >$0/with-the-other-flags;; *) echo >$0/plain;; esac"),
      testing::HasSubstr("/with-the-other-flags"));
}

TEST_F(WrapperTest, OneThatJustFailsIsReportedWithItsLog) {
  EXPECT_THAT(error_for("echo cannot find its modules; exit 1"),
              testing::AllOf(testing::HasSubstr("cannot find its modules"),
                             testing::Not(testing::HasSubstr("cannot be tested"))));
}

TEST_F(WrapperTest, WithoutTheSandboxItIsNotTriedInTheWorkingFolderOnAGuess) {
  error_for("echo $PWD >>$0/folders; exit 1", {.unsafe = true});
  EXPECT_THAT(read_file(outside_ + "/folders", 1000),
              testing::MatchesRegex("[^\n]*hllcheck-scratch-[^\n]*\n"));
}

}  // namespace
}  // namespace hllcheck::harness
