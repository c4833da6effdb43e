// A server of our own that has been put in some circumstances, with its peers and its clients.
#pragma once

#include <deque>

#include "harness/target/server.hpp"
#include "harness/target/target.hpp"

namespace hllcheck {

/// EVAL's script and the function run their arguments as a command.
inline constexpr const char* kCallOfArguments =
    "return redis.pcall((unpack or table.unpack)(ARGV))";
inline constexpr const char* kCallingFunction = "hllcheck_call";
/// Events come on channels that match, and so do our marks between them.
inline constexpr const char* kEventChannels = "__keyevent@*__:pfadd";
inline constexpr const char* kEventMark = "__keyevent@mark__:pfadd";

/// Nothing in it is ever undone: it serves one set of circumstances, and then ends.
struct Arrangement {
  Circumstances circumstances;
  std::unique_ptr<Server> server;
  /// Its replica or, if it is one itself, its primary.
  std::unique_ptr<Server> peer;
  /// What every key starts with.
  std::string key_prefix;

  /// The server's own connection is the administrator. These are null unless they are needed.
  Connection* client = nullptr;
  Connection* writer = nullptr;
  Connection* watcher = nullptr;
  Connection* subscriber = nullptr;
  Connection* on_replica = nullptr;
  /// It owns those, and the clients that only have to be there.
  std::deque<std::unique_ptr<Connection>> connections;
  /// The file that is replayed.
  fs::path append_only_file;

  [[nodiscard]] bool has(Circumstance one) const { return circumstances.has(one); }
};

/// The flags that the server needs from its start.
HostOptions start_options_for(Circumstances circumstances);

/// Sets up all the rest on a started server, and gives the circumstances that it could not.
Unarranged set_up(Arrangement& arrangement,
                  const std::function<std::unique_ptr<Server>()>& new_peer);

}  // namespace hllcheck
