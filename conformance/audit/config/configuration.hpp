// Starts the targets of an audit with the user's configuration.
#pragma once

#include "conformance/audit/config/directives.hpp"
#include "conformance/audit/upgrade/upgrade.hpp"

namespace hllcheck::conformance {

using Settings = std::map<std::string, std::string>;

/// What a server says about itself. Each part is empty if the server does not report it.
struct ServerSettings {
  Settings settings;
  /// Without any password.
  std::vector<Directive> users;
  /// The users, and all else that decides who can trigger a bug.
  std::vector<Directive> for_exposure;
};

ServerSettings read_server(const Target& target, Duration timeout);

/// For commands that only read. If the target cannot be asked one, or fails on it, the reply is an
/// error.
std::vector<hll::Reply> ask_harmlessly(const Target& target,
                                       const std::vector<hll::Command>& commands, Duration timeout);

struct Refusal {
  Directive directive;
  /// The server's error message.
  std::string complaint;
  /// For an ACL user: the first rule that is refused, described without any secret.
  std::string rule;
};

/// Finds the directives with which the target does not start, and returns the others. Throws
/// Untestable if the target does not accept flags.
std::vector<Directive> try_directives(const Target& target, std::span<const Directive> directives,
                                      Duration timeout, std::vector<Refusal>& refusals);

struct Configuration {
  /// Where it comes from; empty for each version's defaults.
  std::string origin;
  /// A directive in a file that the new version refuses blocks the upgrade. A setting that a
  /// running server reports does not, since it may be only that server's default.
  bool is_a_file = false;
  std::vector<Directive> directives;
  /// By target: the directives with which it does not start, and which it therefore runs without.
  std::vector<std::vector<Refusal>> refusals;
  /// By target.
  std::vector<Clients> clients;
};

/// Replaces each target with one that has `directives`, which come from `file`. Without a file, and
/// if the old server is running, the targets get its settings and users. `running` has, by target,
/// the running server that the target is or stands in for, or else null. What cannot be done goes
/// to `results`.
Configuration configure(std::vector<std::unique_ptr<Target>>& targets,
                        std::span<const Target* const> running, const std::string& file,
                        std::vector<Directive> directives, const RunContext& context,
                        Results& results);

/// Adds what was kept and dropped, and a finding for each directive that only the new version
/// refuses.
void report_configuration(const Configuration& configuration, Upgrade& upgrade);

Json configuration_json(const Configuration& configuration);

}  // namespace hllcheck::conformance
