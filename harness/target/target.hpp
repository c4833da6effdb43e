// Something that runs plans. A new kind of target implements this.
#pragma once

#include <map>
#include <memory>
#include <span>

#include "harness/judge/transcript.hpp"
#include "harness/system/waiting.hpp"
#include "harness/target/host.hpp"

namespace hllcheck {

struct TargetFacts {
  /// As the user wrote it, but for passwords.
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
  bool takes_only_text = false;

  /// What the title of a finding calls it.
  [[nodiscard]] const char* role() const {
    return features.has(Feature::keyspace) ? "the server" : "the library";
  }
};

/// Why a plan is not run on a target, or is not judged.
struct Obstacle {
  /// The target lacks something; the safety rule forbids the plan; or the target refuses a step of
  /// it. Only the last is a gap.
  enum class Type { unsupported, withheld, refused };

  Type type = Type::unsupported;
  /// A clause, such as "it does not support PFDEBUG".
  std::string reason;

  auto operator<=>(const Obstacle&) const = default;
};

inline Obstacle lack_of(std::string_view what) {
  return {Obstacle::Type::unsupported, "it does not support " + std::string(what)};
}

/// Throws the error that stands for it.
[[noreturn]] inline void throw_error_for(const Obstacle& obstacle) {
  if (obstacle.type == Obstacle::Type::refused) {
    throw CheckError(obstacle.reason);
  }
  obstacle.type == Obstacle::Type::withheld ? throw Untestable(obstacle.reason)
                                            : throw Unsupported(obstacle.reason);
}

/// The circumstances that a target cannot be put in, each with the reason.
using Unarranged = std::map<Circumstance, Obstacle>;

/// A case that ran while hllcheck was getting to know a target.
struct SetUpRun {
  Case source;
  bool reads_back = false;
  Transcript transcript;
};

struct SendOptions {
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
    if (missing || plan.circumstances.empty()) {
      return missing ? std::optional(lack_of(name(*missing))) : std::nullopt;
    }
    if (!plan.can_be_undone) {
      return Obstacle{Obstacle::Type::withheld,
                      "only commands whose keys hllcheck knows can run in a circumstance"};
    }
    const Unarranged lacking = known_to_lack(plan.circumstances);
    return lacking.empty() ? std::nullopt : std::optional(lacking.begin()->second);
  }

  /// Says that plans in these circumstances will come, so that a slow start can begin.
  virtual void anticipate(Circumstances /*wanted*/) const {}
  /// Sets the circumstances up, and gives those that it cannot.
  virtual Unarranged arrange(Circumstances wanted) { return known_to_lack(wanted); }
  /// The same without trying, from what is known so far.
  [[nodiscard]] virtual Unarranged known_to_lack(Circumstances wanted) const {
    Unarranged lacking;
    for (const Circumstance one : wanted.list()) {
      lacking[one] = facts().is_ours ? lack_of(name(Feature::keyspace))
                                     : Obstacle{Obstacle::Type::withheld,
                                                "it needs servers that hllcheck starts"};
    }
    return lacking;
  }

  /// Runs the first `exchanges` of a plan, with no keys and default settings at the start. Whatever
  /// the target does is a result; only if it cannot be started does this throw CheckError.
  virtual Transcript run(const Plan& plan, std::size_t exchanges, const SendOptions& sending) = 0;

  /// Makes the next run a fresh one, on which no earlier run can have left a mark.
  virtual void discard() = 0;

  /// A server of this kind, for a scenario. Throws Untestable if there can be none.
  [[nodiscard]] virtual std::unique_ptr<Host> host(const HostOptions& options) const = 0;

  /// The same, but each of its servers starts with these flags of redis-server. Throws Untestable
  /// if it takes none, and CheckError.
  [[nodiscard]] virtual std::unique_ptr<Target> with_flags(
      const std::vector<std::string>& /*flags*/) const {
    throw Untestable("hllcheck cannot start this kind of target with other settings");
  }
  /// Another of the same, for another thread.
  [[nodiscard]] virtual std::unique_ptr<Target> clone() const = 0;

  /// Runs a case step by step, and keeps what came of it for triage: a fault may show only once.
  Transcript run_for_set_up(const Case& source, bool reads_back, Duration patience) {
    const Plan plan = make_plan(source, reads_back);
    set_up_runs_.push_back(
        {source, reads_back, run(plan, plan.exchanges.size(), {true, patience})});
    return set_up_runs_.back().transcript;
  }
  [[nodiscard]] const std::vector<SetUpRun>& set_up_runs() const { return set_up_runs_; }

 protected:
  std::vector<SetUpRun> set_up_runs_;
};

}  // namespace hllcheck
