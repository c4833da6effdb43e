// The campaign's end of the socket over which a live fuzz target hands in its cases.
#pragma once

#include <functional>

#include "fuzz/runtime/channel.hpp"
#include "harness/system/files.hpp"
#include "harness/system/waiting.hpp"

namespace hllcheck::fuzz {

class Bridge {
 public:
  /// Listens in the folder that the fuzzer will run in.
  explicit Bridge(const fs::path& folder);

  /// Answers cases until the deadline.
  void serve(Deadline deadline,
             const std::function<channel::Outcome(std::string_view text)>& answer);

 private:
  Descriptor listener_;
  /// AFL++ connects again from each new child.
  Descriptor fuzzer_;
  std::string request_;
};

}  // namespace hllcheck::fuzz
