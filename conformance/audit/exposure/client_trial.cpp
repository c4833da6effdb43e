#include "conformance/audit/exposure/client_trial.hpp"

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/bed/bed.hpp"

namespace hllcheck {
namespace {

constexpr const char* kTrialUser = "hllcheck-client";

// The user's first pattern of keys that it may write; nothing if it may write any key.
std::optional<std::string> granted_pattern(const AclUser& user) {
  std::optional<std::string> first;
  for (const std::string& rule : user.rules) {
    const std::string lower = lower_case(rule);
    const std::size_t tilde = rule.find('~');
    const bool grants_writing =
        tilde != std::string::npos &&
        (lower.find('%') > tilde || lower.substr(0, tilde).find('w') != std::string::npos);
    const std::string pattern =
        grants_writing ? rule.substr(tilde + 1, rule.find_first_of(" )", tilde) - tilde - 1) : "";
    if (lower == "allkeys" || (pattern == "*" && !rule.starts_with('('))) {
      return std::nullopt;
    }
    first = first || !grants_writing ? first : pattern;
  }
  return first.value_or("");
}

// A key that the pattern matches. Without a star in it, there is only one.
std::string key_matching(std::string_view pattern, const std::string& name) {
  std::string key;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '*') {
      key += name;
    } else if (pattern[at] == '[' && pattern.find(']', at + 2) != std::string_view::npos) {
      key += pattern[at + 1] == '^' ? '~' : pattern[at + 1];
      at = pattern.find(']', at + 2);
    } else {
      key += pattern[at] == '\\' && at + 1 < pattern.size() ? pattern[++at] : pattern[at];
    }
  }
  return key;
}

std::vector<hll::Command> ways_to_store(const std::string& key, const std::string& value,
                                        const std::string& payload) {
  const std::string script = "return redis.call('set', KEYS[1], ARGV[1])";
  return {{"SET", key, value},
          {"MSET", key, value},
          {"SETNX", key, value},
          {"MSETNX", key, value},
          {"SETEX", key, "600", value},
          {"PSETEX", key, "600000", value},
          {"GETSET", key, value},
          {"APPEND", key, value},
          {"SETRANGE", key, "0", value},
          {"MSETEX", "1", key, value},
          {"RESTORE", key, "0", payload},
          {"RESTORE-ASKING", key, "0", payload},
          {"SETBIT", key, "7", "1"},
          {"BITFIELD", key, "SET", "u8", "0", "1"},
          {"EVAL", script, "1", key, value}};
}

// An administrator and a client of one server.
class TrialServer {
 public:
  TrialServer(Bed& bed, const ClientTrial& trial, const Barrier& barrier)
      : trial_(trial),
        pattern_(granted_pattern(trial.user).value_or("*")),
        admin_(bed.start(trial.target, "admin", options_for(trial.clients, barrier))),
        client_(bed.join(admin_, "client")) {
    admin_.ask({"CONFIG", "SET", "crash-memcheck-enabled", "no"});
    if (admin_.ask({"ACL", "SETUSER", kTrialUser}).is_error()) {
      return;  // the client is whoever the server takes it for
    }
    for (const std::string& rule :
         trial.user.rules) {  // one about a module's command may be refused
      admin_.ask({"ACL", "SETUSER", kTrialUser, rule});
    }
    hll::Command rest{"ACL", "SETUSER", kTrialUser, "on", "nopass"};
    rest.insert(rest.end(), barrier.acl_rules.begin(), barrier.acl_rules.end());
    admin_.need(rest);
    client_.need({"AUTH", kTrialUser, "any"});
  }

  [[nodiscard]] std::string key(const std::string& name) const {
    return key_matching(pattern_, name);
  }

  [[nodiscard]] hll::Command on_own_keys(hll::Command command) const {
    const std::span<const std::string> keys =
        keys_of(command).value_or(std::span<const std::string>());
    const auto first = static_cast<std::size_t>(keys.empty() ? 0 : keys.data() - command.data());
    for (std::size_t at = first; at < first + keys.size(); ++at) {
      command[at] = key(command[at]);
    }
    return command;
  }

