#include <gtest/gtest.h>

#include "conformance/audit/exposure/acl.hpp"

namespace hllcheck::conformance {
namespace {

AclUser user_with(const std::string& rules) {
  return clients_under(std::vector<Directive>{{"user", acl_words("app on " + rules)}})
      .users.front();
}

TEST(AclRules, EachSelectorIsAGrantUntilItIsCleared) {
  EXPECT_EQ(grants_of(user_with("+get (~a:* +set) ( +pfcount db=1 )")).all.size(), 3U);
  EXPECT_EQ(grants_of(user_with("(+set) clearselectors (+get)")).all.size(), 2U);
  EXPECT_TRUE(grants_of(user_with("+set (+set) reset on")).all.front().command_rules.empty());
}

TEST(AclRules, ARuleOfNoKnownFormIsNotUnderstood) {
  EXPECT_TRUE(grants_of(user_with("%R~a &b db=0,1 >pa\"ss -@all")).are_understood);
  EXPECT_FALSE(grants_of(user_with("role=writer")).are_understood);
  EXPECT_FALSE(grants_of(user_with("(~a +set")).are_understood);
}

TEST(AclRules, ADenialReachesEverySelectorAndItsUndoRestoresThemWithoutAPassword) {
  const std::vector<std::string> denials{"-set"};
  const AclUser user = user_with(">secret +get (~a:* +set)");
  const AclChange change = denying(user, denials, true);
  EXPECT_EQ(setuser_text(user, change.rules),
            R"x(ACL SETUSER app -set clearselectors "(~a:* +set -set)")x");
  EXPECT_EQ(setuser_text(user, change.undo),
            R"x(ACL SETUSER app -@all +get clearselectors "(~a:* +set)")x");
  EXPECT_EQ(denying(user, denials, false).rules, denials);
}

TEST(Clients, BothLimitsMustLetInAHugeElement) {
  const auto lets_in = [](const char* bulk, const char* buffer) {
    return clients_under(std::vector<Directive>{{"proto-max-bulk-len", {bulk}},
                                                {"client-query-buffer-limit", {buffer}}})
        .may_send_huge_element;
  };
  EXPECT_TRUE(lets_in("2GB", "4294967296"));
  EXPECT_FALSE(lets_in("2g", "4gb"));
  EXPECT_FALSE(lets_in("4gb", "1024mb"));
}

}  // namespace
}  // namespace hllcheck::conformance
