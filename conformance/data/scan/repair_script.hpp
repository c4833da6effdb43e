// A script for redis-cli that mends what a scan found. hllcheck never runs it.
#pragma once

#include <fstream>

#include "conformance/data/value/diagnosis.hpp"
#include "harness/report/report.hpp"
#include "harness/system/files.hpp"

namespace hllcheck {

class RepairScript {
 public:
  /// Throws InputError if it cannot be written there.
  explicit RepairScript(fs::path path);
  RepairScript(const RepairScript&) = delete;
  RepairScript& operator=(const RepairScript&) = delete;
  ~RepairScript();

  /// It needs the whole value.
  void add(const StoredValue& stored, const Diagnosis& diagnosis);

  /// Puts the file in its place, and says in the report what it does. Throws CheckError.
  void finish(Report& report);

 private:
  fs::path path_;
  std::string draft_;
  std::ofstream stream_;
  std::optional<std::uint32_t> database_;
  std::uint64_t mended_ = 0;
  std::uint64_t set_aside_ = 0;
  std::uint64_t left_ = 0;
};

}  // namespace hllcheck
