// What a reader of stored values is given, and what it gives back.
#pragma once

#include <functional>
#include <set>
#include <vector>

#include "conformance/data/value/key_names.hpp"
#include "conformance/data/value/stored_value.hpp"
#include "harness/system/run_context.hpp"
#include "harness/triage/finding.hpp"

namespace hllcheck::conformance {

struct KeySelection {
  /// A pattern for keys; empty for all keys.
  std::string match;
  /// The most keys a second to ask a server for; 0 for no limit.
  std::uint64_t rate = 0;
  /// Without these, every database and every slot is read.
  std::optional<std::uint32_t> database;
  std::optional<SlotSet> slots;
};

struct ValueVisitor {
  /// Gets each string that starts like a HyperLogLog, and each key that it `expects` to be one.
  std::function<void(const StoredValue&)> on_value;
  /// The most bytes that the visitor needs of each value; at least kEnoughOfAValue.
  std::size_t most_bytes = kEnoughOfAValue;
  /// If set, it gets the other keys of a backup.
  std::function<void(std::uint32_t database, std::string_view key)> on_other_key;
  /// Whether a key must be a HyperLogLog. The function may be empty.
  std::function<bool(std::string_view key)> expects;

  [[nodiscard]] bool is_expected(std::string_view key) const { return expects && expects(key); }
};

/// The keys of one database: how many it is said to hold, and how many were found.
struct KeyCount {
  std::uint32_t database = 0;
  std::optional<std::uint64_t> stated;
  /// What a server stated after it had been read.
  std::optional<std::uint64_t> stated_after;
  std::uint64_t seen = 0;
  /// A key may be in `seen` twice, or `stated` may be only an estimate.
  bool may_exceed = false;
  /// Keys that are counted, but may have expired unseen.
  std::uint64_t may_have_expired = 0;
  /// The most keys that were created or removed during the read; empty if that is not known.
  std::optional<std::uint64_t> changes = 0;
};

/// One node or one backup, as its reader found it. Only source/totals judges these facts.
struct Holder {
  enum class Kind { primary, replica, snapshot, log };

  Kind kind = Kind::primary;
  std::string name;
  /// The node's id, if it is in a cluster.
  std::string id;
  /// The id of the server process, which is the same through every address.
  std::string run_id;
  /// Such as "redis 7.2.4". For a backup, the version that wrote it. Empty if it is not known.
  std::string version;
  /// For a backup: the latest time that it gives, in seconds since 1970.
  std::optional<std::int64_t> saved_at;
  /// It is a log whose last commands have no timestamp.
  bool has_later_writes = false;
  std::optional<std::uint64_t> slots;
  /// The databases that were read to their end. For a log, these come from its RDB base.
  std::vector<KeyCount> databases;
  std::uint64_t keys = 0;
  std::uint64_t values = 0;
  bool reports_maxmemory = true;
  /// FLUSHALL, FLUSHDB or SWAPDB ran on it while it was being read.
  bool was_flushed = false;
  /// Some slots moved away during the scan, and were read on their new node.
  bool gave_slots_away = false;

  [[nodiscard]] bool is_file() const { return kind >= Kind::snapshot; }
};

struct ClusterCount {
  std::string name;
  std::uint64_t slots_with_a_node = 0;
  std::uint64_t slots = 0;
};

/// The facts that reading has gathered so far. They stay valid if the run is interrupted.
struct Reading {
  std::vector<Holder> holders;
  std::vector<ClusterCount> clusters;
  /// The real path of each file and folder that was found, so that none is read twice.
  std::set<std::string> paths;
  std::uint64_t files_read = 0;
  /// Files that are clearly not backups.
  std::uint64_t files_left_out = 0;
  std::uint64_t files_unread = 0;

  /// The pattern by which keys were selected, if any, and the keys and strings among those.
  std::string pattern;
  std::uint64_t selected = 0;
  std::uint64_t strings = 0;

  std::vector<Gap> gaps;
  /// Servers whose values cannot be listed, though they may still be read by name.
  std::vector<Gap> unlisted;
  std::vector<std::string> notes;

  [[nodiscard]] std::uint64_t keys() const {
    std::uint64_t sum = 0;
    for (const Holder& holder : holders) {
      sum += holder.keys;
    }
    return sum;
  }
};

/// What every reader of a source needs: which keys to read, and where its results go.
struct ReadContext {
  const KeySelection& selection;
  const ValueVisitor& visitor;
  Reading& reading;
  Progress& progress;
};

}  // namespace hllcheck::conformance
