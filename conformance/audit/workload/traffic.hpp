// A user's traffic, cleaned and kept in a temporary file, so that it can be run again and again in
// memory that does not grow with it.
#pragma once

#include <fstream>

#include "conformance/audit/workload/calls.hpp"
#include "conformance/data/backup/input.hpp"
#include "conformance/data/value/stored_value.hpp"
#include "harness/system/run_context.hpp"
#include "harness/triage/results.hpp"

namespace hllcheck::conformance {

/// A Bloom filter of names: it has a fixed size, and may contain a few that were never added.
class NameFilter {
 public:
  void add(std::string_view name);
  [[nodiscard]] bool may_contain(std::string_view name) const;

 private:
  static constexpr unsigned kIndexBits = 27;
  std::vector<bool> bits_ = std::vector<bool>(std::size_t{1} << kIndexBits);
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
  /// The batch stores the user's keys, before their traffic starts.
  bool is_preparation = false;

  /// The database of each command.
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
  /// A command that a script issued is not replayed, but it shows which keys the script uses.
  void note_call_by_script(const hll::Command& command);
  /// Adds a key that exists before the traffic, if the traffic names it. Call it after adding all
  /// commands.
  void start_from(const StoredValue& value);

  /// Whether it is a PF command or a script that contains one.
  [[nodiscard]] bool uses_hyperloglogs(const hll::Command& command) const;
  /// Whether such a command names the key.
  [[nodiscard]] bool may_be_hyperloglog(std::string_view key) const {
    return keys_.may_contain(key);
  }
  [[nodiscard]] std::uint32_t last_database() const { return last_database_; }
  [[nodiscard]] std::uint64_t commands() const { return commands_; }

  /// Visits each batch, until `visit` returns false. Throws CheckError.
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

  bool accept(TrafficCall& call);

  ScratchFolder folder_;
  Spool keys_before_{folder_.path() / "keys"};
  Spool calls_{folder_.path() / "commands"};
  /// Each line has a script's slug and the line that calls it. An application may generate a script
  /// for each call, so these are kept on disk.
  mutable std::fstream script_lines_{folder_.path() / "lines", std::ios::in | std::ios::app};
  NameFilter keys_;
  std::uint32_t last_database_ = 0;
  std::uint64_t commands_ = 0;
};

/// Reads the files of --workload. Captures and append-only files run in the order given, and a .lua
/// file supplies the body of a script. Throws InputError.
std::unique_ptr<Traffic> read_traffic(std::span<const std::string> files, Progress& progress);

/// One line of the output of MONITOR, as redis-cli saves it.
struct MonitorLine {
  /// Such as "127.0.0.1:50412", or "lua" for a command that a script issued.
  std::string_view client;
  TrafficCall call;
};

/// The line may start with a prefix, such as the time that `ts` adds. Returns false for a line of
/// any other form. `parsed` points into the line.
bool parse_monitor_line(std::string_view line, MonitorLine& parsed);

/// Whether one of the first lines is a line of MONITOR, or the OK that comes before them.
bool starts_as_capture(std::string_view start);

/// As Input::peek(), but a truncated compressed file just ends early, as an uncompressed one does.
std::string_view peek_allowing_truncation(Input& input, std::size_t least);

/// Lines that cannot be parsed become a gap that does not quote them. Throws InputError at a limit.
void read_capture(Input& input, Traffic& traffic);

}  // namespace hllcheck::conformance
