// What a workaround breaks in the user's traffic.
#pragma once

#include "conformance/audit/config/directives.hpp"
#include "conformance/audit/workload/workload.hpp"

namespace hllcheck::conformance {

struct Breakage {
  /// The names of the commands that fail, sorted.
  std::vector<std::string> commands;
  std::uint64_t calls = 0;
  /// Such as "SET (120 calls) and the script … (3 calls)".
  std::string text;
};

/// What a workaround denies, and to whom. Both are empty if it changes no user.
struct Restriction {
  std::vector<std::string> denials;
  std::vector<AclUser> users;
};

/// Runs the traffic on both of the workload's targets, on the second under the restriction, and
/// collects what fails only there. A capture does not say who sent a command, so a command
/// counts if any restricted user could have sent it. Throws CheckError and Untestable.
Breakage breakage_under(const Workload& workload, const Restriction& restriction);

}  // namespace hllcheck::conformance
