// The string keys that the commands of an append-only file have made so far.
#pragma once

#include <map>
#include <unordered_map>

#include "conformance/data/value/stored_value.hpp"

namespace hllcheck {

/// Of a long string that is no HyperLogLog, only the start is held.
struct HeldString {
  std::string bytes;
  std::uint64_t size = 0;
  std::optional<std::int64_t> expires_at;

  static HeldString of(std::string bytes);

  [[nodiscard]] bool is_whole() const { return size == bytes.size(); }
  [[nodiscard]] bool is_value() const;

  /// As SETRANGE does.
  void write(std::uint64_t offset, std::string_view patch);
  /// After a change that cannot be followed. It keeps its start, and is no longer whole.
  void lose_track();
};

class StringKeys {
 public:
  using Database = std::unordered_map<std::string, HeldString>;

  /// `name` is the file's, for the message at the limit of memory.
  explicit StringKeys(std::string name) : name_(std::move(name)) {}

  std::map<std::uint32_t, Database> databases;
  std::uint32_t selected = 0;

  Database& current() { return databases[selected]; }
  /// In the selected database; null if it holds no string of this name.
  HeldString* find(const std::string& key);
  void put(std::uint32_t database, const std::string& key, HeldString string);

  /// Notes that about this much more may be held. Throws InputError at the limit of memory.
  void charge(std::uint64_t bytes);

 private:
  std::string name_;
  std::uint64_t unchecked_ = 0;
};

}  // namespace hllcheck
