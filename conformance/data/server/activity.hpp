// What a server has done to its keys, by its own counters.
#pragma once

#include "conformance/data/server/session.hpp"
#include "conformance/data/value/reading.hpp"

namespace hllcheck::conformance {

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
  /// From a line such as "db0:keys=5,expires=1".
  [[nodiscard]] std::uint64_t figure(const std::string& line, const std::string& name) const;

  std::string info_;
};

}  // namespace hllcheck::conformance
