// Can a fuzzer make it crash or disagree?
#pragma once

#include "fuzz/campaign/changed_lines.hpp"
#include "fuzz/campaign/subjects.hpp"
#include "fuzz/campaign/workers.hpp"
#include "harness/case/baseline.hpp"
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
  std::vector<ProfileChange> profile_changes;
  /// Empty without one.
  std::string base;
  /// Nothing if the two cannot be compared line by line.
  std::optional<std::vector<ChangedFile>> changed_files;
};

Campaign run_campaign(const FuzzOptions& options, const Baseline& baseline, Progress& progress);

/// Adds the tables and the plot that every format shows.
void describe_effort(Campaign& campaign);
Json to_json(const Campaign& campaign);
void print_campaign(Page& page, const Campaign& campaign);

}  // namespace hllcheck::fuzz
