// The usual operations on HyperLogLogs, each at several sizes.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "hll/reply.hpp"

namespace hllcheck::conformance {

enum class Resource {
  /// The mean time of the commands named `timed`.
  time,
  /// The mean MEMORY USAGE of the keys that the commands write.
  key_memory,
  /// What the commands add to all that the server holds.
  server_memory,
  /// What the commands send to a replica.
  traffic
};

struct Operation {
  std::string what;
  double size = 0;
  std::vector<hll::Command> commands;
};

/// One operation, by growing size of its input.
struct CostSeries {
  /// For ids, such as "time.pfcount-dense-keys".
  std::string slug;
  Resource resource = Resource::time;
  /// What the size counts, such as "keys".
  std::string input;
  std::string timed;
  std::vector<Operation> sizes;
};

/// They store the keys that the operations read.
std::vector<hll::Command> commands_before_costs();
/// In the order of their resources.
std::vector<CostSeries> usual_operations();

}  // namespace hllcheck::conformance
