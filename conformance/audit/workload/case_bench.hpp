// Tries drafts on both versions, and makes of one that shows a difference a case fit for a report.
#pragma once

#include "conformance/audit/workload/drafts.hpp"

namespace hllcheck {

/// What a draft does on the two versions, by side.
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
  CaseBench(Bed& bed, const Traffic& traffic, const WorkloadSetting& setting)
      : bed_(bed), traffic_(traffic), setting_(setting) {}

  enum class Verdict { shows_nothing, varies, shows_it };
  /// Runs it several times on each, in turns.
  Verdict judge(const Draft& draft, Suspect::Of of);
  /// For a draft that shows it.
  WorkloadCase case_from(const Draft& draft, Suspect::Of of);

 private:
  Showing show(const Draft& draft);
  bool shows_like(const Draft& draft, const Draft& model, const Showing& original);
  Draft shrunk(const Draft& draft, const Showing& original, Case& content);

  Bed& bed_;
  const Traffic& traffic_;
  const WorkloadSetting& setting_;
  /// Null until it is needed, and after its server failed.
  std::array<Client*, 2> servers_{};
};

}  // namespace hllcheck
