// Goes through the keys of one node. It only reads, and in bounded memory.
#pragma once

#include "conformance/data/server/lookup.hpp"
#include "harness/system/run_context.hpp"

namespace hllcheck::conformance {

struct KeySelection {
  /// A pattern for keys, if not empty.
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
  const ValueVisitor& visitor;
  Progress& progress;
};

/// As in Reading, but of one pass over one node.
struct NodeReading {
  Holder holder;
  std::uint64_t selected = 0;
  std::uint64_t strings = 0;
  std::vector<Gap> gaps;
  std::vector<Gap> unlisted;
};

/// Throws NodeLost, and leaves in `found` what it had found by then.
void scan_node(const Node& node, const NodeScan& scan, NodeReading& found);

}  // namespace hllcheck::conformance
