// Sorts what the fuzzers see into leads, and keeps a pending case for each.
#pragma once

#include <mutex>
#include <set>

#include "fuzz/campaign/folder.hpp"
#include "fuzz/runtime/channel.hpp"
#include "harness/run/lead.hpp"
#include "harness/system/progress.hpp"

namespace hllcheck {

/// Any thread may use it, each with a bench of its own.
class Triage {
 public:
  Triage(const CampaignFolder& folder, Progress& progress) : folder_(folder), progress_(progress) {}

  /// Runs a live fuzzer's input on every server, and judges it.
  channel::Outcome try_input(Bench& bench, const Case& source);
  /// Runs saved cases on fresh servers. Only those that open a lead stay pending.
  void examine(Bench& bench, std::span<const Candidate> candidates);

  /// The value of channel::kSkip.
  [[nodiscard]] std::string deaths_to_skip() const;
  [[nodiscard]] std::vector<Lead> leads() const;
  [[nodiscard]] std::size_t lead_count() const;
  [[nodiscard]] std::vector<std::string> notes() const;
  /// For when the findings have been saved.
  void drop_pending() const;

 private:
  struct Sorted {
    bool shows_something = false;
    /// The id of a lead that it opens, if any.
    std::string opens;
  };

  Sorted sort_out(const Bench& bench, const Case& source, const Trial& trial);
  void keep_pending(const Case& source, const std::string& id);
  void note_death(const Signature& signature);
  void examine(Bench& bench, const Candidate& candidate);

  const CampaignFolder& folder_;
  Progress& progress_;
  mutable std::mutex mutex_;
  LeadBook book_;
  std::set<fs::path> pending_;
  std::set<std::string> notes_;
  std::map<std::string, std::size_t> deaths_;
  std::vector<Signature> skipped_;
  std::size_t unconfirmed_ = 0;
  Clock::duration time_failing_{};
  Clock::duration time_passing_{};
};

}  // namespace hllcheck
