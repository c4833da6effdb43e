// One stored value, put to use on scratch copies of every version.
#pragma once

#include "conformance/audit/move/move.hpp"

namespace hllcheck {

class KeyTrials {
 public:
  explicit KeyTrials(CaseRunner runner);

  /// False if a target cannot take the value.
  bool run(const std::string& value);
  /// Of the value that was run last: its finding, if it kills a side or the two treat it
  /// differently. It has no key yet. The move also gets the shift of its count.
  std::optional<Finding> judge(Move& move);

 private:
  CaseRunner runner_;
  Trial trial_;
  std::size_t second_tries_ = 0;
};

}  // namespace hllcheck
