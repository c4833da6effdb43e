#include "harness/bed/replication.hpp"

#include <atomic>

#include "harness/net/info.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck {

ReplicaPair start_pair(Bed& bed, const HostSource& primary, const HostSource& replica) {
  return {bed.start(primary, "primary", {.on_port = true}),
          bed.start(replica, "replica", {.on_port = true})};
}

void link_up(const Bed& bed, ReplicaPair pair) {
  // These only save seconds of waiting, so a server may refuse them.
  pair.primary.ask_all(
      {{"CONFIG", "SET", "repl-diskless-sync", "no"}, {"CONFIG", "SET", "hz", "100"}});
  if (pair.replica.info("cluster", "cluster_enabled") == "1") {
    pair.replica.need({"CLUSTER", "REPLICATE", pair.primary.need({"CLUSTER", "MYID"}).text});
  } else {
    pair.replica.need({"SLAVEOF", "127.0.0.1", std::to_string(pair.primary.host().port())});
  }
  bool is_up = false;
  long attempts = 0;
  const bool is_settled = bed.eventually([&] {
    is_up = pair.replica.info("replication", "master_link_status") == "up";
    attempts = std::strtol(pair.primary.info("stats", "sync_full").c_str(), nullptr, 10);
    return is_up || attempts > 1;
  });
  if (!is_settled && attempts == 0) {
    throw CheckError("the replica never reached its primary");
  }
  if (!is_up) {
    if (const std::optional<Failure> death = pair.replica.host().death()) {
      throw Mismatch(*death, &pair.replica.target());
    }
    throw Mismatch(
        Kind::state, "the replica is in step",
        "the replica cannot take its primary's data: " + complaint_in(pair.replica.host().stop()));
  }
}

void catch_up(const Bed& bed, ReplicaPair pair, const std::string& key_prefix) {
  static std::atomic<unsigned> marks{0};
  const std::string key = key_prefix + "hllcheck:mark";
  const std::string mark = std::to_string(++marks);
  if (const hll::Reply reply = pair.primary.ask_all({{"SET", key, mark}}).front();
      reply.is_error()) {
    throw CheckError("the primary answers SET with " + show(reply));
  }
  const auto has_come = [&] { return pair.replica.ask_all({{"GET", key}}).front().text == mark; };
  if (!has_come() && !bed.eventually(has_come)) {  // mostly it comes sooner than any pause ends
    throw Mismatch(Kind::state, "the replica is in step", "the replica gets no more writes");
  }
}

void form_cluster(const Bed& bed, const std::vector<Client*>& nodes) {
  Client& first = *nodes.front();
  first.need(expand({"CLUSTER", "ADDSLOTS", Argument::numbers("", 0, 16383)}));
  for (Client* other : std::span(nodes).subspan(1)) {
    other->need({"CLUSTER", "MEET", "127.0.0.1", std::to_string(first.host().port())});
  }
  const auto is_ready = [&](Client* node) {
    const std::vector<hll::Reply> said = node->ask_all({{"CLUSTER", "INFO"}, {"CLUSTER", "NODES"}});
    return info_field(said[0].text, "cluster_state") == "ok" &&
           info_number(said[0].text, "cluster_known_nodes") == nodes.size() &&
           said[1].text.find("handshake") == std::string::npos;
  };
  const LentTurn lent;
  bed.wait_until("its cluster does not come up",
                 [&] { return std::all_of(nodes.begin(), nodes.end(), is_ready); });
}

}  // namespace hllcheck
