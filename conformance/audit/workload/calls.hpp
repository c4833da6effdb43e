// What an audit must know about the commands and scripts in the user's traffic. Command names are
// in upper case.
#pragma once

#include <map>
#include <span>
#include <string>

#include "hll/reply.hpp"

namespace hllcheck::conformance {

using Replies = std::vector<hll::Reply>;

/// Whether it contacts another host, administers the server, or changes the state of a connection.
/// Transactions and databases are rebuilt, so their commands are among these.
bool is_left_out(const hll::Command& command);

/// It may wait for another client. In a transaction it does not.
bool may_block(const hll::Command& command);

/// Whether its reply is a time, is random, or describes the server's internals.
bool has_unstable_reply(const hll::Command& command);

/// EVAL, EVALSHA, FCALL, or their forms that only read.
bool is_script_call(const hll::Command& command);

/// For a script, the keys that it declares. For an unknown command, its first argument.
std::span<const std::string> key_arguments(const hll::Command& command);

/// A replay is much faster than the original traffic, and the times in an old log are long past. So
/// an expiry is postponed by decades, unless it removes the key at once.
void postpone_expiry(hll::Command& command);

/// Puts the replies of each EXEC in the places of its commands. Those of an aborted one stay
/// QUEUED.
void unpack_transactions(std::span<const hll::Command> commands, Replies& replies);

/// Compares two replies. Two errors are alike if their first words are equal.
bool are_alike(const hll::Reply& one, const hll::Reply& other);

/// The kind of an error, in words of our own: its text may quote the user's script or data.
std::string kind_of_error(const hll::Reply& error);

enum class Agreement { same, differ, by_chance };

/// Compares the replies to one command. They come from the old and the new version, and then
/// perhaps from a second server of each, which shows what differs by chance.
Agreement agreement_at(std::span<const Replies> replies, std::size_t at);

/// What groups the differences of a workload: a form of a command, a script or a function.
struct Shape {
  /// For ids.
  std::string slug;
  std::string title;
  /// Shared by scripts that differ only in what was pasted into them. Else it is the slug.
  std::string family;
  /// Of a script or a function, whose text and arguments may contain the user's data.
  bool is_script = false;
};

class Scripts {
 public:
  /// A script or a library of functions, from a file of this name.
  void add_file(const std::string& name, const std::string& bytes);
  /// Remembers the script or library, if the command contains one.
  void learn_from(const hll::Command& command);

  /// The body of the script or function library that a call runs; null if it is not known.
  [[nodiscard]] const std::string* body_of(const hll::Command& call) const;
  [[nodiscard]] bool may_use_hyperloglogs(const hll::Command& call) const;
  [[nodiscard]] Shape shape_of(const hll::Command& command) const;

  /// The commands that load them all.
  [[nodiscard]] std::vector<hll::Command> loading() const;

 private:
  struct Script {
    std::string body;
    std::string file;
    /// It was loaded to be called by its digest or name, so no user data has been pasted into it.
    bool is_code = false;
    bool names_pf_command = false;
  };

  void add(Script script);

  /// By SHA-1.
  std::map<std::string, Script> scripts_;
  /// By their first line, which names them.
  std::map<std::string, Script> libraries_;
  std::size_t bytes_of_evals_ = 0;
};

}  // namespace hllcheck::conformance
