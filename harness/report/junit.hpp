// The report as JUnit XML.
#pragma once

#include "harness/report/report.hpp"
#include "harness/system/files.hpp"

namespace hllcheck {

void write_junit(OutputFile& file, const Report& report);

}  // namespace hllcheck
