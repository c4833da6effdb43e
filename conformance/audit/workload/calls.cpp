#include "conformance/audit/workload/calls.hpp"

#include <algorithm>
#include <charconv>
#include <unordered_set>

#include "harness/base/text.hpp"
#include "harness/case/commands.hpp"

namespace hllcheck::conformance {
namespace {

using CommandNames = std::unordered_set<std::string_view>;

std::int64_t number_in(std::string_view word) {
  std::int64_t number = 0;
  std::from_chars(word.data(), word.data() + word.size(), number);
  return number;
}

void postpone(std::string& time, bool in_milliseconds) {
  constexpr std::int64_t kDecades = 1'000'000'000;
  if (const std::int64_t number = number_in(time); number > 0 && number < kDecades * kDecades) {
    time = std::to_string(number + kDecades * (in_milliseconds ? 1000 : 1));
  }
}

}  // namespace

bool is_left_out(const hll::Command& command) {
  static const CommandNames kNames{
      "ACL",       "ASKING",       "AUTH",    "BGREWRITEAOF", "BGSAVE",    "CLIENT",
      "CLUSTER",   "COMMAND",      "CONFIG",  "DEBUG",        "DISCARD",   "EXEC",
      "FAILOVER",  "HELLO",        "HOST:",   "INFO",         "LATENCY",   "MIGRATE",
      "MODULE",    "MONITOR",      "MULTI",   "PFSELFTEST",   "POST",      "PSUBSCRIBE",
      "PSYNC",     "PUNSUBSCRIBE", "QUIT",    "READONLY",     "READWRITE", "REPLCONF",
      "REPLICAOF", "RESET",        "SAVE",    "SCRIPT",       "SELECT",    "SENTINEL",
      "SHUTDOWN",  "SLAVEOF",      "SLOWLOG", "SSUBSCRIBE",   "SUBSCRIBE", "SUNSUBSCRIBE",
      "SYNC",      "UNSUBSCRIBE",  "UNWATCH", "WAIT",         "WAITAOF",   "WATCH"};
  return kNames.contains(command[0]) ||
         (command[0] == "PFDEBUG" && command.size() > 1 && hll::same_word(command[1], "SIMD"));
}

bool may_block(const hll::Command& command) {
  static const CommandNames kNames{"BLMOVE", "BLMPOP",   "BLPOP",    "BRPOP", "BRPOPLPUSH",
                                   "BZMPOP", "BZPOPMAX", "BZPOPMIN", "XREAD", "XREADGROUP"};
  return kNames.contains(command[0]);
}

bool has_unstable_reply(const hll::Command& command) {
  static const CommandNames kNames{"DUMP", "EXPIRETIME", "KEYS", "MEMORY", "OBJECT", "PEXPIRETIME",
                                   "PTTL", "RANDOMKEY",  "SCAN", "TIME",   "TTL"};
  return kNames.contains(command[0]);
}

bool is_script_call(const hll::Command& command) {
  return command.size() > 2 && (command[0].starts_with("EVAL") || command[0].starts_with("FCALL"));
}

std::span<const std::string> key_arguments(const hll::Command& command) {
  static const CommandNames kOfSeveralKeys{"BITOP",    "MGET",  "MSET",  "MSETNX",
                                           "RENAMENX", "TOUCH", "UNLINK"};
  const std::span<const std::string> words(command);
  if (is_script_call(command)) {
    const auto declared =
        static_cast<std::size_t>(std::max<std::int64_t>(number_in(command[2]), 0));
    return words.subspan(3, std::min(declared, words.size() - 3));
  }
  if (const std::optional<std::span<const std::string>> keys = keys_of(command)) {
    return *keys;
  }
  return kOfSeveralKeys.contains(command[0]) || words.size() < 2 ? words.subspan(1)
                                                                 : words.subspan(1, 1);
}

void postpone_expiry(hll::Command& command) {
  static const CommandNames kNames{"EXPIRE", "EXPIREAT", "PEXPIRE", "PEXPIREAT",
                                   "PSETEX", "RESTORE",  "SETEX"};
  const std::string& name = command[0];
  if (command.size() > 2 && kNames.contains(name)) {
    postpone(command[2], name.starts_with('P') || name == "RESTORE");
  } else if (name == "SET" || name == "GETEX") {
    for (std::size_t at = name == "SET" ? 3 : 2; at + 1 < command.size(); ++at) {
      for (const std::string_view option : {"EX", "EXAT", "PX", "PXAT"}) {
        if (hll::same_word(command[at], option)) {
          postpone(command[at + 1], option.starts_with('P'));
        }
      }
    }
  }
}

void unpack_transactions(std::span<const hll::Command> commands, Replies& replies) {
  std::size_t first = 0;
  for (std::size_t at = 0; at < commands.size(); ++at) {
    const std::string& name = commands[at][0];
    if (name == "MULTI") {
      first = at + 1;
    } else if (name == "EXEC" && replies[at].type == hll::Reply::Type::array &&
               replies[at].elements.size() == at - first) {
      std::vector<hll::Reply> inner = std::exchange(replies[at], hll::Reply::ok()).elements;
      std::move(inner.begin(), inner.end(), replies.begin() + static_cast<std::ptrdiff_t>(first));
    }
  }
}

bool are_alike(const hll::Reply& one, const hll::Reply& other) {
  if (one.type == hll::Reply::Type::array && other.type == one.type) {
    return std::ranges::equal(one.elements, other.elements, are_alike);
  }
  return one.is_error() && other.is_error() ? one.error_code() == other.error_code() : one == other;
}

std::string kind_of_error(const hll::Reply& error) {
  constexpr auto kKinds = std::to_array<std::pair<std::string_view, const char*>>(
      {{"readonly table", "the script changes a global table, which is read-only"},
       {"create global", "the script creates a global variable"},
       {"nonexistent global", "the script uses a global variable that does not exist"},
       {"error compiling", "the script does not compile"},
       {"noscript", "the script could not be loaded"},
       {"function not found", "the function could not be loaded"},
       {"not allowed from script", "the script calls a command that is not allowed in scripts"},
       {"write commands are not allowed",
        "the script runs a write command where only reads are allowed"},
       {"unknown redis command", "the script calls an unknown command"},
       {"unknown command", "the command is unknown"},
       {"wrong number of arg", "a command has the wrong number of arguments"},
       {"syntax error", "a command has a syntax error"},
       {"must be strings or integers",
        "the script passes an argument of the wrong type to a command"},
       {"attempt to", "a Lua runtime error"},
       {"bad argument", "a Lua runtime error"},
       {"wrongtype", "WRONGTYPE"},
       {"invalidobj", "INVALIDOBJ"},
       {"noperm", "NOPERM"},
       {"crossslot", "CROSSSLOT"},
       {"execabort", "EXECABORT"},
       {"oom command", "OOM"}});
  const std::string text = lower_case(error.text);
  const auto* const kind =
      std::ranges::find_if(kKinds, [&](const auto& one) { return contains(text, one.first); });
  return kind != kKinds.end() ? kind->second
                              : "the error text is hidden unless you add --show-values";
}

Agreement agreement_at(std::span<const Replies> replies, std::size_t at) {
  for (std::size_t second = 2; second < replies.size(); ++second) {
    if (!are_alike(replies[second - 2][at], replies[second][at])) {
      return Agreement::by_chance;
    }
  }
  return are_alike(replies[0][at], replies[1][at]) ? Agreement::same : Agreement::differ;
}

}  // namespace hllcheck::conformance
