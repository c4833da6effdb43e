// The plot of estimate error against true count.
#pragma once

#include "harness/report/report.hpp"

namespace hllcheck::conformance {

/// Of a HyperLogLog with 16,384 registers: 1.04 / 128.
inline constexpr double kStandardError = 0.008125;

/// Each point is a true count and an error in percent. Curves without points are left out.
inline void add_error_plot(Report& report, std::vector<Curve> curves, bool is_scatter) {
  std::erase_if(curves, [](const Curve& curve) { return curve.points.empty(); });
  if (!curves.empty()) {
    report.plots.push_back({"Estimate error against true count", "true count", "error, %",
                            std::move(curves), true, 100 * kStandardError, is_scatter});
  }
}

}  // namespace hllcheck::conformance
