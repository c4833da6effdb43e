// Whether a target is another HyperLogLog than Redis's, so that the oracle says little about it.
#pragma once

#include "harness/target/target.hpp"

namespace hllcheck {

/// Each holds a case in which the target differs from the oracle for that reason.
struct Foreignness {
  /// It puts elements in other registers than Redis does, or has another number of them.
  std::optional<Case> hash;
  /// It is a library that dumps or loads another format.
  std::optional<Case> format;

  explicit operator bool() const { return hash || format; }
};

/// It sends only what is safe on any server. A target that fails or refuses is not called foreign.
Foreignness foreignness_of(Target& target, Duration timeout);

}  // namespace hllcheck
