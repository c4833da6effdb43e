// The settings and the users of a server, as it tells them.
#pragma once

#include <map>

#include "conformance/audit/config/directives.hpp"
#include "harness/target/target.hpp"

namespace hllcheck::conformance {

using Settings = std::map<std::string, std::string>;

/// Each part is empty if the server does not tell it.
struct ServerSettings {
  Settings settings;
  /// Without any password.
  std::vector<Directive> users;
  bool has_modules = false;

  /// All that bears on who can reach a bug.
  [[nodiscard]] std::vector<Directive> directives_for_reach() const;
};

/// For commands that only read. One that the target cannot be asked, or fails on, gets an error.
std::vector<hll::Reply> ask_harmlessly(const Target& target, std::span<const hll::Command> commands,
                                       Duration timeout);

ServerSettings read_server(const Target& target, Duration timeout);

}  // namespace hllcheck::conformance
