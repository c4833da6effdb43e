// What a node reports about its keys: its databases, its replication link and its counters.
#pragma once

#include "conformance/data/server/session.hpp"
#include "conformance/data/value/reading.hpp"

namespace hllcheck::conformance {

// A snapshot of a server's INFO counters, which show what has happened to its keys.

class Activity {
 public:
  /// Takes the snapshot. It is empty if INFO is refused.
  explicit Activity(Session& session);

  [[nodiscard]] std::optional<std::uint64_t> keys_in(std::uint32_t database) const;
  /// The calls of a command, including rejected ones. Nothing if the server does not count them.
  [[nodiscard]] std::optional<std::uint64_t> calls_of(const std::string& command) const;

  [[nodiscard]] bool has_flushed_since(const Activity& earlier) const;
  /// Fills in how far the keys of a database may have changed since then.
  void add_changes_since(const Activity& earlier, KeyCount& count) const;

 private:
  std::string info_;
};

/// The databases that may hold keys. What cannot be found out is added to `gaps`.
std::vector<std::uint32_t> databases_of(Session& session, std::vector<Gap>& gaps);

/// A gap if the server is a replica that may lack some of its primary's data.
std::optional<Gap> replication_gap(Session& session);

}  // namespace hllcheck::conformance
