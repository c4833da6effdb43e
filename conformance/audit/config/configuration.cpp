#include "conformance/audit/config/configuration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <sstream>

#include "harness/base/text.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/target/recipes.hpp"
#include "harness/target/server.hpp"

namespace hllcheck {
namespace {

// Every version refuses this value, and quotes it.
constexpr const char* kStopMark = "hllcheck-stops-here";

hll::Reply ask_once(const Target& target, const hll::Command& command, Duration timeout) {
  const std::unique_ptr<Host> host = target.host({});
  return host->connect()->ask(command, timeout).value_or(hll::Reply{});
}

std::map<std::string, std::string> settings_of(const Target& target, Duration timeout) {
  const std::vector<hll::Reply> words = ask_once(target, {"CONFIG", "GET", "*"}, timeout).elements;
  std::map<std::string, std::string> settings;
  for (std::size_t at = 0; at + 1 < words.size(); at += 2) {
    settings[words[at].text] = words[at + 1].text;
  }
  return settings;
}

// Those that the candidate knows, and would have otherwise.
std::vector<Directive> settings_that_differ(const std::map<std::string, std::string>& running,
                                            const Target& candidate, Duration timeout) {
  std::vector<Directive> directives;
  for (const auto& [name, own] : settings_of(candidate, timeout)) {
    if (const auto theirs = running.find(name); theirs != running.end() && theirs->second != own) {
      const bool is_list = theirs->second.find(' ') != std::string::npos &&
                           theirs->second.find_first_of("\"'") == std::string::npos;
      directives.push_back(
          {name, is_list ? split_words(theirs->second) : std::vector{theirs->second}});
    }
  }
  std::erase_if(directives,
                [](const Directive& one) { return handling_of(one) == Handling::dropped; });
  return directives;
}

// The line after the one that quotes the directive, or else what looks most like a complaint.
std::string complaint_about_config(const std::string& log) {
  const std::vector<std::string_view> lines = lines_of(log);
  const auto quoting = std::find_if(lines.begin(), lines.end(),
                                    [](std::string_view line) { return line.starts_with(">>> "); });
  return quoting != lines.end() && quoting + 1 != lines.end() ? std::string(quoting[1])
                                                              : complaint_in(log);
}

// What it says if it does not start. If `only_reads`, it is stopped as soon as it has read the
// directives, so that none takes effect.
std::optional<std::string> objection_to(const Target& target, std::span<const Directive> directives,
                                        bool only_reads) {
  HostOptions options{.flags = flags_of(directives)};
  if (only_reads) {
    options.flags.insert(options.flags.end(), {"--daemonize", kStopMark});
  }
  try {
    const std::unique_ptr<Host> started = target.host(options);
  } catch (const LockedOut&) {
    return std::nullopt;
  } catch (const StartFailure& failure) {
    if (failure.failure.log.find(kStopMark) == std::string::npos) {
      return complaint_about_config(failure.failure.log);
    }
  }
  return std::nullopt;
}

// Some directives clash only with an earlier one, so each part is tried after all that was
// accepted.
void sort_out(const Target& target, std::span<const Directive> part, bool only_reads,
              std::vector<Directive>& accepted, std::vector<Refusal>& refusals) {
  std::vector<Directive> all = accepted;
  all.insert(all.end(), part.begin(), part.end());
  const std::optional<std::string> objection =
      part.empty() ? std::nullopt : objection_to(target, all, only_reads);
  if (!objection) {
    accepted = std::move(all);
  } else if (part.size() == 1) {
    refusals.push_back({part.front(), *objection});
  } else {
    sort_out(target, part.first(part.size() / 2), only_reads, accepted, refusals);
    sort_out(target, part.subspan(part.size() / 2), only_reads, accepted, refusals);
  }
}

// Of the dropped ones, those that do nothing while they are read, with no secret in them.
std::vector<Directive> safe_to_read(std::span<const Directive> directives) {
  std::vector<Directive> safe;
  for (Directive one : directives) {
    const auto holds = [&](const char* part) { return one.name.find(part) != std::string::npos; };
    const bool acts_at_once = one.name == "dir" || one.name == "include" || holds("logfile") ||
                              holds("module") || holds("storage") || one.name == "sentinel";
    if (handling_of(one) == Handling::dropped && !acts_at_once) {
      const bool is_secret =
          holds("pass") || one.name.ends_with("auth") || holds("secret") || holds("token");
      one.arguments = is_secret ? std::vector<std::string>{"secret"} : one.arguments;
      safe.push_back(std::move(one));
    }
  }
  return safe;
}

// A wrapper may bring users of its own.
std::vector<Directive> users_of(const Target& target, Duration timeout) {
  std::vector<Directive> users;
  for (const hll::Reply& line : ask_once(target, {"ACL", "LIST"}, timeout).elements) {
    std::istringstream text(line.text);
    std::vector<std::string> words(std::istream_iterator<std::string>(text), {});
    if (words.size() > 1 && words[1] != "hllcheck") {
      users.push_back({"user", {words.begin() + 1, words.end()}});
    }
  }
  return users;
}

void put_under(std::unique_ptr<Target>& target, std::span<const Directive> directives,
               Duration timeout, std::vector<Refusal>& refusals, Clients& clients) {
  std::vector<Directive> accepted =
      target->facts().is_ours ? users_of(*target, timeout) : std::vector<Directive>();
  const auto is_used = [](const Directive& one) { return handling_of(one) != Handling::dropped; };
  std::vector<Directive> used;
  std::copy_if(directives.begin(), directives.end(), std::back_inserter(used), is_used);
  clients = clients_under(accepted);
  if (directives.empty()) {
    return;
  }
  std::vector<Directive> taken;
  std::vector<Directive> read;
  sort_out(*target, used, false, taken, refusals);
  sort_out(*target, safe_to_read(directives), true, read, refusals);
  // A user that this version refuses still says who the clients are.
  std::copy_if(used.begin(), used.end(), std::back_inserter(accepted),
               [](const Directive& one) { return one.name == "user"; });
  std::copy_if(taken.begin(), taken.end(), std::back_inserter(accepted),
               [](const Directive& one) { return one.name != "user"; });
  clients = clients_under(accepted);
  std::erase_if(taken, [](const Directive& one) { return handling_of(one) != Handling::kept; });
  target = target->with_flags(flags_of(taken));
}

}  // namespace

Configuration configure(std::vector<std::unique_ptr<Target>>& targets, const std::string& file,
                        std::vector<Directive> directives, Duration timeout, Results& results) {
  Configuration configuration{file, !file.empty(), std::move(directives),
                              std::vector<std::vector<Refusal>>(targets.size()),
                              std::vector<Clients>(targets.size(), clients_under({}))};
  const TargetFacts first = targets.front()->facts();
  const bool follows_first = file.empty() && !first.is_ours && targets.back()->facts().is_ours;
  const std::map<std::string, std::string> running =
      follows_first ? settings_of(*targets.front(), timeout) : std::map<std::string, std::string>();
  if (follows_first && running.empty()) {
    results.add_note(first.name +
                     " does not tell its settings, so the candidates run with their defaults. Give "
                     "its file to --config.");
  }
  configuration.origin = running.empty() ? file : "the settings of " + first.name;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (!targets[i]->facts().is_ours) {
      continue;
    }
    try {
      const std::vector<Directive> own = running.empty()
                                             ? configuration.directives
                                             : settings_that_differ(running, *targets[i], timeout);
      if (!running.empty()) {
        configuration.directives.insert(configuration.directives.end(), own.begin(), own.end());
      }
      put_under(targets[i], own, timeout, configuration.refusals[i], configuration.clients[i]);
    } catch (const Untestable& error) {
      if (!configuration.origin.empty()) {
        results.leave_out(
            fmt::format("{} under {}", targets[i]->facts().name, configuration.origin),
            error.what(), configuration.is_a_file);
      }
    }
  }
  return configuration;
}

}  // namespace hllcheck
