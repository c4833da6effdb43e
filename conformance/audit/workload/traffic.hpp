// A user's traffic, cleaned and kept in a scratch file, so that it can be run again and again in
// memory that does not grow with it.
#pragma once

#include <fstream>

#include "conformance/audit/workload/scripts.hpp"
#include "conformance/data/backup/input.hpp"
#include "conformance/data/value/stored_value.hpp"
#include "harness/triage/results.hpp"

namespace hllcheck::conformance {

/// A set of names in fixed memory. It may hold a few that were never added.
class NameFilter {
 public:
  void add(std::string_view name);
  [[nodiscard]] bool may_hold(std::string_view name) const;

 private:
  static constexpr unsigned kBitsOfPlace = 27;
  std::vector<bool> bits_ = std::vector<bool>(std::size_t{1} << kBitsOfPlace);
};

struct TrafficCall {
  std::uint32_t database = 0;
  /// Its name is in capitals.
  hll::Command command;
};

/// Commands that are sent together. A transaction is never split.
struct Batch {
  std::uint64_t number = 0;
  /// The database at its start.
  std::uint32_t database = 0;
  std::vector<hll::Command> commands;
  /// It stores the user's keys, before their traffic.
  bool is_preparation = false;

  /// Of each command.
  [[nodiscard]] std::vector<std::uint32_t> databases() const;
};

class Traffic {
 public:
  void add(TrafficCall& call);
  void add_transaction(std::span<TrafficCall> calls);
  /// Remembers where a capture calls a script, so that a report need not quote it.
  void note_line(const hll::Command& command, const std::string& file, std::uint64_t line);
  /// The shape's title, with the first line of a capture that calls it if it is a script.
  [[nodiscard]] std::string title_of(const Shape& shape) const;
  /// It is not run, but shows which keys a script uses.
  void note_call_by_script(const hll::Command& command);
  /// After all commands: a key that is there before them. One that they do not name is left out.
  void start_from(const StoredValue& value);

  /// Whether it is a PF command or a script that holds one.
  [[nodiscard]] bool uses_hyperloglogs(const hll::Command& command) const;
  /// Whether such a command names the key.
  [[nodiscard]] bool may_be_hyperloglog(std::string_view key) const { return keys_.may_hold(key); }
  [[nodiscard]] std::uint32_t last_database() const { return last_database_; }
  [[nodiscard]] std::uint64_t commands() const { return commands_; }

  /// Visits each batch, until `visit` gives false. Throws CheckError.
  void replay(const std::function<bool(const Batch&)>& visit);

  Scripts scripts;
  /// What could not be read.
  Results remarks;
  /// How often each command was left out.
  std::map<std::string, std::uint64_t> left_out;

 private:
  class Spool {
   public:
    explicit Spool(fs::path path) : path_(std::move(path)), file_(path_) {}

    void write(std::uint32_t database, const hll::Command& command);
    /// The file, with all that was written.
    const fs::path& finished();

   private:
    fs::path path_;
    std::ofstream file_;
    std::string buffer_;
    std::optional<std::uint32_t> database_;
  };

  bool admit(TrafficCall& call);

  ScratchFolder folder_;
  Spool keys_before_{folder_.path() / "keys"};
  Spool calls_{folder_.path() / "commands"};
  /// Each line has a script's slug and a place. An application may make up a script for each call,
  /// so these are kept on disk.
  mutable std::fstream script_lines_{folder_.path() / "lines", std::ios::in | std::ios::app};
  NameFilter keys_;
  std::uint32_t last_database_ = 0;
  std::uint64_t commands_ = 0;
};

}  // namespace hllcheck::conformance
