#include "fuzz/runtime/linked_code.hpp"

namespace hllcheck::fuzz::linked_code {
namespace {

// What is sent for each PF command, in this order.
enum Sent : std::uint8_t { cache_byte, watch, changes_before, itself, changes_after, multi, exec };

// A server propagates a command if it has raised this count. Empty if it does not say.
std::string_view changes_in(const hll::Reply& info) {
  const std::size_t at = info.text.find("rdb_changes_since_last_save:");
  return at == std::string::npos
             ? ""
             : std::string_view(info.text).substr(at, info.text.find('\r', at) - at);
}

bool has_right_effects(const hll::Command& command, std::span<const hll::Reply> replies) {
  if (replies[itself].is_error() || replies[watch].is_error() ||
      changes_in(replies[changes_before]).empty()) {
    return true;
  }
  // PFCOUNT of one key stores its count, if the cached one is stale.
  const std::string& byte = replies[cache_byte].text;
  const bool changes_key = is_pf_write(command) ? replies[itself] != hll::Reply::integer(0)
                                                : command.size() == 2 && byte.size() == 1 &&
                                                      static_cast<unsigned char>(byte[0]) >= 0x80;
  const bool propagates = changes_in(replies[changes_before]) != changes_in(replies[changes_after]);
  const bool signals = replies[exec].type == hll::Reply::Type::nil;
  return signals == changes_key && (propagates || !changes_key);
}

}  // namespace

std::optional<hll::Command> command_with_wrong_effects(const Plan& plan) {
  Plan watched{.keys = plan.keys, .needs = plan.needs};
  std::vector<std::size_t> starts;
  for (const Exchange& exchange : plan.exchanges) {
    const hll::Command& command = exchange.command;
    if (is_pf_write(command) || (hll::same_word(command[0], "PFCOUNT") && command.size() > 1)) {
      starts.push_back(watched.exchanges.size());
      watched.exchanges.insert(watched.exchanges.end(), {{{"GETRANGE", command[1], "15", "15"}},
                                                         {{"WATCH", command[1]}},
                                                         {{"INFO", "persistence"}},
                                                         exchange,
                                                         {{"INFO", "persistence"}},
                                                         {{"MULTI"}},
                                                         {{"EXEC"}}});
    } else if (!exchange.is_readback) {
      watched.exchanges.push_back(exchange);
    }
  }
  const std::optional<Transcript> transcript = starts.empty() ? std::nullopt : run(watched);
  if (!transcript || transcript->failure) {
    return std::nullopt;
  }
  for (const std::size_t start : starts) {
    const hll::Command& command = watched.exchanges[start + itself].command;
    if (!has_right_effects(command, std::span(transcript->replies).subspan(start))) {
      return command;
    }
  }
  return std::nullopt;
}

}  // namespace hllcheck::fuzz::linked_code
