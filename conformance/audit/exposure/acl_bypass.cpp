#include "conformance/audit/exposure/exposure.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

void try_foreign_call(Client& admin, Client& user, const hll::Command& call, AclBypass& seen) {
  admin.ask_all({{"DEL", "mine", "theirs"}, {"PFADD", "mine", "a"}});
  if (user.ask(call).error_code() == "NOPERM") {
    return;
  }
  const auto count_of = [&](const char* key) { return admin.ask({"PFCOUNT", key}).number; };
  seen.needs_lone_key = seen.needs_lone_key && call.size() == 2;
  seen.creates = seen.creates || admin.ask({"EXISTS", "theirs"}).number == 1;

  admin.ask_all({{"DEL", "theirs"}, {"PFADD", "theirs", "b", "c", "d"}});
  seen.reads = user.ask(call).number >= 3 || count_of("mine") > 2 || seen.reads;
  seen.changes = seen.changes || count_of("theirs") != 3;

  admin.ask_all({{"DEL", "theirs"}, {"LPUSH", "theirs", "b"}});
  seen.tells_type = user.ask(call).error_code() == "WRONGTYPE" || seen.tells_type;
}

}  // namespace

std::string AclBypass::text() const {
  std::vector<std::string> effects;
  for (const auto& [was_seen, effect] : {std::pair(reads, "read HyperLogLogs"),
                                         {changes, "change HyperLogLogs"},
                                         {creates, "create empty keys"},
                                         {tells_type, "probe key types"}}) {
    if (was_seen) {
      effects.emplace_back(effect);
    }
  }
  return listed_with(effects, " and ");
}

AclBypass try_acl_bypass(const Target& target, const std::string& command, Duration timeout) {
  AclBypass seen;
  Fixture::run(timeout, [&](Fixture& fixture) {
    Client& admin = fixture.start(target, "admin");
    admin.need({"ACL", "SETUSER", "hllcheck-client", "on", "nopass", "~mine", "+@hyperloglog"});
    Client& user = fixture.join(admin, "user");
    user.need({"AUTH", "hllcheck-client", "any"});
    for (std::size_t arguments = 1; arguments <= 4; ++arguments) {
      for (std::size_t foreign = 1; foreign <= (command == "PFADD" ? 1 : arguments); ++foreign) {
        hll::Command call(arguments + 1, "mine");
        call[0] = command;
        call[foreign] = "theirs";
        try_foreign_call(admin, user, call, seen);
      }
    }
  });
  return seen;
}

}  // namespace hllcheck::conformance
