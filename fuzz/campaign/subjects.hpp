// Probes a campaign's targets, and decides the profile that each is judged under.
#pragma once

#include "fuzz/campaign/options.hpp"

namespace hllcheck::fuzz {

/// A target that no longer behaves as it did in an earlier campaign in the same folder.
struct ProfileChange {
  std::string target;
  const hll::Profile* before = nullptr;
  const hll::Profile* now = nullptr;

  /// Whether the new profile is older. Such a target has lost a fix, and is judged as before.
  [[nodiscard]] bool is_step_back() const { return now > before; }
  [[nodiscard]] std::string describe() const;
};

struct CampaignSubjects {
  std::vector<Subject> subjects;
  std::vector<ProfileChange> changes;
  /// One of them hangs on the plainest case.
  bool is_stalled = false;
  /// One of them is nearer to another profile than to the one that it is judged under.
  bool has_wrong_profile = false;
  /// One of them is another HyperLogLog than Redis's, so that only crashes can be looked for.
  bool is_foreign = false;
  /// One of them gives no dump, so the fuzz target "dumps" has nothing to work on.
  bool has_no_dumps = false;
  /// The finding about a foreign target, and what cannot be tested.
  Results results;
};

CampaignSubjects open_subjects(const FuzzOptions& options,
                               std::vector<std::unique_ptr<Target>> targets,
                               const CampaignFolder& folder);

}  // namespace hllcheck::fuzz
