// The report as one self-contained page, with no script.
#pragma once

#include <string>

#include "harness/report/report.hpp"

namespace hllcheck {

std::string to_html(const Report& report);

}  // namespace hllcheck
