// A plot as an SVG figure.
#pragma once

#include "harness/report/markup.hpp"
#include "harness/report/report.hpp"

namespace hllcheck {

Markup draw_plot(const Plot& plot);
/// A bar for each ratio, on a scale of powers of two.
Markup draw_costs(std::span<const Cost> costs);

}  // namespace hllcheck
