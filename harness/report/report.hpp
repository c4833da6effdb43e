// The one model that every report format is written from.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/report/page.hpp"
#include "harness/run/case_runner.hpp"
#include "harness/triage/advisories.hpp"
#include "harness/triage/causes.hpp"
#include "harness/triage/outcome.hpp"

namespace hllcheck::harness {

struct TargetReport {
  std::string name;
  std::string version;
  std::string profile;
  std::vector<Advisory> advisories;
  /// Of the executable, if hllcheck started one.
  std::string sha256;
};

/// Without advisories.
TargetReport describe_target(const Subject& subject);

/// One requirement, on one target.
struct CheckResult {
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
  Tone tone = Tone::good;
};

struct Section {
  std::string title;
  std::vector<Words> items;
  /// What follows the items.
  Document rest;
};

struct Report : Results {
  explicit Report(std::string of_command = "");
  // These are defined in report.cpp, since each takes seconds to compile.
  Report(const Report& other);
  Report(Report&& other) noexcept;
  Report& operator=(const Report& other);
  Report& operator=(Report&& other) noexcept;
  ~Report();

  std::string command;
  std::string headline;
  /// Of the headline, if that is not the status's.
  std::optional<Tone> tone;
  /// What to do next, in order. It follows the verdict.
  std::vector<Item> steps;
  // A report that ends in a decision leads with these, and folds its evidence away.
  std::vector<Words> reasons;
  std::string scope;
  std::optional<Table> choices;
  std::vector<Section> sections;
  std::vector<Section> appendices;

  std::vector<Answer> verdict;
  /// Facts that only this command has. Each is a field of the JSON report, and if it has words, a
  /// line under the verdict in every other format.
  std::vector<Remark> remarks;
  std::vector<TargetReport> targets;
  std::vector<CheckResult> checks;
  /// Ids that the baseline lists, and that passed: each with its target.
  std::vector<std::pair<std::string, std::string>> unexpected_passes;
  std::vector<Table> tables;
  std::vector<Plot> plots;
  std::optional<std::uint64_t> seed;
  std::map<std::string, std::uint64_t> counts;
  double seconds = 0;
  /// Its cases or its text hold the user's values, so only their owner may read its files.
  bool holds_user_data = false;
};

// Text that several formats share.

Tone tone_of(Status status);
Tone tone_of(Result result);
Tone tone_of(Exposure exposure);
/// Of its severity. A fix is good news, however bad the bug was.
Tone tone_of(const Finding& finding);

/// With the advisory that it shows.
std::string full_title(const Finding& finding);
/// "(3 cases; on a, b; also on the real server)", or nothing if there is nothing to say.
std::string circumstances_of(const Finding& finding);
/// Such as "Triggering this bug requires SET and PFMERGE.", or nothing if that was not measured.
std::string needs_text(const Finding& finding);
/// Its text, whether it was tested, and its commands for a shell.
Item remedy_item(const Remedy& remedy);
inline constexpr const char* kHowToApplyStopgaps =
    "Choose one workaround. Paste its commands into redis-cli on every node, including replicas, "
    "because they are not replicated. To keep the change after a restart, run ACL SAVE if you use "
    "an ACL file, or "
    "CONFIG REWRITE if you do not. Apply an undo in the same way. It restores the rules that the "
    "users had in this audit.";
/// A key as text that cannot be mistaken for another: quoted, unless it is plain.
std::string key_text(std::string_view key);
/// The key of a finding, with its database unless that is 0.
std::string place_of_key(const Finding& finding);
/// The case, or else the dialogue.
std::string evidence_text(const Finding& finding);
/// All that a finding says, as plain lines.
std::string finding_text(const Finding& finding);

std::string gap_text(const Gap& gap);

/// When this run started, in seconds since 1970.
std::int64_t start_of_run();
/// Seconds since 1970 in the form of RFC 3339, such as "2025-07-06T09:30:00Z".
std::string time_text(std::int64_t seconds);

/// "0.42", "31" or "12,304"
std::string amount_text(double amount);

Table cost_table(std::span<const Cost> costs, const std::string& from = "before",
                 const std::string& to = "now");

}  // namespace hllcheck::harness
