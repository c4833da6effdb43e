// Something that runs plans. A new kind of target implements this.
#pragma once

#include <memory>
#include <span>

#include "harness/judge/transcript.hpp"
#include "harness/system/waiting.hpp"
#include "harness/target/host.hpp"

namespace hllcheck {

struct TargetFacts {
  /// As the user wrote it.
  std::string name;
  /// What it says it is. For people only.
  std::string version;
  Features features;
  /// Its hll-sparse-max-bytes when it starts.
  std::uint64_t sparse_limit = hll::kDefaultSparseLimit;
  /// The executable that hllcheck starts, if there is one.
  std::string program;
  /// hllcheck started it, and may crash it.
  bool is_ours = true;
  /// It is then connected to again, so that this one fault does not hide all others.
  bool hangs_up_after_errors = false;
};

/// Why a plan is not run on a target.
struct Obstacle {
  /// The target lacks something. Otherwise it is the safety rule that forbids the plan.
  bool is_unsupported = true;
  /// A clause, such as "it does not support PFDEBUG".
  std::string reason;
};

inline Obstacle lack_of(std::string_view what) {
  return {true, "it does not support " + std::string(what)};
}

struct Pace {
  /// One command at a time, so that a failure is pinned on its exchange. Otherwise all at once.
  bool stepwise = false;
  /// How long a reply may take. Commands that are large or known to be slow get longer.
  Duration patience{};
  /// A target may pass its replies through this.
  ReplyFilter filter;
};

/// For one thread at a time.
class Target {
 public:
  Target() = default;
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  virtual ~Target() = default;

  [[nodiscard]] virtual const TargetFacts& facts() const = 0;

  [[nodiscard]] virtual std::optional<Obstacle> obstacle_to(const Plan& plan) const {
    const std::optional<Feature> missing = facts().features.first_missing(plan.needs);
    return missing ? std::optional(lack_of(name(*missing))) : std::nullopt;
  }

  /// Runs the first `exchanges` of a plan, with no keys and default settings at the start. Whatever
  /// the target does is a result; only if it cannot be started does this throw CheckError.
  virtual Transcript run(const Plan& plan, std::size_t exchanges, const Pace& pace) = 0;

  /// Makes the next run a fresh one, on which no earlier run can have left a mark.
  virtual void discard() = 0;

  /// A server of this kind, for a scenario. Throws Untestable if there can be none.
  [[nodiscard]] virtual std::unique_ptr<Host> host(const HostOptions& options) const = 0;

  /// Another of the same, for another thread.
  [[nodiscard]] virtual std::unique_ptr<Target> clone() const = 0;
};

}  // namespace hllcheck
