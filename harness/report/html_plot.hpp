// A plot as an SVG figure.
#pragma once

#include "harness/report/markup.hpp"
#include "harness/report/report.hpp"

namespace hllcheck {

Markup draw_plot(const Plot& plot);

}  // namespace hllcheck
