// Distinguishes a lack of resources on this machine from a bug in a program that hllcheck started.
#pragma once

#include "harness/system/process.hpp"

namespace hllcheck::harness {

inline constexpr const char* kFullDiskAdvice =
    "the disk with hllcheck's temporary folders is full. Free some disk space, or set the "
    "environment variable TMPDIR to a folder on a different disk";

/// Throws CheckError if the program seems to have run out of disk, memory or processes.
void rule_out_shortages(const Ending& ending);

/// Notices if the kernel kills a program for lack of memory. Create it before the program starts.
class MachineWatch {
 public:
  MachineWatch();

  /// For a program that ended by itself. Throws CheckError if a lack of resources ended it.
  void rule_out_as_cause_of(const Ending& ending) const;

 private:
  std::uint64_t earlier_oom_kills_;
};

}  // namespace hllcheck::harness
