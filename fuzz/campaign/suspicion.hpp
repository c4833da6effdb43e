// Ranks the lines that may be to blame where no stack says so.
#pragma once

#include "fuzz/campaign/changed_lines.hpp"
#include "fuzz/campaign/workers.hpp"

namespace hllcheck::fuzz {

struct Suspicion {
  const UserCode& code;
  std::span<const ChangedFile> changed;
  std::span<const Case> corpus;
  CaseRunner& runner;
  Workers& workers;

  /// Gives the findings of the first few causes the lines that their cases run and passing cases do
  /// not, changed lines first. They must be grouped.
  void name_suspects(std::span<Finding> findings) const;
};

}  // namespace hllcheck::fuzz
