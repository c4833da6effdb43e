// Which changes of cost matter, and what an upgrade makes of them.
#pragma once

#include "conformance/audit/upgrade/upgrade.hpp"

namespace hllcheck::conformance {

struct SizedCost {
  double size = 0;
  Cost cost;
};

/// What the costs of one operation show, from its least size to its greatest.
struct CostTrend {
  /// The places of those that rose, and fell, beyond their bounds.
  std::vector<std::size_t> risen;
  std::vector<std::size_t> fallen;
  /// It grows at least twice as fast with its input as it did.
  bool is_steeper = false;

  [[nodiscard]] bool shows_nothing() const {
    return risen.empty() && fallen.empty() && !is_steeper;
  }
  /// Keeps only what `again` shows too.
  void confirm_by(const CostTrend& again);
};

/// A change of less than `least`, in the costs' unit, is none.
CostTrend trend_of(std::span<const SizedCost> costs, double least);

/// Adds the costs, and for a confirmed trend the gains, the losses and a finding. `input` is what
/// the sizes count.
void record_costs(Upgrade& upgrade, const std::string& slug, const std::string& input,
                  std::span<const SizedCost> costs, const CostTrend& trend);

}  // namespace hllcheck::conformance
