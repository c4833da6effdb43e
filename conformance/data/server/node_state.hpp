// What a node reports about its keys: its databases, its replication link and its counters.
#pragma once

#include "conformance/data/server/session.hpp"
#include "conformance/data/value/reading.hpp"

namespace hllcheck::conformance {

// What a server has done to its keys, by its own counters.

class Activity {
 public:
  /// As it is now. It knows nothing if INFO is refused.
  explicit Activity(Session& session);

  [[nodiscard]] std::optional<std::uint64_t> keys_in(std::uint32_t database) const;
  /// Those that were refused count too. Nothing if it keeps no such counts.
  [[nodiscard]] std::optional<std::uint64_t> calls_of(const std::string& command) const;

  [[nodiscard]] bool has_flushed_since(const Activity& earlier) const;
  /// Fills in how far the keys of a database may have changed since then.
  void add_changes_since(const Activity& earlier, KeyCount& count) const;

 private:
  std::string info_;
};

/// Those that may hold keys. What cannot be found out is added to `gaps`.
std::vector<std::uint32_t> databases_of(Session& session, std::vector<Gap>& gaps);

/// Nothing for a primary, and for a replica that is known to be in step.
std::optional<Gap> replication_gap(Session& session);

}  // namespace hllcheck::conformance
