// Finds the lines of a configuration and of its ACL file with which a version does not start.
#include <fmt/format.h>

#include "conformance/audit/config/configuration.hpp"
#include "harness/base/text.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/target/server.hpp"

namespace hllcheck::conformance {
namespace {

// Every version refuses this value and quotes it, which shows that it read all the flags before it.
constexpr const char* kStopMark = "hllcheck-stops-here";

constexpr const char* kAclFile = "audited.acl";

// The line after the one that quotes the directive, or else what looks most like a complaint.
std::string complaint_about_config(const std::string& log) {
  if (std::string_view rest = text_after(log, std::string(kAclFile) + ":"); !rest.empty()) {
    rest.remove_prefix(std::min(rest.find_first_not_of("0123456789: "), rest.size()));
    return std::string(trimmed(text_before(text_before(rest, "\n"), "WARNING:")));
  }
  const std::vector<std::string_view> lines = lines_of(log);
  const auto quoting =
      std::ranges::find_if(lines, [](std::string_view line) { return line.starts_with(">>> "); });
  return quoting != lines.end() && quoting + 1 != lines.end() ? std::string(quoting[1])
                                                              : complaint_in(log);
}

std::string acl_line(const Directive& directive) {
  if (directive.name != "user") {
    return directive.name == kAclComment ? "# a comment\n" : "no user\n";
  }
  const std::string name = directive.arguments.empty() ? "" : directive.arguments[0];
  return fmt::format("user {} {}\n", name, joined(rules_with_made_up_passwords(directive), " "));
}

// Returns the server's error if it does not start. With `only_reads`, the server exits as soon as
// it has read the directives, so that none of them takes effect.
std::optional<std::string> start_error(const Target& target, std::span<const Directive> directives,
                                       bool only_reads) {
  const auto is_in_acl_file = std::mem_fn(&Directive::is_in_acl_file);
  HostOptions options{.flags = flags_of(filtered(directives, std::not_fn(is_in_acl_file)))};
  // A server is stricter with an ACL file than with the same users as directives.
  const ScratchFolder folder;
  if (std::ranges::any_of(directives, is_in_acl_file)) {
    write_file(folder.path() / kAclFile,
               joined(mapped(filtered(directives, is_in_acl_file), acl_line), ""));
    options.files = {{folder.path() / kAclFile, kAclFile}};
    extend(options.flags, {"--aclfile", kAclFile});
  }
  if (only_reads) {
    extend(options.flags, {"--daemonize", kStopMark});
  }
  try {
    const std::unique_ptr<Host> started = target.host(options);
  } catch (const LockedOut&) {
    return std::nullopt;
  } catch (const StartFailure& failure) {
    if (!failure.mentions(kStopMark)) {
      return complaint_about_config(failure.failure.log);
    }
  }
  return std::nullopt;
}

// A server may quote the line that it refuses.
std::string without_value_of(const Directive& directive, std::string complaint) {
  const std::string shown = directive_text(directive);
  for (const std::string& word : directive.arguments) {
    const bool is_safe =
        contains(shown, word) || (directive.name == "user" && is_plain_rule("(" + word + ")"));
    if (!is_safe && contains(complaint, word)) {
      complaint =
          "the line is refused with an error that is not shown, because it quotes the value";
    }
  }
  return complaint;
}

// The first rule with which the user is refused; empty if it is refused even without any.
std::string refused_rule(const Target& target, const Directive& user,
                         std::vector<Directive> accepted) {
  const std::vector<std::string> rules = rules_with_made_up_passwords(user);
  accepted.push_back({"user", {user.arguments[0]}, user.place, user.is_in_acl_file});
  std::size_t tried = 0;
  while (tried < rules.size() && !start_error(target, accepted, false)) {
    accepted.back().arguments.push_back(rules[tried++]);
  }
  if (tried == 0) {
    return "";
  }
  // Any other word may be a password whose ">" prefix was forgotten, so it is not quoted.
  return is_plain_rule(rules[tried - 1]) ? "the rule " + abridged(rules[tried - 1], 80)
                                         : fmt::format("rule number {}", tried);
}

// Some directives clash only with an earlier one, so each part is tried after all that was
// accepted.
void bisect_refusals(const Target& target, std::span<const Directive> part, bool only_reads,
                     std::vector<Directive>& accepted, std::vector<Refusal>& refusals) {
  std::vector<Directive> all = accepted;
  extend(all, part);
  const std::optional<std::string> error =
      part.empty() ? std::nullopt : start_error(target, all, only_reads);
  if (!error) {
    accepted = std::move(all);
  } else if (part.size() == 1) {
    const Directive& one = part.front();
    const bool has_rules = one.name == "user" && one.arguments.size() > 1;
    refusals.push_back(
        {one, without_value_of(one, *error), has_rules ? refused_rule(target, one, accepted) : ""});
  } else {
    bisect_refusals(target, part.first(part.size() / 2), only_reads, accepted, refusals);
    bisect_refusals(target, part.subspan(part.size() / 2), only_reads, accepted, refusals);
  }
}

// The dropped directives that have no effect while they are being read, with their secrets
// replaced.
std::vector<Directive> safe_to_read(std::span<const Directive> directives) {
  std::vector<Directive> safe;
  for (Directive one : directives) {
    const auto name_has = [&](const char* part) {
      return one.name.find(part) != std::string::npos;
    };
    const bool acts_at_once = one.name == "dir" || one.name == "include" || name_has("logfile") ||
                              name_has("module") || name_has("storage") || one.name == "sentinel";
    if (!is_used(one) && !acts_at_once) {
      const bool is_secret =
          name_has("pass") || one.name.ends_with("auth") || name_has("secret") || name_has("token");
      one.arguments = is_secret ? std::vector<std::string>{"secret"} : one.arguments;
      safe.push_back(std::move(one));
    }
  }
  return safe;
}

// Redis 8 keeps a directive that it does not know for its modules, and refuses it only once it has
// loaded them. So such directives need a full start. That is safe, because no setting has their
// name.
void try_late_refusals(const Target& target, std::span<const Directive> read, Duration timeout,
                       std::vector<Refusal>& refusals) {
  const std::vector<Directive> made_up{{"hllcheck-no-such-directive", {"x"}}};
  if (read.empty() || start_error(target, made_up, true)) {
    return;
  }
  const auto question = [](const Directive& one) {
    return hll::Command{"CONFIG", "GET", one.name};
  };
  const std::vector<hll::Reply> settings = ask_harmlessly(target, mapped(read, question), timeout);
  for (std::size_t i = 0; i < settings.size(); ++i) {
    const std::vector<Directive> alone{{read[i].name, {"no"}}};
    if (!settings[i].is_error() && settings[i].elements.empty() &&
        start_error(target, alone, false)) {
      refusals.push_back({read[i], "unknown directive"});
    }
  }
}

}  // namespace

std::vector<Directive> try_directives(const Target& target, std::span<const Directive> directives,
                                      Duration timeout, std::vector<Refusal>& refusals) {
  std::vector<Directive> taken;
  std::vector<Directive> read;
  bisect_refusals(target, filtered(directives, is_used), false, taken, refusals);
  bisect_refusals(target, safe_to_read(directives), true, read, refusals);
  try_late_refusals(target, read, timeout, refusals);
  return taken;
}

}  // namespace hllcheck::conformance
