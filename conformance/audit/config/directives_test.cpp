#include "conformance/audit/config/directives.hpp"

#include <gmock/gmock.h>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

using testing::ElementsAre;

Directive directive_of(const std::string& line) {
  const std::vector<std::string> words = acl_words(line);
  return {words[0], {words.begin() + 1, words.end()}};
}

Clients clients_with(const std::vector<std::string>& lines) {
  return clients_under(mapped(lines, directive_of));
}

TEST(Directives, WhatNamesAFileAnAddressAPeerOrASecretIsDropped) {
  for (const char* line : {"dir data", "port 6379", "replicaof a 1", "requirepass x", "save 1 1",
                           "tls-key-file k", "future_log_file x", "unknown a/path"}) {
    EXPECT_EQ(handling_of(directive_of(line)), Handling::dropped) << line;
  }
}

TEST(Directives, TuningIsKeptAndLimitsOnClientsOnlyDecideExposure) {
  for (const char* line : {"hll-sparse-max-bytes 100", "replica-lazy-flush yes", "hz 10"}) {
    EXPECT_EQ(handling_of(directive_of(line)), Handling::kept) << line;
  }
  for (const char* line : {"maxmemory 1mb", "user app on ~a/*", "rename-command GET x"}) {
    EXPECT_EQ(handling_of(directive_of(line)), Handling::kept_for_exposure) << line;
  }
}

TEST(Directives, OnlyNumbersAndSwitchesAreShown) {
  EXPECT_EQ(directive_text(directive_of("maxmemory 2gb")), "maxmemory 2gb");
  EXPECT_EQ(directive_text(directive_of("activedefrag yes")), "activedefrag yes");
  EXPECT_EQ(directive_text(directive_of("unknown hunter2")), "unknown");
  EXPECT_EQ(directive_text(directive_of("requirepass 1234")), "requirepass");
  EXPECT_EQ(directive_text(directive_of("user app on >hunter2")), "user app");
}

TEST(Directives, FlagsHaveNoSecretAndNoArgumentBecomesAFlag) {
  const std::vector directives{directive_of("user app on >hunter2 #abc (~a +get)"),
                               directive_of("rename-command CONFIG hunter2"),
                               directive_of("hz --dir")};
  EXPECT_EQ(joined(flags_of(directives), "|"),
            "--user|app|on|>made-up|#made-up|(~a "
            "+get)|--rename-command|CONFIG|renamed-CONFIG|--hz| --dir");
}

TEST(Clients, OnlyEnabledUsersCount) {
  const auto names = [](const std::vector<std::string>& lines) {
    return mapped(clients_with(lines).users, &AclUser::name);
  };
  EXPECT_THAT(names({}), ElementsAre("default"));
  EXPECT_THAT(names({"user default off", "user a off on", "user b on reset"}), ElementsAre("a"));
}

TEST(Clients, OnlyACommandThatIsRenamedToNothingIsRemoved) {
  const std::vector<Directive> directives{{"rename-command", {"pfdebug", ""}},
                                          {"rename-command", {"PFMERGE", "other"}}};
  EXPECT_THAT(clients_under(directives).removed_commands, ElementsAre("PFDEBUG"));
}

TEST(Clients, AModuleOrAPrimaryMayStoreValues) {
  EXPECT_TRUE(clients_with({"loadmodule m.so"}).has_other_writers);
  EXPECT_TRUE(clients_with({"replicaof primary 6379"}).has_other_writers);
  EXPECT_FALSE(clients_with({"replicaof no one"}).has_other_writers);
}

}  // namespace
}  // namespace hllcheck::conformance
