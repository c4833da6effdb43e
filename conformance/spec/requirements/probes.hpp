// Setting registers, and reading them back, with PFADD alone.
#pragma once

#include "conformance/spec/check/context.hpp"
#include "harness/case/case.hpp"
#include "hll/hash.hpp"

namespace hllcheck::conformance {

/// Steps whose replies are 0 and 1 only if the register holds exactly this rank. They raise it.
inline void add_probe(Case& whole, const char* key, hll::Placement held) {
  if (held.rank > 0) {
    whole.add({"PFADD", key, Argument::element(held)});
  }
  if (held.rank < hll::kMaxRank) {
    whole.add(
        {"PFADD", key, Argument::element({held.index, static_cast<std::uint8_t>(held.rank + 1)})});
  }
}

/// One PFADD that raises a key to these registers, with a series for each run of equal ones.
inline Step raising_to(const char* key, const hll::Registers& registers) {
  Step step{"PFADD", key};
  for (std::size_t first = 0, last = 0; first < registers.size(); first = ++last) {
    while (last + 1 < registers.size() && registers[last + 1] == registers[first]) {
      ++last;
    }
    if (registers[first] > 0) {
      step.push_back(Argument::elements(first, last, registers[first]));
    }
  }
  return step;
}

}  // namespace hllcheck::conformance
