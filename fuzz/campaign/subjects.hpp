// Opens a campaign's targets, and settles the profile that each is judged under.
#pragma once

#include "fuzz/campaign/folder.hpp"
#include "fuzz/campaign/options.hpp"
#include "harness/triage/results.hpp"

namespace hllcheck::fuzz {

/// A target that no longer behaves as it did in an earlier campaign in the same folder.
struct ProfileChange {
  std::string target;
  const hll::Profile* before = nullptr;
  const hll::Profile* now = nullptr;

  /// Then it has lost a fix, and is still judged as before.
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
  /// Fuzz targets that have nothing to work on.
  std::vector<const FuzzTarget*> idle_targets;
  /// The finding that says that one is foreign, and what is left out.
  Results results;
};

/// `code` is that of the only target, if it has been opened already.
CampaignSubjects open_subjects(const FuzzOptions& options, const UserCode* code,
                               const CampaignFolder& folder, Progress& progress);

/// The variables of channel.hpp that tell a fuzzer what to judge by.
Arguments judging_settings(std::span<const Subject> subjects);

}  // namespace hllcheck::fuzz
