#include "conformance/audit/exposure/exposure.hpp"

#include <gmock/gmock.h>

#include "conformance/spec/check/context.hpp"
#include "harness/base/text.hpp"
#include "harness/target/fake_target.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

// As much of a server's ACLs as a trial uses. Only commands inside MULTI are checked.
class FakeAcls {
 public:
  std::optional<Failure> operator()(const hll::Command& command, hll::Model& /*model*/,
                                    hll::Reply& reply) {
    if (command[0] == "MULTI" || command[0] == "DISCARD") {
      is_in_transaction_ = command[0] == "MULTI";
    } else if (is_in_transaction_ && command[0] != "ECHO") {
      reply = allows(lower_case(command[0])) ? hll::Reply::ok() : hll::Reply::error("NOPERM");
    } else if (command[0] == "ACL") {
      administer(command, reply);
    }
    return std::nullopt;
  }

 private:
  void administer(const hll::Command& command, hll::Reply& reply) {
    std::vector<std::string> lines;
    if (command[1] == "SETUSER") {
      std::vector<std::string>& rules = users_[command[2]];
      for (const std::string& rule : std::span(command).subspan(3)) {
        std::erase_if(rules, [&](const std::string& old) {
          return rule.ends_with("@all") && old.find_first_of("+-") == 0;
        });
        if (rule != "-@all") {
          rules.push_back(rule);
        }
      }
    } else if (command[1] == "DELUSER") {
      users_.erase(command[2]);
    } else if (command[1] == "CAT") {
      lines = categories_[command[2]];
    } else {
      lines = mapped(users_, [](const auto& user) {
        return "user " + user.first + " " + joined(user.second, " ");
      });
    }
    reply = lines.empty() ? reply : hll::Reply::array(mapped(lines, hll::Reply::bulk));
  }

  bool allows(const std::string& name) {
    bool is_allowed = false;
    for (const std::string& rule : users_["hllcheck-client"]) {
      const bool is_in_category = rule[1] == '@' && contains(categories_[rule.substr(2)], name);
      if (rule.substr(1) == name || rule.substr(1) == "@all" || is_in_category) {
        is_allowed = rule[0] == '+';
      }
    }
    return is_allowed;
  }

  std::map<std::string, std::vector<std::string>> categories_{
      {"write", {"set", "mset", "incr", "del", "pfadd", "pfmerge"}},
      {"string", {"set", "mset", "get", "incr"}},
      {"hyperloglog", {"pfadd", "pfcount", "pfmerge", "pfdebug", "pfselftest"}}};
  std::map<std::string, std::vector<std::string>> users_;
  bool is_in_transaction_ = false;
};

class ExposureOfClients : public testing::Test {
 protected:
  void add_user(const char* name, const std::string& rules) {
    clients.users.push_back({name, acl_words("on " + rules)});
  }

  // For a crash in PFCOUNT of a value that the client must store first.
  [[nodiscard]] BugExposure of_crash() const {
    return ClientExposure(target, clients, {})
        .of_crash({case_of("SET k v; PFCOUNT k"), true, {"PFADD", "PFCOUNT"}},
                  {{"SET", "PFCOUNT"}});
  }

  [[nodiscard]] std::vector<Stopgap> stopgaps() const {
    return mapped(of_crash().remedies, [](const Remedy& one) { return one.stopgap.value(); });
  }

  FakeTarget target{"fake", FakeAcls()};
  Clients clients;
};

TEST_F(ExposureOfClients, ACrashIsUnreachableIfNobodyMayStoreRawBytes) {
  add_user("app", "~* +@hyperloglog +del");
  EXPECT_FALSE(of_crash().needs.is_reachable);
  clients.has_other_writers = true;
  EXPECT_TRUE(of_crash().needs.is_reachable);
}

TEST_F(ExposureOfClients, OneUserMayStoreTheValueThatAnotherUses) {
  add_user("reader", "~a:* +pfcount");
  add_user("writer", "~b:* +mset");
  const BugExposure exposure = of_crash();
  EXPECT_TRUE(exposure.needs.is_reachable);
  EXPECT_THAT(exposure.needs.commands, ElementsAre("MSET", "PFCOUNT"));
  EXPECT_EQ(exposure.users,
            "the ACL user \"writer\" can store the value, and the ACL user \"reader\" can run PF "
            "commands on it");
  EXPECT_THAT(mapped(stopgaps(), &Stopgap::commands),
              ElementsAre(ElementsAre("ACL SETUSER writer -mset"),
                          ElementsAre("ACL SETUSER reader -pfcount")));
  EXPECT_THAT(mapped(exposure.remedies, &Remedy::verified), Each(true));
}

