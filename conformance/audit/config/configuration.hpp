// Puts the targets of an audit under the user's configuration.
#pragma once

#include "conformance/audit/config/directives.hpp"
#include "harness/target/target.hpp"
#include "harness/triage/results.hpp"

namespace hllcheck::conformance {

struct Refusal {
  Directive directive;
  /// What the server says of it.
  std::string complaint;
};

struct Configuration {
  /// Where it comes from; empty for each version's defaults.
  std::string origin;
  /// A server that will not start with it stops an upgrade. That is not so of settings that a
  /// running server reports, since those include its defaults.
  bool is_a_file = false;
  std::vector<Directive> directives;
  /// By target: the directives with which it does not start, and which it runs without.
  std::vector<std::vector<Refusal>> refusals;
  /// By target.
  std::vector<Clients> clients;
};

/// Replaces each target with one under `directives`, which come from `file`. Without a file, and if
/// the old server is running, they get its settings and users. A stand-in gets those of its own
/// server: `running` has that at its place, and is null at that of any other target that hllcheck
/// starts. What cannot be done goes to `results`.
Configuration configure(std::vector<std::unique_ptr<Target>>& targets,
                        std::span<const Target* const> running, const std::string& file,
                        std::vector<Directive> directives, Duration timeout, Results& results);

}  // namespace hllcheck::conformance
