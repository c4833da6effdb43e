// The keys that the commands of an append-only file have made so far, and what each command does.
#pragma once

#include <map>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "conformance/data/value/key_names.hpp"
#include "conformance/data/value/stored_value.hpp"
#include "hll/reply.hpp"

namespace hllcheck::conformance {

struct HeldKey {
  /// A collection goes with its last item, and its items are not followed.
  enum class Type { string, other, other_or_gone };

  /// Of a long string that is no HyperLogLog, only the start is held.
  std::string bytes;
  std::uint64_t size = 0;
  std::optional<std::int64_t> expires_at;
  Type type = Type::string;

  [[nodiscard]] bool is_whole() const { return size == bytes.size(); }
  [[nodiscard]] bool is_value() const;

  /// Pads it with zeros, if it is shorter.
  void grow(std::uint64_t least);
  /// As SETRANGE does.
  void write(std::uint64_t offset, std::string_view patch);
  /// After a change that cannot be followed. It keeps its header, and is no longer whole.
  void lose_track();
};

class HeldKeys {
 public:
  using Database = std::unordered_map<std::string, HeldKey>;

  /// Enough of any string to follow what commands on bits make of a header.
  static constexpr std::size_t kStartOfAString = 256;

  /// `name` is the file's, for the message at the limit of memory.
  HeldKeys(std::string name, std::size_t most_of_other_strings)
      : name_(std::move(name)), most_of_other_strings_(most_of_other_strings) {}

  std::map<std::uint32_t, Database> databases;
  std::uint32_t selected = 0;

  [[nodiscard]] std::size_t most_of_other_strings() const { return most_of_other_strings_; }
  [[nodiscard]] HeldKey string_of(std::string_view bytes) const;

  Database& current() { return databases[selected]; }
  /// In the selected database; null if it holds no key of this name.
  HeldKey* find(const std::string& key);
  void put(std::uint32_t database, const std::string& key, HeldKey held);
  /// From every database.
  void remove(const SlotSet& slots);

  /// Notes that about this much more may be held. Throws InputError at the limit of memory.
  void charge(std::uint64_t bytes);

 private:
  std::string name_;
  std::size_t most_of_other_strings_;
  /// Empty until it is needed. It may name keys that are gone.
  std::vector<std::set<std::string>> by_slot_;
  std::uint64_t unchecked_ = 0;
};

// What each logged command does to keys. With no server in between, neither a module's data nor a
// key's expiry stands in the way. Only the commands and options that servers are seen to log are
// followed: cli/tests/test_logs.py draws them from each server's own table.

/// The words of a command, named in capitals, that may name a key which it reads or changes.
/// Nothing if it may change any key.
std::optional<std::span<const std::string>> keys_named_in(const hll::Command& command);

/// False if its effect is not known, as for a script or an unknown option. A server logs only what
/// has succeeded, so most conditions need no check.
bool apply_command(HeldKeys& keys, const hll::Command& command);

}  // namespace hllcheck::conformance
