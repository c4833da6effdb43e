// What a reader of stored values is given, and what it gives back.
#pragma once

#include <functional>
#include <vector>

#include "conformance/data/value/stored_value.hpp"
#include "harness/triage/finding.hpp"

namespace hllcheck {

struct ValueVisitor {
  /// Gets each string that starts like a HyperLogLog.
  std::function<void(const StoredValue&)> on_value;
  /// How much of each it needs; at least kEnoughOfAValue.
  std::size_t most_bytes = kEnoughOfAValue;
  /// If set, it gets the other keys of a backup.
  std::function<void(std::uint32_t database, std::string_view key)> on_other_key;
};

/// It grows as a source is read, so it also holds what was known when a run was interrupted.
struct Reading {
  std::uint64_t keys = 0;
  std::uint64_t strings = 0;
  std::vector<Gap> gaps;
  std::vector<std::string> notes;
  /// The server that wrote the last RDB file, such as "redis 7.2.4", if that says so.
  std::string writer;
};

}  // namespace hllcheck
