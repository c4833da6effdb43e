// Under which values of hll-sparse-max-bytes a death occurs.
#pragma once

#include "harness/run/case_runner.hpp"

namespace hllcheck {

bool sets_sparse_limit(const Case& source);
/// With each step that sets the limit setting this one.
Case with_sparse_limit(Case source, std::uint64_t limit);

/// With PFADD in place of each SET; nothing if it takes a damaged value, or another command.
std::optional<Case> rebuilt_with_pfadd(Case source);

struct LimitRange {
  /// Those of the limits that were tried under which it occurs.
  std::vector<std::uint64_t> limits;
  /// It occurs under the target's own limit.
  bool holds_own = false;
  /// A case of PF commands alone that kills the server under one of them, if there is one.
  std::optional<Case> without_stored_value;

  /// "from 20 to 31"
  [[nodiscard]] std::string text() const;
};

/// Runs `trigger`, and the sweep's edits of small values, under each small limit and some larger.
LimitRange measure_limit_range(CaseRunner& runner, std::size_t subject, const Case& trigger,
                               const Signature& signature);

}  // namespace hllcheck
