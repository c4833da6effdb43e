#include "conformance/spec/scenario/replication.hpp"

#include <atomic>
#include <cstdlib>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/system/process.hpp"

namespace hllcheck {

ReplicaPair start_pair(Scenario& scenario, const Target& primary, const Target& replica) {
  const ReplicaPair pair{scenario.start(primary, "primary", {.on_port = true}),
                         scenario.start(replica, "replica", {.on_port = true})};
  // These only save seconds of waiting, so a server may refuse them.
  pair.primary.ask_all({{"CONFIG", "SET", "repl-diskless-sync", "no"}});
  pair.primary.ask_all({{"CONFIG", "SET", "hz", "100"}});
  return pair;
}

void link_up(const Scenario& scenario, ReplicaPair pair) {
  pair.replica.need({"SLAVEOF", "127.0.0.1", std::to_string(pair.primary.host().port())});
  bool is_up = false;
  long attempts = 0;
  const bool is_settled = scenario.eventually([&] {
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

void catch_up(const Scenario& scenario, ReplicaPair pair) {
  static std::atomic<unsigned> marks{0};
  const std::string mark = std::to_string(++marks);
  pair.primary.ask_all({{"SET", "hllcheck:mark", mark}});
  if (!scenario.eventually([&] {
        return pair.replica.ask_all({{"GET", "hllcheck:mark"}}).front().text == mark;
      })) {
    throw Mismatch(Kind::state, "the replica is in step", "the replica gets no more writes");
  }
}

}  // namespace hllcheck
