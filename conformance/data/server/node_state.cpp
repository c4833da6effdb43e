#include "conformance/data/server/node_state.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

// Only Valkey 9 and later has several databases in a cluster. It may report itself as Redis 7.2.4.
bool has_only_database_0(const ServerFacts& facts) {
  return facts.mode == ServerMode::cluster &&
         ((facts.product == "redis" && facts.version != "7.2.4") ||
          (facts.product == "valkey" && std::strtol(facts.version.c_str(), nullptr, 10) < 9));
}

std::vector<std::uint32_t> databases_by_trial(Session& session, std::vector<Gap>& gaps) {
  constexpr std::uint32_t kMostDatabases = 65536;
  // A refusal does not say whether the database exists, and the user may be allowed a later one.
  constexpr std::size_t kMostRefusals = 256;
  std::vector<std::uint32_t> allowed{0};
  std::vector<std::uint32_t> refused;
  std::string reason;
  for (std::uint32_t number = 1;
       number < kMostDatabases && refused.size() < (session.hangs_up() ? 1 : kMostRefusals);
       ++number) {
    const std::optional<hll::Reply> refusal = session.select(number);
    if (!refusal) {
      allowed.push_back(number);
    } else if (denies_database(*refusal)) {
      break;
    } else {
      refused.push_back(number);
      reason = refused.size() == 1 ? refusal_text(*refusal) : reason;
    }
  }
  if (!refused.empty()) {
    gaps.push_back({fmt::format("Databases of {} other than {}", session.name(),
                                abridged(fmt::format("{}", fmt::join(allowed, ", ")), 60)),
                    fmt::format("hllcheck needs INFO or SELECT to find out which databases have "
                                "keys. Allow one of these commands, or put a database number in "
                                "the address to read only that database. SELECT failed: {}",
                                reason)});
  }
  return allowed;
}

}  // namespace

Activity::Activity(Session& session) {
  constexpr std::size_t kLongestInfo = 16 << 10;
  if (hll::Reply info = session.ask({"INFO", "all"}, kLongestInfo); !info.is_error()) {
    info_ = std::move(info.text);
  }
}

std::optional<std::uint64_t> Activity::keys_in(std::uint32_t database) const {
  return info_.find("# Keyspace") == std::string::npos
             ? std::nullopt
             : std::optional(keyspace_in(info_)[database].keys);
}

std::optional<std::uint64_t> Activity::calls_of(const std::string& command) const {
  const std::string line = "cmdstat_" + command;
  return info_.find("# Commandstats") == std::string::npos
             ? std::nullopt
             : std::optional(info_figure(info_, line, "calls") +
                             info_figure(info_, line, "rejected_calls"));
}

bool Activity::has_flushed_since(const Activity& earlier) const {
  return std::ranges::any_of(
      std::array{"cmdstat_flushall", "cmdstat_flushdb", "cmdstat_swapdb"}, [&](const char* line) {
        return info_figure(info_, line, "calls") > info_figure(earlier.info_, line, "calls");
      });
}

void Activity::add_changes_since(const Activity& earlier, KeyCount& count) const {
  const auto rise_of = [&](const char* field) -> std::optional<std::uint64_t> {
    const auto before = info_number(earlier.info_, field);
    const auto now = info_number(info_, field);
    return before && now && *now >= *before ? std::optional(*now - *before) : std::nullopt;
  };
  // A replica hides a key that has expired, and counts it until its primary removes it.
  count.may_have_expired = info_field(info_, "role") == "slave"
                               ? keyspace_in(earlier.info_)[count.database].expires
                               : rise_of("expired_keys").value_or(0);
  const std::optional<std::uint64_t> writes = rise_of("rdb_changes_since_last_save");
  const bool has_saved = rise_of("rdb_last_save_time") != 0U || rise_of("rdb_saves") > 0U;
  count.changes = writes && !has_saved
                      ? std::optional(*writes + rise_of("evicted_keys").value_or(0))
                      : std::nullopt;
}

std::vector<std::uint32_t> databases_of(Session& session, std::vector<Gap>& gaps) {
  std::vector<std::uint32_t> numbers{0};
  const hll::Reply info = session.ask({"INFO", "keyspace"});
  if (info.is_error()) {
    return has_only_database_0(session.facts()) ? numbers : databases_by_trial(session, gaps);
  }
  for (const auto& [number, size] : keyspace_in(info.text)) {
    add_once(numbers, number);
  }
  return numbers;
}

std::optional<Gap> replication_gap(Session& session) {
  const hll::Reply info = session.ask({"INFO", "replication"});
  const std::string what = "The latest data on the primary of " + session.name();
  if (info.is_error() && session.facts().is_replica) {
    return Gap{what,
               "this server is a replica, and hllcheck needs INFO to confirm that it is in sync "
               "with its primary. INFO failed: " +
                   refusal_text(info)};
  }
  const std::string link = info_field(info.text, "master_link_status");
  if (link.empty() || link == "up") {
    return std::nullopt;
  }
  const std::string seconds = info_field(info.text, "master_link_down_since_seconds");
  // Before about Redis 6.2, a replica that never synced reports the seconds since 1970.
  const bool has_synced = !seconds.empty() && seconds != "-1" && seconds.size() < 10;
  return Gap{what,
             has_synced
                 ? fmt::format(
                       "this replica lost its link to the primary {} s ago, so its data may be out "
                       "of date. Read the primary instead, or wait until the replica is in sync",
                       seconds)
                 : "this replica has never synced with its primary. Read the primary instead, or "
                   "wait until the replica is in sync"};
}

}  // namespace hllcheck::conformance
