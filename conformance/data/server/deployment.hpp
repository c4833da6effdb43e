// One running set of keys: a server, a cluster, or the primary that a Sentinel names.
#pragma once

#include "conformance/data/server/lookup.hpp"
#include "conformance/data/server/node_state.hpp"
#include "conformance/data/server/session.hpp"

namespace hllcheck::conformance {

enum class Identity { same, different, unknown };

/// Whether two sessions lead to one server, found without writing to it. A proxy counts as the same
/// as each server behind it. Throws NodeLost.
Identity identity_of(Session& one, Session& other);

class Deployment {
 public:
  /// If `entry` is a Sentinel, `primary` is the name of one of its primaries. Throws CheckError.
  Deployment(std::shared_ptr<Sessions> sessions, Address entry, std::string primary,
             KeySelection selection);
  Deployment(const Deployment&) = delete;
  Deployment& operator=(const Deployment&) = delete;

  [[nodiscard]] const std::string& primary() const { return primary_; }
  /// The session of the entry node, or of the primary if the entry is a Sentinel. Throws
  /// CheckError.
  Session& main_session();

  /// Reads every key. Slots that move meanwhile are read again on their new node.
  void read(const ValueVisitor& visitor, Reading& reading, Progress& progress);

  std::vector<Lookup> look_up(std::uint32_t database, std::span<const std::string> keys,
                              Counting counting);

  /// Whether a node says that it has been flushed since it was read.
  bool was_flushed();

  /// `same` if the two deployments have a node in common. Unreachable nodes are ignored.
  Identity shares_a_node_with(Deployment& other);
  /// Whether `other` is this deployment at another address. A proxy differs from its servers.
  bool is_same_as(Deployment& other);

  /// The primary of the entry node if that is a replica in a cluster, or null. Throws CheckError.
  Session* primary_of_entry();
  /// From now on, reads only the replica that the address names.
  void restrict_to_entry();
  /// From now on, reads only the primaries of these replicas.
  void restrict_to_primaries_of(std::span<Deployment* const> replicas);

 private:
  struct Pass {
    struct Visit {
      Node node;
      /// The slots that were to be read from this node.
      SlotSet slots;
      Holder holder;
      Reading found;
    };

    std::vector<Visit> visits;
    /// The slots of nodes that were lost while they were read.
    SlotSet interrupted;
  };

  void read_once(const KeySelection& selection, const ValueVisitor& visitor, Progress& progress,
                 Pass& pass);
  /// The index of the primary that the entry follows, if it is a replica in a cluster.
  std::optional<std::uint32_t> followed_by_entry();
  Topology topology_according_to(const Node& seed);
  /// Nothing if no node answers.
  std::optional<Topology> current_topology();
  std::optional<Topology> topology_after(const Pass& pass);
  [[nodiscard]] SlotSet slots_to_read_again(const Pass& pass, bool is_first,
                                            const Topology& now) const;
  /// `again` are the slots that will be read again, whose gaps do not count.
  void record_pass(Pass& pass, bool is_first, const SlotSet& again, Reading& reading);
  void record_slots(Reading& reading) const;
  void describe(Reading& reading) const;

  std::shared_ptr<Sessions> sessions_;
  Address entry_;
  std::string primary_;
  KeySelection selection_;
  Topology topology_;
  std::optional<KeyLookup> lookup_;
  /// Each node that was read, with its place among the holders of the reading.
  std::vector<std::pair<Node, std::size_t>> holders_;
  std::vector<std::pair<Node, Activity>> activity_at_start_;
};

/// The deployments behind an address. Only a Sentinel can have more than one. Throws InputError and
/// CheckError.
std::vector<std::unique_ptr<Deployment>> open_deployments(Sessions sessions, Address address,
                                                          KeySelection selection);

}  // namespace hllcheck::conformance
