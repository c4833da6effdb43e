// Something that runs plans. A new kind of target implements this.
#pragma once

#include <algorithm>
#include <memory>
#include <span>

#include "harness/fixture/host.hpp"
#include "harness/fixture/skip_reason.hpp"
#include "harness/judge/transcript.hpp"
#include "harness/system/waiting.hpp"

namespace hllcheck::harness {

inline constexpr const char* kCannotChangeSettings =
    "this test needs different server settings, and hllcheck cannot pass settings to this kind of "
    "target";
inline constexpr const char* kNeedsOwnServers =
    "hllcheck can test this only on servers that it starts itself";

/// A case that ran while hllcheck was detecting what a target supports.
struct SetUpRun {
  Case source;
  bool reads_back = false;
  Transcript transcript;
};

struct SendOptions {
  /// One command at a time, so that a failure is pinned on its exchange. Otherwise all at once.
  bool stepwise = false;
  /// How long a reply may take. Commands that are large or known to be slow get longer.
  Duration timeout{};
  /// A target may pass its replies through this.
  ReplyFilter filter;
};

/// What a target's code comes from.
struct FilesRead {
  /// Files and folders, in the order in which they were first read. Some may not exist.
  std::vector<fs::path> paths;
  /// How many of the paths, counted from the first, were named by the user.
  std::size_t named = 0;
};

/// For one thread at a time.
class Target : public HostSource {
 public:
  [[nodiscard]] virtual std::optional<SkipReason> reason_to_skip(const Plan& plan) const {
    if (std::optional<SkipReason> missing = facts().reason_to_skip(plan.needs);
        missing || plan.circumstances.empty()) {
      return missing;
    }
    if (!plan.can_be_undone) {
      return SkipReason{SkipReason::Type::unsafe,
                        "a case can run in a circumstance only if hllcheck knows which keys each "
                        "of its commands uses"};
    }
    const SkippedCircumstances lacking = known_to_lack(plan.circumstances);
    return lacking.empty() ? std::nullopt : std::optional(lacking.begin()->second);
  }

  /// Sets the circumstances up, and returns those that cannot be set up.
  virtual SkippedCircumstances arrange(Circumstances wanted) { return known_to_lack(wanted); }
  /// The same without trying, from what is known so far.
  [[nodiscard]] virtual SkippedCircumstances known_to_lack(Circumstances wanted) const {
    return all_lacking(wanted, lack_of(name(Feature::keyspace)));
  }

  /// Runs the first `exchanges` of a plan, with no keys and default settings at the start. Whatever
  /// the target does is a result; only if it cannot be started does this throw CheckError.
  virtual Transcript run(const Plan& plan, std::size_t exchanges, const SendOptions& sending) = 0;

  /// Makes the next run start on a fresh server, which no earlier run has affected.
  virtual void discard() = 0;

  /// The same target, but each of its servers starts with these flags of redis-server. Throws
  /// Untestable if it takes none, and CheckError.
  [[nodiscard]] virtual std::unique_ptr<Target> with_flags(
      const std::vector<std::string>& /*flags*/) const {
    throw Untestable(kCannotChangeSettings);
  }
  /// Nothing if it is a program or a tree that holds all of its own code. Otherwise it may start
  /// the target once, to watch it. Throws CheckError.
  [[nodiscard]] virtual std::optional<FilesRead> files_read(Duration /*timeout*/) const {
    return std::nullopt;
  }
  /// A copy of this target, for use on a different thread.
  [[nodiscard]] virtual std::unique_ptr<Target> clone() const = 0;

  /// Runs a case step by step, and keeps the result for triage, because a bug may occur only once.
  Transcript run_for_set_up(const Case& source, bool reads_back, Duration timeout) {
    const Plan plan = make_plan(source, reads_back);
    set_up_runs_.push_back({source, reads_back, run(plan, plan.exchanges.size(), {true, timeout})});
    return set_up_runs_.back().transcript;
  }
  [[nodiscard]] const std::vector<SetUpRun>& set_up_runs() const { return set_up_runs_; }
  /// A clone that also remembers those runs, so that it can be examined as this one would be.
  [[nodiscard]] std::unique_ptr<Target> clone_as_opened() const {
    std::unique_ptr<Target> copy = clone();
    copy->set_up_runs_ = set_up_runs_;
    return copy;
  }

 protected:
  /// Uses each function of a target that lists its files in the given place, and reads that list.
  static FilesRead watch(const std::function<std::unique_ptr<Target>(const fs::path&)>& listing,
                         Duration timeout);

  std::vector<SetUpRun> set_up_runs_;
};

}  // namespace hllcheck::harness
