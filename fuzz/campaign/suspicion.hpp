// Ranks the lines that may be to blame for a finding, beyond what its stack says.
#pragma once

#include "fuzz/campaign/changed_lines.hpp"
#include "fuzz/campaign/options.hpp"

namespace hllcheck::fuzz {

struct SuspectFile {
  std::string name;
  CodeLines lines;
  /// As in ChangedFile; empty without a base.
  std::vector<std::size_t> edited;
};

/// Which lines a finding's case runs, and which lines some groups of passing cases run.
struct Spectrum {
  /// Nothing if the case crashes or hangs where coverage is measured.
  std::optional<Coverage> failing;
  std::vector<Coverage> passing;
};

/// Likeliest first: edited lines that the case runs, edited lines that it may run, and then other
/// lines that it runs. In each class, lines that fewer groups of passing cases run come first.
std::vector<SourceLine> ranked_lines(const Finding& finding, std::span<const SuspectFile> files,
                                     const Spectrum& spectrum);

/// Adds suspects to the findings of the first few causes. The findings must be grouped by cause.
void name_suspects(std::span<Finding> findings, const CampaignSetup& setup,
                   std::span<const ChangedFile> changed, std::span<const Case> corpus,
                   CoverageMeter& meter);

}  // namespace hllcheck::fuzz
