// The report as SARIF 2.1.0, with all that GitHub needs to show a result.
#pragma once

#include <string>

#include "harness/report/report.hpp"

namespace hllcheck {

std::string to_sarif(const Report& report);

}  // namespace hllcheck
