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
/// Of `requirepass`, and of the ACL user.
inline constexpr const char* kArrangedPassword = "hllcheck";
inline constexpr const char* kArrangedUser = "hllcheck";
/// A message on this channel stands between those of one command and the next.
inline constexpr const char* kMarkChannel = "hllcheck:mark";

/// Nothing in it is ever undone: it serves one set of circumstances, and then ends.
struct Arrangement {
  Circumstances circumstances;
  std::unique_ptr<Server> server;
  /// Its replica or, if it is one itself, its primary.
  std::unique_ptr<Server> peer;
  /// What every key starts with.
  std::string key_prefix;
  bool asks_for_password = false;

  /// The server's own connection is the administrator. These are null unless they are needed.
  Connection* client = nullptr;
  Connection* writer = nullptr;
  Connection* on_replica = nullptr;
  /// Of a command's first key, and of its others.
  Connection* watcher = nullptr;
  Connection* source_watcher = nullptr;
  /// It reads keys, and `invalidations` is told when they change.
  Connection* tracker = nullptr;
  Connection* invalidations = nullptr;
  Connection* events = nullptr;
  /// It owns those, and the clients that only have to be there.
  std::deque<std::unique_ptr<Connection>> connections;
  /// The file that is replayed.
  fs::path append_only_file;

  [[nodiscard]] bool has(Circumstance one) const { return circumstances.has(one); }
  [[nodiscard]] Connection& admin() const { return server->connection(); }
  /// The number of the case's database.
  [[nodiscard]] const char* database() const;
  /// Throws CheckError, and Unsupported.
  [[nodiscard]] std::unique_ptr<Connection> connect(Server& to) const;
  void select_database(Connection& connection) const;
  /// Adds to `connections`.
  Connection& new_client(Server& to);
};

/// The reply to a step of setting up, or else Unsupported. No PF command is sent this way, so
/// whatever goes wrong says nothing of HyperLogLogs.
hll::Reply needed(Connection& connection, const hll::Command& command);

}  // namespace hllcheck
