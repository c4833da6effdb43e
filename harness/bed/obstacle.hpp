// Why something was not examined.
#pragma once

#include <map>

#include "harness/base/errors.hpp"
#include "harness/case/circumstance.hpp"

namespace hllcheck {

/// Why a plan is not run on a target, or is not judged.
struct Obstacle {
  /// The target lacks something; the safety rule forbids the plan; or the target refuses a step of
  /// it. Only the last is a gap.
  enum class Type { unsupported, withheld, refused };

  Type type = Type::unsupported;
  /// A clause, such as "it does not support PFDEBUG".
  std::string reason;

  auto operator<=>(const Obstacle&) const = default;
};

inline Obstacle lack_of(std::string_view what) {
  return {Obstacle::Type::unsupported, "it does not support " + std::string(what)};
}

/// Throws the error that stands for it.
[[noreturn]] inline void throw_error_for(const Obstacle& obstacle) {
  if (obstacle.type == Obstacle::Type::refused) {
    throw CheckError(obstacle.reason);
  }
  obstacle.type == Obstacle::Type::withheld ? throw Untestable(obstacle.reason)
                                            : throw Unsupported(obstacle.reason);
}

/// The circumstances that a target cannot be put in, each with the reason.
using Unarranged = std::map<Circumstance, Obstacle>;

}  // namespace hllcheck
