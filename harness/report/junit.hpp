// The report as JUnit XML.
#pragma once

#include <string>

#include "harness/report/report.hpp"

namespace hllcheck {

std::string to_junit(const Report& report);

}  // namespace hllcheck
