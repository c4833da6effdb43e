// Goes through the keys of one node. It only reads, and in bounded memory.
#pragma once

#include "conformance/data/server/lookup.hpp"
#include "harness/system/progress.hpp"

namespace hllcheck {

struct KeySelection {
  /// A pattern for SCAN, if not empty.
  std::string match;
  /// Keys a second; 0 for no limit.
  std::uint64_t rate = 0;
  /// If not every database is to be read.
  std::optional<std::uint32_t> database;
  /// If not every slot is.
  std::optional<SlotSet> slots;
};

struct NodeScan {
  Sessions& sessions;
  KeyLookup& lookup;
  const KeySelection& selection;
  std::function<void(const StoredValue&)> visit;
  Progress& progress;
};

/// It counts keys in `reading`. Throws NodeLost.
void scan_node(const Node& node, const NodeScan& scan, Reading& reading, std::vector<Gap>& gaps);

}  // namespace hllcheck
