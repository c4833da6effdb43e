// The output of MONITOR, as redis-cli saves it.
#pragma once

#include "conformance/audit/workload/traffic.hpp"

namespace hllcheck::conformance {

struct MonitorLine {
  /// Such as "127.0.0.1:50412", or "lua" for a command that a script issued.
  std::string_view client;
  TrafficCall call;
};

/// False for a line of any other form. `parsed` refers to the line.
bool parse_monitor_line(std::string_view line, MonitorLine& parsed);

/// Whether one of the first lines is a command of a capture, or the OK that comes before them.
bool starts_as_capture(std::string_view start);

/// Lines that cannot be read are a gap, which quotes none. Throws InputError at a limit.
void read_capture(Input& input, Traffic& traffic);

}  // namespace hllcheck::conformance
