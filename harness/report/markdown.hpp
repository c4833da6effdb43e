// The report as Markdown, for the summary of a CI job.
#pragma once

#include <string>

#include "harness/report/report.hpp"

namespace hllcheck {

/// Such a summary is often public, so it leaves out the case of a death or of a way past an ACL.
std::string to_markdown(const Report& report);

}  // namespace hllcheck
