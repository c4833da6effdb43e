// A line of MONITOR's output.

#include "conformance/audit/workload/reproducers.hpp"
#include "harness/base/reader_fuzzer.hpp"
#include "harness/base/text.hpp"

using namespace hllcheck::conformance;

bool read_fuzzed(std::string_view input) {
  MonitorLine line;
  starts_as_capture(input);
  if (!parse_monitor_line(input, line)) {
    return false;
  }
  hll::Command& command = line.call.command;
  std::string again = "1.0 [0 client]";
  for (const std::string& word : command) {
    again += " " + quote(word);
  }
  MonitorLine same;
  require(parse_monitor_line(again, same) && same.call.command == command,
          "parsing a printed command returns the same command");
  postpone_expiry(command);
  const std::optional<Reproducer> other = anonymized({command}, {});
  require(!other || other->front().size() == command.size(),
          "anonymizing keeps the number of words");
  return true;
}