TEST_F(ExposureOfClients, AWorkaroundDeniesNoReadAndSparesAdministratorsAndFailovers) {
  add_user("admin", "+@all");
  add_user("app", "+@string +pfadd +debug");
  add_user("sentinel", "+slaveof");
  const Stopgap first = stopgaps().at(0);
  EXPECT_THAT(first.commands, ElementsAre("ACL SETUSER app -mset -set -debug"));
  EXPECT_THAT(first.undo, ElementsAre("ACL SETUSER app -@all +@string +pfadd +debug"));
  EXPECT_THAT(first.trusted, ElementsAre("admin", "sentinel"));
}

TEST_F(ExposureOfClients, AUserWhoMayChangeAclsMayDoAnythingAndIsTrusted) {
  add_user("admin", "+acl");
  EXPECT_TRUE(of_crash().needs.is_reachable);
  EXPECT_FALSE(of_crash().remedies.at(0).verified);
  EXPECT_THAT(stopgaps(), ElementsAre(Stopgap{.trusted = {"admin"}}));
}

TEST_F(ExposureOfClients, ADifferenceNeedsAUserWhoMayRunItsCommandAndStoreItsValue) {
  add_user("app", "+pfadd +pfcount");
  const ClientExposure exposure(target, clients, {});
  EXPECT_EQ(exposure.missing_user("PFCOUNT", false), "");
  EXPECT_EQ(exposure.missing_user("PFMERGE", false), "an ACL user who can run PFMERGE");
  EXPECT_EQ(exposure.missing_user("PFCOUNT", true),
            "an ACL user who can store arbitrary bytes, for example with SET");
}

TEST_F(ExposureOfClients, WhatIsNotUnderstoodOrNotKnownCountsAsReachable) {
  add_user("app", "role=reader");
  EXPECT_THAT(of_crash().users, HasSubstr("whose rules hllcheck does not fully understand"));
  clients = {.are_known = false};
  EXPECT_TRUE(of_crash().needs.is_reachable);
}

TEST_F(ExposureOfClients, RemovedCommandsCannotBeUsed) {
  add_user("app", "+set +pfcount");
  clients.removed_commands = {"PFCOUNT"};
  EXPECT_FALSE(of_crash().needs.is_reachable);
}

TEST_F(ExposureOfClients, AnAclBypassConcernsOnlyUsersWithKeyPatterns) {
  const auto bypass = [&] { return ClientExposure(target, clients, {}).of_acl_bypass("PFMERGE"); };
  add_user("all-keys", "~* +pfmerge");
  add_user("no-merge", "~a:* +pfcount");
  EXPECT_FALSE(bypass().needs.is_reachable);
  add_user("tenant", "~a:* +pfmerge");
  EXPECT_EQ(bypass().users, "the ACL user \"tenant\" can trigger it");
}

LimitRange range_of_crash(std::uint64_t least, std::uint64_t most) {
  const auto crashing = [=](const hll::Command& command, hll::Model& model, hll::Reply& /*reply*/) {
    const bool crashes =
        command[0] == "PFMERGE" && model.sparse_limit() >= least && model.sparse_limit() <= most;
    return crashes ? std::optional(crash_of("SIGABRT")) : std::nullopt;
  };
  CaseRunner runner({std::make_unique<FakeTarget>("fake", crashing)}, kDefaultTimeout);
  runner.set_reading_back(false);
  const Case trigger{{set_sparse_limit(least), Step{"PFMERGE", "k"}}};
  return measure_limit_range(runner, 0, trigger, {Kind::crash, "PFMERGE"});
}

TEST(LimitRange, ItIsFoundAroundTheLimitOfTheTrigger) {
  const LimitRange range = range_of_crash(20, 31);
  EXPECT_EQ(range.text(), "from 20 to 31");
  EXPECT_FALSE(range.includes_own);
  EXPECT_TRUE(range.without_stored_value);
}

TEST(LimitRange, ItSaysIfTheServersOwnLimitIsAffected) {
  const LimitRange range = range_of_crash(hll::kDefaultSparseLimit, hll::kDefaultSparseLimit);
  EXPECT_EQ(range.text(), "at 3000");
  EXPECT_TRUE(range.includes_own);
}

TEST(LimitRange, OnlyAValidValueCanBeRebuiltWithPfadd) {
  hll::Value value;
  value.add("a");
  const auto storing_value = [](const std::string& bytes) {
    return Case{{Step{"SET", "k", bytes}}};
  };
  EXPECT_EQ(expand(rebuilt_with_pfadd(storing_value(hll::serialize(value))).value().steps.at(0))[0],
            "PFADD");
  EXPECT_FALSE(rebuilt_with_pfadd(storing_value("HYLL and nothing valid")));
  EXPECT_FALSE(rebuilt_with_pfadd(case_of("APPEND k a")));
  hll::Value forged{{hll::Encoding::dense}};
  forged.registers[0] = hll::kMaxRank + 1;
  EXPECT_FALSE(rebuilt_with_pfadd(storing_value(hll::serialize(forged))));
}

}  // namespace
}  // namespace hllcheck::conformance
