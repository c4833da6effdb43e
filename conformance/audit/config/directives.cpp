#include "conformance/audit/config/directives.hpp"

#include <cstdlib>
#include <map>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

bool has_part(const std::string& name, std::initializer_list<std::string_view> parts) {
  std::string padded = "-" + name + "-";
  std::replace_if(
      padded.begin(), padded.end(), [](char c) { return c == '_' || c == '.'; }, '-');
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return padded.find(part) != std::string::npos; });
}

// Whether it names a file, an address, a peer or a secret. Parts of the name are matched, so that
// directives of later releases and of forks are recognized too.
bool is_external(const Directive& directive) {
  const auto is_a_path = [](const std::string& word) {
    return word.find('/') != std::string::npos;
  };
  return has_part(
             directive.name,
             {"file-",   "filename-", "-dir-", "dirname-", "-path",    "-port-",     "-bind-",
              "socket",  "-host",     "-addr", "-url-",    "-tls-",    "-rdma-",     "-cluster-",
              "-repl-",  "replica",   "slave", "master",   "primary",  "-sentinel-", "syslog",
              "module",  "cpulist",   "-s3-",  "pass-",    "password", "auth-",      "secret",
              "-token-", "-oom-",     "-log-", "shutdown"}) ||
         is_among(directive.name,
                  {"include", "daemonize", "supervised", "save", "appendonly", "loglevel",
                   "protected-mode", "storage-provider", "import-mode"}) ||
         std::ranges::any_of(directive.arguments, is_a_path);
}

// "(~a:* +get)" is one rule, however the line was split.
std::vector<std::string> with_whole_selectors(std::span<const std::string> words) {
  std::vector<std::string> rules;
  for (const std::string& word : words) {
    if (!rules.empty() && rules.back().starts_with('(') && !rules.back().ends_with(')')) {
      rules.back() += " " + word;
    } else {
      rules.push_back(word);
    }
  }
  return rules;
}

bool is_password(const std::string& rule) { return rule.find_first_of("><#!") == 0; }

std::vector<std::string> rules_without_passwords(std::span<const std::string> words) {
  return filtered(with_whole_selectors(words), std::not_fn(is_password));
}

bool is_on(const AclUser& user) {
  const auto last =
      std::find_if(user.rules.rbegin(), user.rules.rend(), [](const std::string& rule) {
        return is_among(lower_case(rule), {"on", "off", "reset"});
      });
  return last != user.rules.rend() && lower_case(*last) == "on";
}

// "2gb" is 2^31, and "2g" is 2 * 10^9.
double bytes_in(const std::string& size) {
  char* unit = nullptr;
  const std::string text = lower_case(size);
  double bytes = std::strtod(text.c_str(), &unit);
  const std::string_view letters = unit;
  const std::size_t power = letters.empty() ? 0 : std::string_view("kmg").find(letters[0]) + 1;
  for (std::size_t i = 0; i < power; ++i) {
    bytes *= letters.ends_with('b') ? 1024 : 1000;
  }
  return bytes;
}

}  // namespace

Handling handling_of(const Directive& directive) {
  if (directive.is_in_acl_file ||
      is_among(directive.name,
               {"user", "rename-command", "maxmemory", "maxmemory-clients", "maxclients", "timeout",
                "proto-max-bulk-len", "client-query-buffer-limit", "client-output-buffer-limit"})) {
    return Handling::kept_for_exposure;
  }
  const bool only_tunes = has_part(directive.name, {"lazy"}) ||
                          is_among(directive.name, {"crash-log-enabled", "enable-module-command"});
  return is_external(directive) && !only_tunes ? Handling::dropped : Handling::kept;
}

std::string directive_text(const Directive& directive) {
  const std::vector<std::string>& arguments = directive.arguments;
  if (directive.is_in_acl_file && directive.name != "user") {
    return directive.name == kAclComment ? "a comment in the ACL file"
                                         : "a line in the ACL file that does not define a user";
  }
  if (handling_of(directive) == Handling::dropped || arguments.empty()) {
    return directive.name;
  }
  if (is_among(directive.name, {"user", "rename-command"})) {
    return directive.name + " " + abridged(arguments[0], 40);
  }
  // Even for an unknown directive, a number or a yes or no is safe to show.
  const std::string value = joined(arguments, " ");
  const bool is_plain =
      is_among(lower_case(value), {"yes", "no"}) ||
      (value.find_first_of("-0123456789") == 0 &&
       lower_case(value).find_first_not_of("-0123456789 kmgb%") == std::string::npos);
  return directive.name + (is_plain ? " " + abridged(value, 40) : "");
}

