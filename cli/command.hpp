// A command of the program. Each has a file of its own, which registers it.
#pragma once

#include <CLI/CLI.hpp>

#include <functional>
#include <map>

#include "cli/output.hpp"

namespace hllcheck::cli {

/// Does the work, and ends by calling Output::finish().
using Action = std::function<Status(Output&)>;

struct Command {
  const char* name;
  const char* summary;
  /// A typical command line, for the help and the man page.
  const char* example;
  /// Adds its options, and gives what to do once they are parsed.
  Action (*define)(CLI::App& command, OutputOptions& output);
};

/// By their places in the help.
inline std::map<int, Command>& commands() {
  static std::map<int, Command> all;
  return all;
}

struct Registration {
  Registration(int place, Command command) { commands().emplace(place, command); }
};

}  // namespace hllcheck::cli
