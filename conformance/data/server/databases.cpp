#include "conformance/data/server/databases.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/target/detect_facts.hpp"

namespace hllcheck::conformance {
namespace {

// For a user who may not ask. Only Valkey, from 9, has more in a cluster; it may pose as
// Redis 7.2.4.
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
    gaps.push_back(
        {fmt::format("Databases of {} other than {}", session.name(),
                     abridged(fmt::format("{}", fmt::join(allowed, ", ")), 60)),
         fmt::format("without INFO, only SELECT can tell whether they hold keys, and {}. "
                     "Allow either, or name the one database in the address",
                     reason)});
  }
  return allowed;
}

}  // namespace

std::vector<std::uint32_t> databases_of(Session& session, std::vector<Gap>& gaps) {
  std::vector<std::uint32_t> numbers{0};
  const hll::Reply info = session.ask({"INFO", "keyspace"});
  if (info.is_error()) {
    return has_only_database_0(session.facts()) ? numbers : databases_by_trial(session, gaps);
  }
  for (const std::string_view line : lines_of(info.text)) {
    if (line.starts_with("db") && !line.starts_with("db0:")) {
      numbers.push_back(static_cast<std::uint32_t>(std::strtoul(line.data() + 2, nullptr, 10)));
    }
  }
  return numbers;
}

std::optional<Gap> replication_gap(Session& session) {
  const hll::Reply info = session.ask({"INFO", "replication"});
  const std::string what = "What the primary of " + session.name() + " holds";
  if (info.is_error()) {
    return session.facts().is_replica
               ? std::optional(Gap{what,
                                   "this is a replica, and only INFO can tell whether it is "
                                   "in step; " +
                                       refusal_text(info)})
               : std::nullopt;
  }
  const std::string link = info_field(info.text, "master_link_status");
  if (link.empty() || link == "up") {
    return std::nullopt;
  }
  const std::string seconds = info_field(info.text, "master_link_down_since_seconds");
  // Before 6.2 or so, "never" is the time since 1970.
  const bool has_synced = !seconds.empty() && seconds != "-1" && seconds.size() < 10;
  return Gap{what, has_synced
                       ? fmt::format("this replica lost its link to the primary {} s ago", seconds)
                       : "this replica has never synced with its primary"};
}

}  // namespace hllcheck::conformance
