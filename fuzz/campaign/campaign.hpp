// A fuzz campaign, from its options to its report.
#pragma once

#include "fuzz/campaign/changed_lines.hpp"
#include "fuzz/campaign/subjects.hpp"
#include "fuzz/campaign/workers.hpp"
#include "harness/report/json.hpp"
#include "harness/report/page.hpp"

namespace hllcheck::fuzz {

struct Campaign {
  Report report;
  Engine engine = Engine::libfuzzer;
  bool in_process = false;
  std::vector<Effort> efforts;
  /// Oldest first; none for live servers.
  std::vector<CoverageSample> coverage;

  /// The name of the base; empty without one.
  std::string base;
  /// Nothing if the change and its base cannot be compared line by line.
  std::optional<std::vector<ChangedFile>> changed_files;
  /// --fail-fast ended it at a finding.
  bool has_stopped_early = false;
  /// An input hung the code while its coverage was measured.
  bool has_hung_for_coverage = false;
  /// hllcheck compiled at least one source file of the code under test.
  bool has_sources = false;
  /// What probing showed about the targets. Its subjects have moved to the runner.
  CampaignSubjects opened;
};

Campaign run_campaign(const FuzzOptions& options, const Baseline& baseline);

/// Adds each target to the report, with its advisories.
void describe_targets(Campaign& campaign, const FuzzOptions& options, CaseRunner& runner);
/// Adds the headline, the counts, what was not tested, and the tables and the plot.
void conclude(Campaign& campaign, const FuzzOptions& options);
Json to_json(const Campaign& campaign);
void print_campaign(Page& page, const Campaign& campaign);

}  // namespace hllcheck::fuzz
