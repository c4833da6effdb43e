// The process behind an adapter.
#pragma once

#include "harness/system/machine.hpp"
#include "harness/system/process.hpp"
#include "harness/target/adapter_sketches.hpp"

namespace hllcheck::harness {

class AdapterChild final : public AdapterLine {
 public:
  explicit AdapterChild(const std::vector<std::string>& command)
      : process_({.command = command, .talks = true}, folder_) {}

 private:
  std::string exchange_line(std::string_view request, Duration timeout) override;
  std::string end() override;
  [[noreturn]] void report_crash();

  ScratchFolder folder_;
  MachineWatch machine_;
  Process process_;
  std::string unread_;
};

}  // namespace hllcheck::harness
