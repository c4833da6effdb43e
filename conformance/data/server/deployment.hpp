// One set of keys that is running: a server, a cluster, or the primary that a Sentinel names.
#pragma once

#include "conformance/data/server/node_scan.hpp"

namespace hllcheck {

class Deployment {
 public:
  /// `primary` is its name if `entry` is a Sentinel's. Throws CheckError.
  Deployment(std::shared_ptr<Sessions> sessions, Address entry, std::string primary,
             KeySelection selection);
  Deployment(const Deployment&) = delete;
  Deployment& operator=(const Deployment&) = delete;

  [[nodiscard]] const std::string& primary() const { return primary_; }
  /// The session that says most about it. Throws CheckError.
  Session& main_session();

  /// Slots that change hands meanwhile are read again where they have gone.
  void read(const ValueVisitor& visitor, Reading& reading, Progress& progress);

  std::vector<Lookup> look_up(std::uint32_t database, std::span<const std::string> keys);

 private:
  struct Pass {
    /// For each node, the slots that were wanted of it and what was not read.
    std::vector<std::pair<SlotSet, std::vector<Gap>>> gaps;
    /// The slots of nodes that were lost while they were read.
    SlotSet interrupted;
  };

  /// Only the first pass counts keys.
  Pass read_once(const NodeScan& scan, Reading& reading);
  /// Nothing if no node answers.
  std::optional<Topology> current_topology();
  std::optional<Topology> topology_after(const Pass& pass);
  [[nodiscard]] SlotSet slots_to_read_again(const Pass& pass, bool is_first,
                                            const Topology& now) const;
  void describe(Reading& reading) const;

  std::shared_ptr<Sessions> sessions_;
  Address entry_;
  std::string primary_;
  KeySelection selection_;
  Topology topology_;
  std::optional<KeyLookup> lookup_;
};

/// All that an address stands for: several, if it is a Sentinel's that watches several. Throws
/// InputError and CheckError.
std::vector<std::unique_ptr<Deployment>> open_deployments(Sessions sessions, Address address,
                                                          KeySelection selection);

}  // namespace hllcheck
