// What triage makes of an observation.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "harness/judge/evidence.hpp"
#include "harness/judge/signature.hpp"

namespace hllcheck::harness {

/// Worst first. docs/reference.md says what falls under each.
enum class Severity { critical, high, medium, low, info };
inline constexpr std::array kSeverities{Severity::critical, Severity::high, Severity::medium,
                                        Severity::low, Severity::info};
std::string_view name(Severity severity);

/// What an upgrade does about a finding.
enum class Change { breaks, remains, changes, fixes };
std::string_view name(Change change);

/// What one target, or the oracle, did.
struct Side {
  std::string who;
  std::string what;
};

/// What a bug does not occur without, as found by experiment.
struct Needs {
  std::vector<std::string> commands;
  /// Each starts with the name of a setting, such as "hll-sparse-max-bytes from 18 to 23".
  std::vector<std::string> settings;
  /// An ordinary client can cause it under the configuration that was tested.
  bool is_reachable = true;
  /// For a way past an ACL: it was seen to read no set and to change none.
  bool spares_sets = false;
};

/// What keeps a bug out of reach on a version that has it.
struct Stopgap {
  /// Lines for redis-cli. Both are empty if no command does it.
  std::vector<std::string> commands;
  std::vector<std::string> undo;
  /// The ACL users whom it does not stop.
  std::vector<std::string> trusted;
  /// The names of the commands that fail in the user's traffic under it, if that was run.
  std::optional<std::vector<std::string>> breaks;
  /// The versions that it is for, as sentences call them.
  std::vector<std::string> versions;

  bool operator==(const Stopgap&) const = default;
};

struct Remedy {
  std::string text;
  /// It was tried on a server, and worked.
  bool verified = false;
  std::optional<Stopgap> stopgap;
  /// Lines for a shell, which reports show as code under the text.
  std::vector<std::string> shell_commands;
  /// The script of --repair carries it out, at least for some values.
  bool has_repair = false;

  bool operator==(const Remedy&) const = default;
};

/// A fact that only one command has. Reports show it, and nothing is decided by it.
struct Remark {
  /// Its name and value in JSON.
  std::string field;
  std::variant<std::string, std::uint64_t, bool> value;
  /// For people; empty if it is not for them.
  std::string words;
};

/// The work that a finding comes from.
enum class Origin {
  /// The finding is named after its signature. All others are named after what was checked.
  a_case,
  /// A requirement, a way of moving data, a setting, an advisory or a cost.
  check,
  /// A requirement that only a failure can break.
  survival,
  /// One of the user's keys, which its evidence names.
  stored_key,
  /// The traffic that the user gave to an audit.
  workload
};

/// A line of the code under test.
struct SourceLine {
  /// As its project calls it.
  std::string file;
  std::uint32_t line = 0;
  /// Where the file is, from the working folder.
  std::string path;

  bool operator==(const SourceLine&) const = default;
};

struct Finding {
  std::string id;
  Signature signature;
  std::string title;
  Severity severity = Severity::high;
  /// The targets that are to blame; none where two only differ.
  std::vector<std::string> targets;
  Side expected;
  Side actual;
  Evidence evidence;
  /// Shared by findings that one bug explains. Results::settle() fills it in, if it is empty.
  std::string cause;
  /// The published bug that it shows, if any.
  std::string advisory;
  std::optional<Change> change;
  std::optional<Needs> needs;
  std::vector<Remedy> remedies;
  std::vector<Remark> remarks;
  Origin origin = Origin::check;
  /// Of a crash: the kind of error, and the names of the top frames.
  std::vector<std::string> crash_state;
  /// The lines that may be to blame, likeliest first. A crash's first is where it happened.
  std::vector<SourceLine> suspects;
  /// Of a crash: the base was given the same commands, and did not crash in any way.
  bool is_absent_on_base = false;
  /// A release that is known to fix it, such as "Redis 8.8.0", if it has no advisory.
  std::string fixed_in;

  [[nodiscard]] bool is_named() const { return origin != Origin::a_case; }
  [[nodiscard]] bool is_of_stored_key() const { return origin == Origin::stored_key; }
};

/// Something that was asked for, and not examined.
struct Gap {
  std::string what;
  std::string why;

  bool operator==(const Gap&) const = default;
};

/// Two crashes may have one id. The second is saved as ID.2.case, and so on.
class CaseFileNames {
 public:
  std::string next_for(const std::string& id) {
    const int number = ++saved_[id];
    return id + (number == 1 ? "" : "." + std::to_string(number)) + ".case";
  }

 private:
  std::map<std::string, int> saved_;
};

}  // namespace hllcheck::harness
