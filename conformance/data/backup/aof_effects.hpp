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
  /// A collection is deleted with its last item, and we do not track items, so it may be gone.
  enum class Type { string, other, other_or_gone };

  /// For a long string that is not a HyperLogLog, only the start is kept.
  std::string bytes;
  std::uint64_t size = 0;
  std::optional<std::int64_t> expires_at;
  Type type = Type::string;

  [[nodiscard]] bool is_complete() const { return size == bytes.size(); }
  [[nodiscard]] bool is_value() const;

  /// Pads it with zeros, if it is shorter.
  void grow(std::uint64_t least);
  /// As SETRANGE does.
  void write(std::uint64_t offset, std::string_view patch);
  /// Call this after a change that cannot be replayed. Only the header is kept.
  void lose_track();
};

class HeldKeys {
 public:
  using Database = std::unordered_map<std::string, HeldKey>;

  /// This many bytes of any string are enough to replay bit commands on a header.
  static constexpr std::size_t kStartOfAString = 256;

  /// `name` is the name of the file, for the error at the memory limit.
  HeldKeys(std::string name, std::size_t most_of_other_strings)
      : name_(std::move(name)), most_of_other_strings_(most_of_other_strings) {}

  std::map<std::uint32_t, Database> databases;
  std::uint32_t selected = 0;

  [[nodiscard]] std::size_t most_of_other_strings() const { return most_of_other_strings_; }
  [[nodiscard]] HeldKey string_of(std::string_view bytes) const;

  Database& current() { return databases[selected]; }
  /// Looks in the selected database. Returns null if there is no such key.
  HeldKey* find(const std::string& key);
  void put(std::uint32_t database, const std::string& key, HeldKey held);
  /// Removes the keys of these slots from every database.
  void remove(const SlotSet& slots);

  /// Notes that about this much more may be held. Throws InputError at the limit of memory.
  void charge(std::uint64_t bytes);

 private:
  std::string name_;
  std::size_t most_of_other_strings_;
  /// Key names by slot, built on first use. It may list keys that were deleted.
  std::vector<std::set<std::string>> by_slot_;
  std::uint64_t unchecked_ = 0;
};

// We replay the log without a server, so module data and expired keys cause no trouble. Only the
// commands and options that servers actually log are supported: cli/tests/test_logs.py draws them
// from each server's own command table.

/// The arguments that may name a key which the command reads or changes. Nothing if it may change
/// any key. The command's name must be in capitals.
std::optional<std::span<const std::string>> keys_named_in(const hll::Command& command);

/// Returns false if the effect is unknown, as for a script or an unknown option. A server logs only
/// commands that succeeded, so most conditions need no check.
bool apply_command(HeldKeys& keys, const hll::Command& command);

}  // namespace hllcheck::conformance