bool is_plain_rule(const std::string& word) {
  const auto is_plain = [](std::string_view part) {
    const std::string rule = lower_case(part);
    return rule.find_first_of("~%&") == 0 || rule.starts_with("db=") ||
           (rule.find_first_of("+-") == 0 &&
            rule.find_first_not_of("abcdefghijklmnopqrstuvwxyz@|._-", 1) == std::string::npos) ||
           is_among(rule,
                    {"on", "off", "nopass", "resetpass", "reset", "allkeys", "resetkeys",
                     "allchannels", "resetchannels", "allcommands", "nocommands", "alldbs",
                     "resetdbs", "clearselectors", "sanitize-payload", "skip-sanitize-payload"});
  };
  return word.starts_with('(') ? std::ranges::all_of(split_at(word, " ()"), is_plain)
                               : is_plain(word);
}

std::vector<std::string> rules_with_made_up_passwords(const Directive& user) {
  constexpr std::size_t kHashDigits = 64;
  std::vector<std::string> rules =
      with_whole_selectors(std::span(user.arguments).subspan(user.arguments.empty() ? 0 : 1));
  for (std::string& rule : rules) {
    const bool is_bad_hash = rule.find_first_of("#!") == 0 &&
                             (rule.size() != 1 + kHashDigits ||
                              rule.find_first_not_of("0123456789abcdef", 1) != std::string::npos);
    rule = is_password(rule) ? (is_bad_hash ? "#made-up" : ">made-up") : rule;
  }
  return rules;
}

std::vector<std::string> flags_of(std::span<const Directive> directives) {
  std::vector<std::string> flags;
  for (const Directive& directive : directives) {
    std::vector<std::string> arguments = directive.arguments;
    if (directive.name == "user") {
      arguments.resize(std::min<std::size_t>(arguments.size(), 1));
      extend(arguments, rules_with_made_up_passwords(directive));
    } else if (directive.name == "rename-command" && arguments.size() == 2 &&
               !arguments[1].empty()) {
      arguments[1] = "renamed-" + arguments[0];
    }
    flags.push_back("--" + directive.name);
    // An argument that looks like a flag would be taken for another directive.
    for (const std::string& argument : arguments) {
      flags.push_back(argument.starts_with("--") ? " " + argument : argument);
    }
  }
  return flags;
}

std::vector<Directive> users_listed(const hll::Reply& list) {
  std::vector<Directive> users;
  for (const hll::Reply& line : list.elements) {
    const std::vector<std::string> words = acl_words(line.text);
    if (words.size() > 1) {
      users.push_back({"user", {words[1]}});
      extend(users.back().arguments, rules_without_passwords(std::span(words).subspan(2)));
    }
  }
  return users;
}

Clients clients_under(std::span<const Directive> directives) {
  Clients clients;
  std::map<std::string, AclUser> users{{"default", {"default", {"on", "~*", "+@all"}}}};
  std::map<std::string, double> limits{{"proto-max-bulk-len", 0}, {"client-query-buffer-limit", 0}};
  for (const Directive& directive : directives) {
    const std::vector<std::string>& words = directive.arguments;
    if (words.empty() || words[0].empty()) {
      continue;
    }
    if (directive.name == "user") {
      users[words[0]] = {words[0], rules_without_passwords(std::span(words).subspan(1))};
    } else if (directive.name == "rename-command") {
      clients.renamed_commands.insert(upper_case(words[0]));
      if (words.size() == 2 && words[1].empty()) {  // whoever knows a new name can still run it
        clients.removed_commands.insert(upper_case(words[0]));
      }
    } else if (is_among(directive.name, {"loadmodule", "replicaof", "slaveof"})) {
      clients.has_other_writers = clients.has_other_writers || lower_case(words[0]) != "no";
    } else if (limits.contains(directive.name)) {
      limits[directive.name] = bytes_in(words[0]);
      clients.bulk_limit = directive.name == "proto-max-bulk-len" ? words[0] : clients.bulk_limit;
    }
  }
  for (auto& [name, user] : users) {
    if (is_on(user)) {
      clients.users.push_back(std::move(user));
    }
  }
  clients.may_send_huge_element = std::ranges::all_of(
      limits, [](const auto& limit) { return limit.second >= bytes_in("2gb"); });
  return clients;
}

}  // namespace hllcheck::conformance
