#include "conformance/audit/config/configuration.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/target/recipes.hpp"
#include "harness/target/server.hpp"

namespace hllcheck::conformance {
namespace {

// Every version refuses this value and quotes it, which shows that it read all the flags before it.
constexpr const char* kStopMark = "hllcheck-stops-here";

bool is_used(const Directive& directive) { return handling_of(directive) != Handling::dropped; }

// The running server's settings that the scratch server knows, and has other values for.
std::vector<Directive> settings_that_differ(const Settings& running, const Settings& scratch) {
  std::vector<Directive> directives;
  for (const auto& [name, own] : scratch) {
    if (const auto theirs = running.find(name); theirs != running.end() && theirs->second != own) {
      const bool is_list = theirs->second.find(' ') != std::string::npos &&
                           theirs->second.find_first_of("\"'") == std::string::npos;
      directives.push_back(
          {name, is_list ? split_words(theirs->second) : std::vector{theirs->second}});
    }
  }
  return filtered(directives, is_used);
}

// The line after the one that quotes the directive, or else what looks most like a complaint.
std::string complaint_about_config(const std::string& log) {
  const std::vector<std::string_view> lines = lines_of(log);
  const auto quoting =
      std::ranges::find_if(lines, [](std::string_view line) { return line.starts_with(">>> "); });
  return quoting != lines.end() && quoting + 1 != lines.end() ? std::string(quoting[1])
                                                              : complaint_in(log);
}

// Returns the server's error if it does not start. With `only_reads`, the server exits as soon as
// it has read the directives, so that none of them takes effect.
std::optional<std::string> start_error(const Target& target, std::span<const Directive> directives,
                                       bool only_reads) {
  HostOptions options{.flags = flags_of(directives)};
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
    if (shown.find(word) == std::string::npos && complaint.find(word) != std::string::npos) {
      complaint = "it refuses the line; its words are left out, since they quote the value";
    }
  }
  return complaint;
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
    refusals.push_back({part.front(), without_value_of(part.front(), *error)});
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
    const auto holds = [&](const char* part) { return one.name.find(part) != std::string::npos; };
    const bool acts_at_once = one.name == "dir" || one.name == "include" || holds("logfile") ||
                              holds("module") || holds("storage") || one.name == "sentinel";
    if (!is_used(one) && !acts_at_once) {
      const bool is_secret =
          holds("pass") || one.name.ends_with("auth") || holds("secret") || holds("token");
      one.arguments = is_secret ? std::vector<std::string>{"secret"} : one.arguments;
      safe.push_back(std::move(one));
    }
  }
  return safe;
}

// Redis 8 keeps a directive that it does not know for its modules, and refuses it only once it has
// loaded them. So those must be tried on a whole start, which is safe: no setting has their name.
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
      refusals.push_back({read[i], "it does not know the directive"});
    }
  }
}

class Configurer {
 public:
  Configurer(Configuration& configuration, Duration timeout, Results& results)
      : configuration_(configuration), timeout_(timeout), results_(results) {}

  void from_file(std::unique_ptr<Target>& target, std::size_t index) {
    // A wrapper may add users and limits of its own. A user that this version refuses still counts
    // as a client.
    std::vector<Directive> all = read_server(*target, timeout_).for_exposure;
    std::erase_if(all, [](const Directive& one) {
      return one.name == "user" && one.arguments[0] == "hllcheck";
    });
    extend(all, configuration_.directives);
    configuration_.clients[index] = clients_under(all);
    apply(target, index, configuration_.directives);
  }

  void from_server(std::unique_ptr<Target>& target, std::size_t index, const Target& running) {
    if (!servers_.contains(&running)) {
      servers_[&running] = read_server(running, timeout_);
    }
    const ServerSettings& server = servers_[&running];
    configuration_.clients[index] = clients_under(server.for_exposure);
    configuration_.clients[index].are_known = !server.users.empty();
    if (server.users.empty()) {
      results_.leave_out("Which users of " + running.facts().name + " can reach a fault",
                         "it does not answer ACL LIST, so every fault counts as within reach",
                         false);
    }
    if (target.get() == &running) {
      return;
    }
    Settings theirs = server.settings;
    if (theirs.empty()) {
      results_.add_note(running.facts().name +
                        " does not tell its settings, so scratch servers run with their defaults. "
                        "Give its file to --config.");
      theirs["hll-sparse-max-bytes"] = std::to_string(running.facts().sparse_limit);
    }
    const std::vector<Directive> own =
        settings_that_differ(theirs, read_server(*target, timeout_).settings);
    if (!configuration_.is_a_file && !server.settings.empty()) {
      configuration_.origin = "the settings of " + running.facts().name;
      extend(configuration_.directives, own);
      extend(configuration_.directives, server.users);
    }
    apply(target, index, own);
  }

 private:
  void apply(std::unique_ptr<Target>& target, std::size_t index,
             std::span<const Directive> directives) {
    if (directives.empty()) {
      return;
    }
    try {
      std::vector<Refusal>& refusals = configuration_.refusals[index];
      std::vector<Directive> taken;
      std::vector<Directive> read;
      bisect_refusals(*target, filtered(directives, is_used), false, taken, refusals);
      bisect_refusals(*target, safe_to_read(directives), true, read, refusals);
      try_late_refusals(*target, read, timeout_, refusals);
      std::erase_if(taken, [](const Directive& one) { return handling_of(one) != Handling::kept; });
      target = target->with_flags(flags_of(taken));
    } catch (const Untestable& error) {
      results_.leave_out(fmt::format("{} under your settings", target->facts().name), error.what(),
                         configuration_.is_a_file);
    }
  }

  Configuration& configuration_;
  Duration timeout_;
  Results& results_;
  std::map<const Target*, ServerSettings> servers_;
};

}  // namespace

Configuration configure(std::vector<std::unique_ptr<Target>>& targets,
                        std::span<const Target* const> running, const std::string& file,
                        std::vector<Directive> directives, const RunContext& context,
                        Results& results) {
  Configuration configuration{file, !file.empty(), std::move(directives),
                              std::vector<std::vector<Refusal>>(targets.size()),
                              std::vector<Clients>(targets.size())};
  Configurer configurer(configuration, context.timeout, results);
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const Target* source = running[i] != nullptr || !file.empty() ? running[i] : running.front();
    source != nullptr ? configurer.from_server(targets[i], i, *source)
                      : configurer.from_file(targets[i], i);
  }
  return configuration;
}

}  // namespace hllcheck::conformance
