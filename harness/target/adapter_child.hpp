// The child behind an adapter: one line of JSON in, one line out. docs/adapters.md has the
// protocol.
#pragma once

#include <nlohmann/json.hpp>

#include "harness/judge/transcript.hpp"
#include "harness/system/process.hpp"

namespace hllcheck {

/// The child died, hung or broke the protocol, and is of no more use.
struct AdapterFailed : std::exception {
  explicit AdapterFailed(Failure how) : failure(std::move(how)) {}
  Failure failure;
};

class AdapterChild {
 public:
  explicit AdapterChild(const std::vector<std::string>& command)
      : process_({.command = command, .talks = true}, folder_) {}

  /// `request` is one line without its end. The reply is an object. Throws AdapterFailed.
  nlohmann::json ask(std::string request, Duration patience);

  /// Ends the child, and throws AdapterFailed with its log.
  [[noreturn]] void give_up(Failure::Type type, const std::string& detail);

 private:
  std::string exchange_line(std::string_view request, Duration patience);
  [[noreturn]] void report_death();

  ScratchFolder folder_;
  Process process_;
  std::string unread_;
};

}  // namespace hllcheck
