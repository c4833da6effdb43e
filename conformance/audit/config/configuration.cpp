#include "conformance/audit/config/configuration.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/system/words.hpp"

namespace hllcheck::conformance {
namespace {

// The running server's settings that the test server also has, but with a different value.
std::vector<Directive> settings_that_differ(const Settings& running,
                                            const Settings& of_test_server) {
  std::vector<Directive> directives;
  for (const auto& [name, own] : of_test_server) {
    if (const auto theirs = running.find(name); theirs != running.end() && theirs->second != own) {
      const bool is_list = theirs->second.find(' ') != std::string::npos &&
                           theirs->second.find_first_of("\"'") == std::string::npos;
      directives.push_back(
          {name, is_list ? split_words(theirs->second) : std::vector{theirs->second}});
    }
  }
  return filtered(directives, is_used);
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
      results_.leave_out("Which ACL users of " + running.facts().name + " can trigger a bug",
                         "the server did not return its users for ACL LIST, so the audit assumes "
                         "that a client can trigger every bug",
                         false);
    }
    if (target.get() == &running) {
      return;
    }
    Settings theirs = server.settings;
    if (theirs.empty()) {
      results_.add_note(
          running.facts().name +
          " did not return its settings for CONFIG GET, so the test servers use their defaults. To "
          "audit your own settings, give the server's configuration file to --config.");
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
      std::vector<Directive> taken =
          try_directives(*target, directives, timeout_, configuration_.refusals[index]);
      std::erase_if(taken, [](const Directive& one) { return handling_of(one) != Handling::kept; });
      target = target->with_flags(flags_of(taken));
    } catch (const Untestable& error) {
      results_.leave_out(fmt::format("{} with your settings", target->facts().name), error.what(),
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
