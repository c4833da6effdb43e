// The report as SARIF 2.1.0, with all that GitHub needs to show a result.
#pragma once

#include <string>

#include "harness/report/report.hpp"

namespace hllcheck {

/// The place in the user's repository for findings that have no line of their own.
struct SarifLocation {
  /// Without one, each finding is placed in its case, as --out names it.
  std::optional<std::string> uri;
  std::uint32_t line = 1;
  /// Otherwise the user has named it, and all findings are shown there.
  bool is_last_resort = false;
};

std::string to_sarif(const Report& report, const SarifLocation& location = {});

}  // namespace hllcheck
