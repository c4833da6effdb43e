// The one model that every report format is written from.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/case/case_file.hpp"
#include "harness/judge/signature.hpp"

namespace hllcheck {

enum class Status { nothing_to_act_on = 0, findings = 1, bad_input = 2, not_checked = 3 };

/// Worst first. docs/audit.md says what falls under each.
enum class Severity { critical, high, medium, low, info };

inline constexpr std::array kSeverities{Severity::critical, Severity::high, Severity::medium,
                                        Severity::low, Severity::info};

/// What an upgrade does about a finding.
enum class Change { breaks, remains, changes, fixes };

enum class Exposure { affected, fixed, unknown };

/// Whether a finding that was made in process also occurs on the server built from the same tree.
enum class RealServer { occurs, does_not_occur, not_tried };

std::string_view name(RealServer outcome);
std::string_view name(Severity severity);
std::string_view name(Change change);
std::string_view name(Exposure exposure);

/// What one target, or the oracle, did.
struct Side {
  std::string who;
  std::string what;
};

struct Finding {
  Signature signature;
  std::string title;
  Severity severity = Severity::high;
  std::optional<Change> change;
  /// It reaches the threshold for status 1.
  bool is_to_act_on = true;
  /// The targets that are at fault; none where two only differ.
  std::vector<std::string> targets;
  Side expected;
  Side actual;
  CaseFile shown_by;
  /// The step of the case at which it shows, from 0.
  std::size_t step = 0;
  std::size_t occurrences = 1;
  /// It happened again on a fresh server.
  bool confirmed = true;
  std::string signal;
  std::string log;
  std::optional<RealServer> on_real_server;
  /// Its id, if that is not the signature's: a requirement's, for instance.
  std::string given_id;
  /// What was said to which server, where no case can show it.
  std::string dialogue;
  /// The user's key that it is about.
  std::optional<std::string> key;
  std::uint32_t database = 0;
  /// Of the first damaged byte.
  std::optional<std::size_t> offset;
  /// An older profile under which the target meets this requirement.
  std::string older_profile;
  /// What the baseline says of it.
  std::string reason;

  [[nodiscard]] std::string id() const { return given_id.empty() ? signature.id() : given_id; }
  /// Shared by findings that differ only in the command, or in the encoding of valid data.
  [[nodiscard]] std::string cause() const;
};

struct Advisory {
  std::string id;
  Exposure exposure = Exposure::unknown;
  /// What was seen.
  std::string evidence;
};

struct TargetReport {
  std::string name;
  std::string version;
  std::string profile;
  std::vector<Advisory> advisories;
  /// Of the executable, if hllcheck started one.
  std::string sha256;
};

enum class Result { passed, failed, not_supported, not_tested };
std::string_view name(Result result);

/// One requirement, on one target.
struct Check {
  std::string id;
  std::string level;
  std::string sentence;
  std::string target;
  Result result = Result::not_tested;
  /// Why it was not tested or is not supported, or what was measured.
  std::string detail;
};

/// One line of the verdict.
struct Answer {
  /// Its name in JSON.
  std::string key;
  std::string question;
  /// One word from a short list, for programs as well.
  std::string answer;
  std::string basis;
  bool is_good = true;
};

struct Table {
  std::string title;
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> rows;
};

struct Curve {
  std::string name;
  std::vector<std::pair<double, double>> points;
};

/// Only the HTML page draws it.
struct Plot {
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<Curve> curves;
  bool x_is_logarithmic = false;
  /// If not 0, bands of one, two and three times this are shaded around y = 0.
  double sigma = 0;
  /// Each point stands alone.
  bool is_scatter = false;
};

struct Report {
  std::string command;
  Status status = Status::nothing_to_act_on;
  std::string headline;
  std::vector<Answer> verdict;
  std::vector<TargetReport> targets;
  /// Worst first, with those of one cause together.
  std::vector<Finding> findings;
  /// Oddities that all the targets share.
  std::vector<Finding> quirks;
  /// What the user should know, but need not act on.
  std::vector<Finding> warnings;
  /// Findings that the baseline lists.
  std::vector<Finding> known;
  std::vector<Check> checks;
  /// Ids that the baseline lists, and that passed: each with its target.
  std::vector<std::pair<std::string, std::string>> unexpected_passes;
  std::vector<Table> tables;
  std::vector<Plot> plots;
  std::vector<std::string> notes;
  std::vector<std::string> not_tested;
  std::optional<std::uint64_t> seed;
  std::map<std::string, std::uint64_t> counts;
  double seconds = 0;
};

/// "(3 cases; on a, b; also on the real server)", or nothing if there is nothing to say.
std::string circumstances_of(const Finding& finding);

/// A key as text that cannot be mistaken for another: quoted, unless it is plain.
std::string key_text(std::string_view key);

/// The key of a finding, with its database unless that is 0.
std::string place_of_key(const Finding& finding);

/// The case, or else the dialogue.
std::string evidence_text(const Finding& finding);

/// All that a finding says, as plain lines.
std::string finding_text(const Finding& finding);

/// The findings of the first cause in a sorted list, which are removed from it.
std::span<const Finding> take_cause(std::span<const Finding>& findings);

std::vector<std::string> unexpected_pass_lines(const Report& report);

std::size_t count_causes(const std::vector<Finding>& findings);

/// Puts findings in the order that a report has them.
void sort_findings(std::vector<Finding>& findings);

}  // namespace hllcheck
