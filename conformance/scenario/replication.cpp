#include "conformance/scenario/replication.hpp"

#include <atomic>
#include <cstdlib>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/system/process.hpp"

namespace hllcheck {

ReplicaPair start_pair(Stage& stage, const Target& primary, const Target& replica) {
  const ReplicaPair pair{stage.start(primary, "primary", {.on_port = true}),
                         stage.start(replica, "replica", {.on_port = true})};
  // These only save seconds of waiting, so a server may refuse them.
  pair.primary.ask_all({{"CONFIG", "SET", "repl-diskless-sync", "no"}});
  pair.primary.ask_all({{"CONFIG", "SET", "hz", "100"}});
  return pair;
}

void link_up(const Stage& stage, ReplicaPair pair) {
  pair.replica.need({"SLAVEOF", "127.0.0.1", std::to_string(pair.primary.host().port())});
  bool is_up = false;
  long attempts = 0;
  const bool is_settled = stage.eventually([&] {
    is_up = pair.replica.info("replication", "master_link_status") == "up";
    attempts = std::strtol(pair.primary.info("stats", "sync_full").c_str(), nullptr, 10);
    return is_up || attempts > 1;
  });
  if (!is_settled && attempts == 0) {
    throw Untestable("the replica never reached its primary");
  }
  if (!is_up) {
    throw Mismatch(
        Kind::state, "the replica is in step",
        "the replica cannot take its primary's data: " + complaint_in(pair.replica.host().stop()));
  }
}

void catch_up(const Stage& stage, ReplicaPair pair) {
  static std::atomic<unsigned> marks{0};
  const std::string mark = std::to_string(++marks);
  pair.primary.ask_all({{"SET", "hllcheck:mark", mark}});
  if (!stage.eventually([&] {
        return pair.replica.ask_all({{"GET", "hllcheck:mark"}}).front().text == mark;
      })) {
    throw Mismatch(Kind::state, "the replica is in step", "the replica gets no more writes");
  }
}

std::string complaint_in(std::string_view log) {
  for (const char* sign :
       {"Can't handle", "Wrong signature", "Wrong RDB checksum", "Short read", "Unexpected EOF",
        "Unexpected end", "module", "Bad file format", "Unknown", "FATAL", "rror"}) {
    for (const std::string_view line : lines_of(log)) {
      if (const std::size_t prefix = line.find(" # ");
          prefix != std::string_view::npos && line.find(sign) != std::string_view::npos) {
        return printable(abridged(line.substr(prefix + 3), 200));
      }
    }
  }
  return last_lines(log, 1);
}

}  // namespace hllcheck
