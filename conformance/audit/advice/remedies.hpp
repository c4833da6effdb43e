// What to do about each finding of a move.
#pragma once

#include "conformance/audit/move/move.hpp"

namespace hllcheck {

inline constexpr const char* kExpectAStep =
    "Tell whoever reads these counts to expect a step on the day of the move, and allow for it in "
    "alerts. Nothing is lost.";

inline Remedy checking_reliance(const std::string& today) {
  return {"Check whether your application relies on what " + today +
          " does where the two differ. The evidence shows each place."};
}

/// Puts the lasting remedy before the stopgaps that a finding has already. `data` names the user's
/// keys.
void add_remedies(Move& move, const std::string& data);

}  // namespace hllcheck
