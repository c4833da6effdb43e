// The campaign's end of a program that counts the work of the code under test.
#pragma once

#include <memory>

#include "harness/case/case.hpp"
#include "harness/system/process.hpp"

namespace hllcheck::fuzz {

/// For one thread at a time.
class WorkMeter {
 public:
  explicit WorkMeter(fs::path program) : program_(std::move(program)) {}

  /// The instructions of each step. Empty if the code cannot run the case, or crashes or hangs on
  /// it.
  std::vector<std::uint64_t> measure(const Case& source);
  [[nodiscard]] std::size_t crashes() const { return crashes_; }

 private:
  std::optional<std::string> ask(std::string_view request);

  fs::path program_;
  ScratchFolder folder_;
  std::unique_ptr<Process> process_;
  std::size_t crashes_ = 0;
};

}  // namespace hllcheck::fuzz
