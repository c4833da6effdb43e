// Something that runs plans. A new kind of target implements this.
#pragma once

#include <memory>
#include <span>

#include "harness/judge/transcript.hpp"
#include "harness/system/waiting.hpp"

namespace hllcheck {

struct TargetFacts {
  /// As the user wrote it.
  std::string name;
  /// What it says it is. For people only.
  std::string version;
  Features features;
  /// Its hll-sparse-max-bytes when it starts.
  std::uint64_t sparse_limit = hll::kDefaultSparseLimit;
};

struct Pace {
  /// One command at a time, so that a failure is pinned on its exchange. Otherwise all at once.
  bool stepwise = false;
  /// How long a reply may take. Commands that are large or known to be slow get longer.
  Duration patience{};
};

/// For one thread at a time.
class Target {
 public:
  Target() = default;
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  virtual ~Target() = default;

  [[nodiscard]] virtual const TargetFacts& facts() const = 0;

  /// Runs the first `exchanges` of a plan, with no keys and default settings at the start. Whatever
  /// the target does is a result; only if it cannot be started does this throw CheckError.
  virtual Transcript run(const Plan& plan, std::size_t exchanges, Pace pace) = 0;

  /// Makes the next run a fresh one, on which no earlier run can have left a mark.
  virtual void discard() = 0;

  /// Another of the same, for another thread.
  [[nodiscard]] virtual std::unique_ptr<Target> clone() const = 0;
};

}  // namespace hllcheck
