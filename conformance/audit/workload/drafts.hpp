// From a difference deep in a user's traffic to a short list of commands that may show it.
#pragma once

#include "conformance/audit/workload/pass.hpp"

namespace hllcheck {

/// It stores the values that its keys had at the start of one batch, and then holds the commands of
/// that batch that bear on them. So it stays short however long a key's history is.
using Draft = std::vector<hll::Command>;

struct Lead {
  const Suspect* suspect = nullptr;
  /// Likeliest first.
  std::vector<Draft> drafts;
  /// This run gave the very same replies or values as the last.
  bool came_again = false;
};

/// Runs the traffic once more, as far as the last of them. Throws CheckError.
void gather_drafts(Traffic& traffic, const WorkloadSetting& setting, std::span<Lead> leads,
                   Progress& progress);

}  // namespace hllcheck
