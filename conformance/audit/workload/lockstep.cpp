#include "conformance/audit/workload/lockstep.hpp"

#include "conformance/audit/workload/calls.hpp"

namespace hllcheck::conformance {

// Of all that reaches another host, a script may call only MIGRATE.
Client& start_for_traffic(Fixture& fixture, const Target& target, const Traffic& traffic) {
  constexpr std::uint32_t kUsualDatabases = 16;
  constexpr std::uint32_t kMostDatabases = 100'000;
  HostOptions options{{"--rename-command", "MIGRATE", ""}};
  if (traffic.last_database() >= kUsualDatabases && traffic.last_database() < kMostDatabases) {
    options.flags.insert(options.flags.end(),
                         {"--databases", std::to_string(traffic.last_database() + 1)});
  }
  const std::vector<hll::Command> loading = traffic.scripts.loading();
  Client* client = nullptr;
  try {
    client = &fixture.start(target, "client", options);
  } catch (const Untestable&) {
    client = &fixture.start(target, "client");
    const hll::Reply denial =
        client->ask({"ACL", "SETUSER", client->ask({"ACL", "WHOAMI"}).text, "-migrate"});
    if (denial.is_error() && !loading.empty()) {
      throw CheckError(target.facts().name + " cannot be kept from running MIGRATE in a script");
    }
  }
  if (traffic.last_database() > 0 &&
      client->ask({"SELECT", std::to_string(traffic.last_database())}).is_error()) {
    throw CheckError(target.facts().name + " has no database " +
                     std::to_string(traffic.last_database()));
  }
  client->ask({"SELECT", "0"});
  client->ask({"CONFIG", "SET", "crash-memcheck-enabled", "no"});
  client->ask_all(loading);
  return *client;
}

Lockstep::Lockstep(Fixture& fixture, const WorkloadSetting& setting, const Traffic& traffic,
                   bool has_twins) {
  for (std::size_t place = 0; place < (has_twins ? 4 : 2); ++place) {
    servers_.push_back(&start_for_traffic(fixture, setting.side(place), traffic));
  }
}

std::vector<Replies> Lockstep::run(const std::vector<hll::Command>& commands, bool in_turns) {
  std::vector<Replies> replies(servers_.size());
  if (commands.empty()) {
    return replies;
  }
  for (std::size_t place = 0; place < servers_.size() && !in_turns; ++place) {
    servers_[place]->send_all(commands);
  }
  for (std::size_t place = 0; place < servers_.size(); ++place) {
    Client& server = *servers_[place];
    replies[place] = in_turns ? server.ask_all(commands) : server.take_replies(commands.size());
    unpack_transactions(commands, replies[place]);
  }
  return replies;
}

Agreement agreement_at(std::span<const Replies> replies, std::size_t at) {
  for (std::size_t twin = 2; twin < replies.size(); ++twin) {
    if (!are_alike(replies[twin - 2][at], replies[twin][at])) {
      return Agreement::by_chance;
    }
  }
  return are_alike(replies[0][at], replies[1][at]) ? Agreement::same : Agreement::differ;
}

}  // namespace hllcheck::conformance