  bool is_let_through(const hll::Command& command) {
    if (trial_.clients.removed_commands.contains(upper_case(command[0]))) {
      return false;
    }
    const hll::Reply reply = client_.ask(command);
    return !is_refusal_to_serve(reply) && !disowns_command(reply);
  }

  // Each of them can write any bytes, so one byte shows that it works.
  std::optional<std::string> way_to_store(const std::string& key) {
    const std::string byte = "\x01";
    admin_.ask({"SET", key, byte});
    for (const hll::Command& way : ways_to_store(key, byte, admin_.ask({"DUMP", key}).text)) {
      admin_.ask({"DEL", key});
      if (is_let_through(way) && admin_.ask({"STRLEN", key}) == hll::Reply::integer(1)) {
        return way[0];
      }
    }
    return std::nullopt;
  }

  Client& admin() { return admin_; }

 private:
  static HostOptions options_for(const Clients& clients, const Barrier& barrier) {
    HostOptions options{clients.flags};
    for (const std::string& command : barrier.removed_commands) {
      options.flags.insert(options.flags.end(), {"--rename-command", command, ""});
    }
    return options;
  }

  const ClientTrial& trial_;
  std::string pattern_;
  Client& admin_;
  Client& client_;
};

// The command that was used, if the step was made.
std::optional<std::string> make_step(TrialServer& server, const hll::Command& command,
                                     const Barrier& barrier) {
  const std::string word = upper_case(command[0]);
  if (word == "CONFIG" || (word == "SET" && barrier.values_are_stored)) {
    server.admin().ask(command);
    return word;
  }
  if (server.is_let_through(command)) {
    return word;
  }
  const bool writes_bytes = word == "SET" || word == "APPEND" || word == "SETRANGE";
  std::optional<std::string> way =
      writes_bytes ? server.way_to_store(server.key("probe")) : std::nullopt;
  return way && !server.admin().ask(command).is_error() ? way : std::nullopt;
}

}  // namespace

bool ClientTrial::can_apply_acl() const {
  bool can = false;
  Bed::run(timeout, [&](Bed& bed) {
    can = !bed.start(target, "admin").ask({"ACL", "SETUSER", kTrialUser}).is_error();
  });
  return can;
}

bool ClientTrial::gets_through(const Case& trigger, const Barrier& barrier,
                               std::vector<std::string>* commands) const {
  bool is_stopped = false;
  try {
    Bed::run(timeout, [&](Bed& bed) {
      TrialServer server(bed, *this, barrier);
      for (auto step = trigger.steps.begin(); step != trigger.steps.end() && !is_stopped; ++step) {
        const hll::Command command = server.on_own_keys(expand(*step));
        if (commands != nullptr) {
          commands->push_back(upper_case(command[0]));
        }
        const std::optional<std::string> used = make_step(server, command, barrier);
        is_stopped = !used;
        if (commands != nullptr && used) {
          commands->back() = *used;
        }
      }
    });
  } catch (const Mismatch& mismatch) {
    return mismatch.signature.kind != Kind::protocol;  // a server hangs up on more than it takes
  }
  return !is_stopped;
}

bool ClientTrial::reaches_foreign_key(const std::string& command, const Barrier& barrier) const {
  bool reaches = false;
  if (!granted_pattern(user)) {
    return false;
  }
  Bed::run(timeout, [&](Bed& bed) {
    TrialServer server(bed, *this, barrier);
    for (std::size_t arguments = 1; arguments <= 4; ++arguments) {
      for (std::size_t foreign = 1; foreign <= (command == "PFADD" ? 1 : arguments); ++foreign) {
        hll::Command call(arguments + 1, server.key("k"));
        call[0] = command;
        call[foreign] =
            "\x01"
            "foreign\x02";
        reaches = reaches || server.is_let_through(call);
      }
    }
  });
  return reaches;
}

}  // namespace hllcheck
