// A server that hllcheck started, in a scratch folder of its own.
//
// Another server may take its port at any time, so no connection is used until the kernel has shown
// that one of its own processes listens there.
#pragma once

#include "harness/fixture/host.hpp"
#include "harness/target/recipes.hpp"

namespace hllcheck::harness {

/// A server started, but answers its greeting with an error.
struct LockedOut : CheckError {
  using CheckError::CheckError;
};

/// The sandbox ended a server, or could not be provided.
struct StoppedBySandbox : CheckError {
  StoppedBySandbox(const std::string& name, SandboxStop why);

  SandboxStop stop;
};

/// A process that hllcheck did not start listens where a server was told to.
struct AddressTaken : CheckError {
  AddressTaken(const std::string& message, bool has_ended)
      : CheckError(message), ends_with_the_command(has_ended) {}

  /// The listener went away when the command was ended, as a container's does.
  bool ends_with_the_command;
};

/// Before Redis 7.0 there is no such flag, and DEBUG needs none.
inline constexpr const char* kDebugFlag = "--enable-debug-command";

/// Returns once the server answers PING. If its port is taken, it tries others. Throws CheckError
/// with the log if it never answers, and Untestable if the recipe cannot meet the options.
std::unique_ptr<Host> start_server(const Recipe& recipe, const std::string& name,
                                   const HostOptions& options = {});

}  // namespace hllcheck::harness
