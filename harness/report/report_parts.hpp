// The one place that says what a report shows to people.
#pragma once

#include "harness/report/report.hpp"

namespace hllcheck::harness {

/// How much a format has space for, and who may read it.
struct Detail {
  /// For a terminal: long cases are cut short, and a crash shows a few lines of its log.
  bool is_brief = false;
  CrashCases crash_cases = CrashCases::all;
  std::size_t most_keys = SIZE_MAX;
};

/// Each function gives nothing if the report has nothing for that part.
class ReportParts {
 public:
  ReportParts(const Report& report, Detail detail) : report_(report), detail_(detail) {}
  /// For a terminal.
  ReportParts(const Report& report, const Page& page)
      : ReportParts(report, {true, page.crash_cases, 10}) {}

  /// The headline, the reasons of a decision or else the answers and the gaps, and what to do.
  [[nodiscard]] Document verdict() const;
  [[nodiscard]] Document answers(const char* title) const;
  /// One entry for each cause.
  [[nodiscard]] Document findings(const char* title = "Findings") const {
    return findings(title, report_.findings);
  }
  [[nodiscard]] Document findings(const char* title, std::span<const Finding> some) const;
  [[nodiscard]] Document tables() const;
  /// `roles` labels the first targets, as OLD and NEW do.
  [[nodiscard]] Document targets(std::span<const std::string> roles = {}) const;
  /// A decision's gaps, known findings, warnings, quirks, notes, and what was not tested.
  [[nodiscard]] Document remarks() const;

  /// All of the report, for a file.
  [[nodiscard]] Document whole() const;

 private:
  [[nodiscard]] Part entry_for(std::span<const Finding> cause) const;
  [[nodiscard]] Document keys_of(std::span<const Finding> cause) const;
  [[nodiscard]] Document case_of(const Finding& finding) const;
  [[nodiscard]] Document evidence_of(std::span<const Finding> cause) const;
  [[nodiscard]] Document gaps() const;
  [[nodiscard]] Document known() const;
  [[nodiscard]] bool decides() const { return !report_.sections.empty(); }

  const Report& report_;
  Detail detail_;
};

/// A stopgap's commands and its undo, as blocks to paste. Nothing for any other remedy.
Document commands_of(const Remedy& remedy);

/// The parts, one after another.
Document joined(std::initializer_list<Document> parts);

}  // namespace hllcheck::harness
