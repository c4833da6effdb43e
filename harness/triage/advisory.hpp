// A published fault, and where one target stands.
#pragma once

#include "harness/triage/finding.hpp"

namespace hllcheck {

enum class Exposure { affected, fixed, unknown };
std::string_view name(Exposure exposure);

struct Advisory {
  std::string id;
  Exposure exposure = Exposure::unknown;
  /// What was seen.
  std::string evidence;
  /// It is unknown, although it was to be checked.
  bool is_gap = false;
  /// What shows that it is affected, or a death that did not come again.
  std::optional<Finding> finding;
};

}  // namespace hllcheck
