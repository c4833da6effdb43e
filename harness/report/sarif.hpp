// The report as SARIF 2.1.0, with all that GitHub needs to show a result.
#pragma once

#include <string>

#include "harness/report/report.hpp"

namespace hllcheck {

/// A finding has no line of source, so all are shown at one place in the user's repository.
struct SarifLocation {
  /// Without one, each finding is placed in its case, as --out names it.
  std::optional<std::string> uri;
  std::uint32_t line = 1;
};

std::string to_sarif(const Report& report, const SarifLocation& location = {});

}  // namespace hllcheck
