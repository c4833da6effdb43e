#include "conformance/data/server/activity.hpp"

#include "harness/net/info.hpp"

namespace hllcheck::conformance {

Activity::Activity(Session& session) {
  constexpr std::size_t kLongestInfo = 16 << 10;
  if (hll::Reply info = session.ask({"INFO", "all"}, kLongestInfo); !info.is_error()) {
    info_ = std::move(info.text);
  }
}

std::uint64_t Activity::figure(const std::string& line, const std::string& name) const {
  const std::string figures = "," + info_field(info_, line);
  const std::size_t at = figures.find("," + name + "=");
  return at == std::string::npos ? 0 : std::strtoull(&figures[at + name.size() + 2], nullptr, 10);
}

std::optional<std::uint64_t> Activity::keys_in(std::uint32_t database) const {
  return info_.find("# Keyspace") == std::string::npos
             ? std::nullopt
             : std::optional(figure("db" + std::to_string(database), "keys"));
}

std::optional<std::uint64_t> Activity::calls_of(const std::string& command) const {
  const std::string line = "cmdstat_" + command;
  return info_.find("# Commandstats") == std::string::npos
             ? std::nullopt
             : std::optional(figure(line, "calls") + figure(line, "rejected_calls"));
}

bool Activity::has_flushed_since(const Activity& earlier) const {
  const auto flushes = [](const Activity& then) {
    return then.figure("cmdstat_flushall", "calls") + then.figure("cmdstat_flushdb", "calls") +
           then.figure("cmdstat_swapdb", "calls");
  };
  return flushes(*this) > flushes(earlier);
}

void Activity::add_changes_since(const Activity& earlier, KeyCount& count) const {
  const auto rise_of = [&](const char* field) -> std::optional<std::uint64_t> {
    const auto before = info_number(earlier.info_, field);
    const auto now = info_number(info_, field);
    return before && now && *now >= *before ? std::optional(*now - *before) : std::nullopt;
  };
  // A replica hides a key that has expired, and counts it until its primary removes it.
  count.may_have_expired = info_field(info_, "role") == "slave"
                               ? earlier.figure("db" + std::to_string(count.database), "expires")
                               : rise_of("expired_keys").value_or(0);
  const std::optional<std::uint64_t> writes = rise_of("rdb_changes_since_last_save");
  const bool has_saved = rise_of("rdb_last_save_time") != 0U || rise_of("rdb_saves") > 0U;
  count.changes = writes && !has_saved
                      ? std::optional(*writes + rise_of("evicted_keys").value_or(0))
                      : std::nullopt;
}

}  // namespace hllcheck::conformance
