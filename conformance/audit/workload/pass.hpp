// One run of a user's traffic on both versions, and what differs in it.
#pragma once

#include "conformance/audit/cost/meter.hpp"
#include "conformance/audit/workload/lockstep.hpp"
#include "harness/system/run_context.hpp"

namespace hllcheck::conformance {

/// One place at which the versions differed.
struct Suspect {
  enum class Of { reply, value, failure };

  Of of = Of::reply;
  std::uint64_t batch = 0;
  /// The place of a reply in its batch.
  std::size_t at = 0;
  std::uint32_t database = 0;
  std::vector<std::string> keys;
  /// The replies or the values. They may hold the user's data.
  hll::Reply old_version;
  hll::Reply new_version;
};

/// The differences of one shape, or all those of final values.
struct Group {
  Shape shape;
  std::uint64_t count = 0;
  /// A few, on different keys.
  std::vector<Suspect> suspects;
  /// Some of this shape differ between two runs of one version.
  bool varies = false;
};

/// By side.
struct WorkloadCosts {
  /// Of the PF commands in each batch; empty if they mean nothing.
  std::array<std::vector<double>, 2> microseconds;
  PlainTimes plain;
  /// Each is 0 if it is not known.
  std::array<double, 2> memory{};
  std::array<double, 2> replicated{};
};

struct Pass {
  /// It stopped at a difference, or at a failure.
  bool is_cut = false;
  /// Commands that use HyperLogLogs, and that a version ran without an error.
  std::uint64_t compared = 0;
  std::uint64_t refused_by_both = 0;
  /// In transactions that both versions abort.
  std::uint64_t aborted = 0;
  std::uint64_t values_compared = 0;
  std::uint64_t by_chance = 0;
  /// How often each script or function was called without its body, by its slug.
  std::map<std::string, Group> without_body;

  /// By the family of the shape.
  std::map<std::string, Group> replies;
  Group values;
  /// Of shapes that came after too many others.
  std::uint64_t ungrouped = 0;
  /// A server crashed or hung, in this batch.
  std::optional<Mismatch> failure;
  std::uint64_t last_batch = 0;

  WorkloadCosts costs;
};

enum class PassKind {
  /// It stops at the first difference, which may be one of chance.
  quick,
  /// It runs each version twice, and keeps the differences that both runs show.
  with_twins,
  /// It only measures, and the servers take turns.
  for_costs
};

/// Throws CheckError.
Pass run_pass(Traffic& traffic, const WorkloadSetting& setting, PassKind kind, Progress& progress);

}  // namespace hllcheck::conformance
