// The formats of a report, other than JSON.
#pragma once

#include <optional>
#include <string>

#include "harness/report/markup.hpp"
#include "harness/report/report_parts.hpp"
#include "harness/system/files.hpp"

namespace hllcheck::harness {

/// The report as one self-contained page, with no script.
std::string to_html(const Report& report);

/// A plot as an SVG figure.
Markup draw_plot(const Plot& plot);
/// A bar for each ratio, on a scale of powers of two.
Markup draw_costs(std::span<const Cost> costs);

/// The report as JUnit XML.
void write_junit(OutputFile& file, const Report& report);

/// The report as Markdown, for the summary of a CI job.
/// Such a summary is often public, so it leaves out the case of a crash or of a way past an ACL.
std::string to_markdown(const Report& report);

// The report as SARIF 2.1.0, with all that GitHub needs to show a result.

/// The place in the user's repository for findings that have no line of their own.
struct SarifLocation {
  /// Without one, each finding is placed in its case, as --out names it.
  std::optional<std::string> uri;
  std::uint32_t line = 1;
  /// Otherwise the user has named it, and all findings are shown there.
  bool is_last_resort = false;
};

std::string to_sarif(const Report& report, const SarifLocation& location = {});

// The file of the user's repository on which SARIF results are shown.

/// As a URI from the root of the repository, which is the working folder unless a folder above it
/// has .git. Nothing if it is no file in there.
std::optional<std::string> uri_in_repository(const fs::path& file);

/// The first source file that a target names, such as an adapter or a tree's hyperloglog.c; else
/// `otherwise`.
SarifLocation likeliest_location(const Report& report, const fs::path& otherwise);

/// The lines at which to show a finding, the main one first; none if it has no place of its own.
std::vector<SarifLocation> own_locations(const Finding& finding, const SarifLocation& usual);

}  // namespace hllcheck::harness
