#include "conformance/audit/config/configuration.hpp"
#include "harness/base/text.hpp"
#include "harness/fixture/fixture.hpp"

namespace hllcheck::conformance {

std::vector<hll::Reply> ask_harmlessly(const Target& target,
                                       const std::vector<hll::Command>& commands,
                                       Duration timeout) {
  std::vector<hll::Reply> replies;
  // A proxy hangs up on a command that it lacks, so the rest get a new connection.
  while (replies.size() < commands.size()) {
    try {
      Fixture::run(timeout, [&](Fixture& fixture) {
        Client& client = fixture.start(target, "reader");
        while (replies.size() < commands.size()) {
          replies.push_back(client.ask_all({commands[replies.size()]}).front());
        }
      });
    } catch (const Mismatch&) {
      replies.resize(std::min(replies.size() + 1, commands.size()), hll::Reply::error("ERR"));
    } catch (const Untestable&) {
      replies.resize(commands.size(), hll::Reply::error("ERR"));
    }
  }
  return replies;
}

ServerSettings read_server(const Target& target, Duration timeout) {
  const std::vector<hll::Reply> replies = ask_harmlessly(
      target, {{"CONFIG", "GET", "*"}, {"ACL", "LIST"}, {"INFO", "modules"}}, timeout);
  ServerSettings server{.users = users_listed(replies[1])};
  const std::vector<hll::Reply>& words = replies[0].elements;
  for (std::size_t at = 0; at + 1 < words.size(); at += 2) {
    server.settings[words[at].text] = words[at + 1].text;
  }
  server.for_exposure = server.users;
  for (const char* name :
       {"proto-max-bulk-len", "client-query-buffer-limit", "replicaof", "slaveof"}) {
    if (server.settings.contains(name)) {
      server.for_exposure.push_back({name, {server.settings.at(name)}});
    }
  }
  // The modules that are built into Redis 8 and Valkey 9 are on a test server too.
  for (const std::string_view line : lines_of(replies[2].text)) {
    if (line.starts_with("module:name=") && !line.starts_with("module:name=vectorset,") &&
        !line.starts_with("module:name=lua,")) {
      server.for_exposure.push_back({"loadmodule", {"some"}});
    }
  }
  return server;
}

}  // namespace hllcheck::conformance
