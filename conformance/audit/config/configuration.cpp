#include "conformance/audit/config/configuration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>

#include "conformance/audit/config/running_server.hpp"
#include "harness/base/text.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/target/recipes.hpp"
#include "harness/target/server.hpp"

namespace hllcheck::conformance {
namespace {

// Every version refuses this value, and quotes it.
constexpr const char* kStopMark = "hllcheck-stops-here";

// Those that the new version knows, and would have otherwise.
std::vector<Directive> settings_that_differ(const Settings& running, const Settings& new_versions) {
  std::vector<Directive> directives;
  for (const auto& [name, own] : new_versions) {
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
  const auto quoting =
      std::ranges::find_if(lines, [](std::string_view line) { return line.starts_with(">>> "); });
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
void sort_out(const Target& target, std::span<const Directive> part, bool only_reads,
              std::vector<Directive>& accepted, std::vector<Refusal>& refusals) {
  std::vector<Directive> all = accepted;
  extend(all, part);
  const std::optional<std::string> objection =
      part.empty() ? std::nullopt : objection_to(target, all, only_reads);
  if (!objection) {
    accepted = std::move(all);
  } else if (part.size() == 1) {
    refusals.push_back({part.front(), without_value_of(part.front(), *objection)});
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

// Redis 8 keeps a directive that it does not know for its modules, and refuses it only once it has
// loaded them. So those must be tried on a whole start, which is safe: no setting has their name.
void try_late_refusals(const Target& target, std::span<const Directive> read, Duration timeout,
                       std::vector<Refusal>& refusals) {
  const std::vector<Directive> made_up{{"hllcheck-no-such-directive", {"x"}}};
  if (read.empty() || objection_to(target, made_up, true)) {
    return;
  }
  std::vector<hll::Command> questions;
  for (const Directive& directive : read) {
    questions.push_back({"CONFIG", "GET", directive.name});
  }
  const std::vector<hll::Reply> settings = ask_harmlessly(target, questions, timeout);
  for (std::size_t i = 0; i < settings.size(); ++i) {
    const std::vector<Directive> alone{{read[i].name, {"no"}}};
    if (!settings[i].is_error() && settings[i].elements.empty() &&
        objection_to(target, alone, false)) {
      refusals.push_back({read[i], "it does not know the directive"});
    }
  }
}

void put_under(std::unique_ptr<Target>& target, std::span<const Directive> directives,
               Duration timeout, std::vector<Refusal>& refusals) {
  std::vector<Directive> used;
  std::ranges::copy_if(directives, std::back_inserter(used),
                       [](const Directive& one) { return handling_of(one) != Handling::dropped; });
  std::vector<Directive> taken;
  std::vector<Directive> read;
  sort_out(*target, used, false, taken, refusals);
  sort_out(*target, safe_to_read(directives), true, read, refusals);
  try_late_refusals(*target, read, timeout, refusals);
  std::erase_if(taken, [](const Directive& one) { return handling_of(one) != Handling::kept; });
  target = target->with_flags(flags_of(taken));
}

class Configurer {
 public:
  Configurer(Configuration& configuration, Duration timeout, Results& results)
      : configuration_(configuration), timeout_(timeout), results_(results) {}

  void from_file(std::unique_ptr<Target>& target, std::size_t place) {
    // A wrapper may bring users and limits of its own. A user that this version refuses still says
    // who the clients are.
    std::vector<Directive> all = read_server(*target, timeout_).directives_for_reach();
    std::erase_if(all, [](const Directive& one) {
      return one.name == "user" && one.arguments[0] == "hllcheck";
    });
    extend(all, configuration_.directives);
    configuration_.clients[place] = clients_under(all);
    apply(target, place, configuration_.directives);
  }

  void from_server(std::unique_ptr<Target>& target, std::size_t place, const Target& running) {
    if (!servers_.contains(&running)) {
      servers_[&running] = read_server(running, timeout_);
    }
    const ServerSettings& server = servers_[&running];
    configuration_.clients[place] = clients_under(server.directives_for_reach());
    configuration_.clients[place].are_known = !server.users.empty();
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
      for (const std::vector<Directive>* some : {&own, &server.users}) {
        configuration_.directives.insert(configuration_.directives.end(), some->begin(),
                                         some->end());
      }
    }
    apply(target, place, own);
  }

 private:
  void apply(std::unique_ptr<Target>& target, std::size_t place,
             std::span<const Directive> directives) {
    try {
      if (!directives.empty()) {
        put_under(target, directives, timeout_, configuration_.refusals[place]);
      }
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
                        std::vector<Directive> directives, Duration timeout, Results& results) {
  Configuration configuration{file, !file.empty(), std::move(directives),
                              std::vector<std::vector<Refusal>>(targets.size()),
                              std::vector<Clients>(targets.size())};
  Configurer configurer(configuration, timeout, results);
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const Target* source = running[i] != nullptr || !file.empty() ? running[i] : running.front();
    source != nullptr ? configurer.from_server(targets[i], i, *source)
                      : configurer.from_file(targets[i], i);
  }
  return configuration;
}

}  // namespace hllcheck::conformance
