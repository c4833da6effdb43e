// A script for redis-cli that repairs what scan or compare found. hllcheck never runs it.
#pragma once

#include "conformance/data/value/diagnosis.hpp"
#include "harness/report/report.hpp"
#include "harness/system/files.hpp"

namespace hllcheck::conformance {

/// What a key that is to be restored held when it was read.
enum class Found { nothing, valid_value, damaged_value, something_else };

struct Restoration {
  Found found = Found::valid_value;
  /// A valid value; empty if only the expiry is wrong.
  std::string value;
  /// Without a value, the key's expiry is left as it is.
  std::optional<Expiry> expiry;
};

class RepairScript {
 public:
  /// Throws InputError if it cannot be written there. Behind a proxy, failures cannot be counted.
  explicit RepairScript(const fs::path& path, bool is_for_a_proxy = false);

  /// Adds a line that repairs or quarantines the value, if that is needed and possible.
  void repair(const StoredValue& stored, const Diagnosis& diagnosis);
  /// Adds a line that merges a value into a key, or replaces what the key holds if that is not
  /// valid.
  void restore(const StoredValue& place, const Restoration& restoration);
  /// Counts a key for which nothing can be done.
  void leave() { ++left_; }

  [[nodiscard]] const fs::path& path() const { return path_; }

  /// Completes the file, and says in the report what it does. A failure to write it is a gap.
  void finish(Report& report);

 private:
  /// `memory` is how much more memory the server may use after the line has run.
  void add_line(std::string_view program, const StoredValue& place, std::string_view spare_prefix,
                std::uint64_t memory, const std::vector<std::string>& arguments);

  struct NodeLines {
    /// The key in which these lines record their success.
    std::string done;
    std::uint64_t count = 0;
  };

  fs::path path_;
  bool is_for_a_proxy_;
  std::map<std::string, NodeLines> by_node_;
  OutputFile file_;
  /// The salt and the line number give each saved original a unique name.
  std::string salt_;
  std::uint64_t lines_ = 0;
  std::optional<std::uint32_t> database_;
  std::uint64_t repaired_ = 0;
  std::uint64_t quarantined_ = 0;
  std::uint64_t left_ = 0;
};

}  // namespace hllcheck::conformance
