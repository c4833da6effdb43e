// Tries reproducers on both versions, and makes of one that shows a difference a case fit for a
// report.
#pragma once

#include "conformance/audit/workload/reproducers.hpp"

namespace hllcheck::conformance {

/// What a reproducer does on the two versions, by side.
struct Showing {
  std::array<std::optional<Mismatch>, 2> failures;
  /// Without a failure: the last command whose replies differ, and those replies.
  std::optional<std::size_t> at;
  std::array<hll::Reply, 2> replies;

  [[nodiscard]] bool has_failure() const { return failures[0] || failures[1]; }
};

struct WorkloadCase {
  Case content;
  Showing showing;
  /// It shows the difference only with the user's own data, so no report may hold it.
  bool is_private = false;
  /// Before its disguise. It is for no report either.
  Case own_content;
};

class CaseBench {
 public:
  CaseBench(Fixture& fixture, const Traffic& traffic, const WorkloadSetting& setting)
      : fixture_(fixture), traffic_(traffic), setting_(setting) {}

  enum class Verdict { shows_nothing, varies, shows_it };
  /// Runs it several times on each, in turns.
  Verdict judge(const Reproducer& reproducer, Suspect::Of of);
  /// For a reproducer that shows it.
  WorkloadCase case_from(const Reproducer& reproducer, Suspect::Of of);

 private:
  Showing show(const Reproducer& reproducer);
  bool shows_like(const Reproducer& reproducer, const Reproducer& model, const Showing& original);
  Reproducer shrunk(const Reproducer& reproducer, const Showing& original, Case& content);

  Fixture& fixture_;
  const Traffic& traffic_;
  const WorkloadSetting& setting_;
  /// Null until it is needed, and after its server failed.
  std::array<Client*, 2> servers_{};
};

}  // namespace hllcheck::conformance
