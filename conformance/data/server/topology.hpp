// Which nodes hold the keys of a server, of a cluster, or of a primary that a Sentinel watches.
#pragma once

#include "conformance/data/server/session.hpp"
#include "conformance/data/value/key_names.hpp"
#include "conformance/data/value/reading.hpp"

namespace hllcheck::conformance {

struct Topology {
  static constexpr std::uint32_t kNoOwner = ~0U;

  /// The primaries. A server that is in no cluster is one node that owns every slot.
  std::vector<Node> nodes;
  /// For each slot, an index into `nodes`.
  std::vector<std::uint32_t> owners = std::vector<std::uint32_t>(kSlots, kNoOwner);
  /// Slots whose keys are on their way to another node.
  SlotSet migrating;
  bool is_cluster = false;
  /// Only some nodes of a cluster are to be read, so slots without an owner are not a gap.
  bool is_subset = false;
  /// A node denied serving slots that another assigned to it, as happens just after a failover.
  bool is_disputed = false;
  /// Nodes that exist, but could not be found.
  std::optional<Gap> gap;

  static Topology of_one(Node node);

  /// Returns the node's index. A node with a known id or address is not added again.
  std::uint32_t add(Node node);
  [[nodiscard]] std::optional<std::uint32_t> index_of(const Node& node) const;
  [[nodiscard]] SlotSet slots_of(std::uint32_t owner) const;
  void assign(const SlotSet& slots, std::uint32_t owner);
  /// The slots that have a different owner in `other`.
  [[nodiscard]] SlotSet moved_in(const Topology& other) const;
};

/// A node that `entry` or its cluster has announced, with the login and TLS settings of `entry`.
/// `hostname` is its name for TLS, if that differs from `host`.
Node announced_node(const Address& entry, const std::string& host, std::int64_t port,
                    const std::string& hostname = "");

struct Redirection {
  std::string host;
  std::int64_t port = 0;
  /// The key has left a slot that is still migrating.
  bool is_ask = false;
};

/// Nothing unless the reply is MOVED or ASK.
std::optional<Redirection> redirection_in(const hll::Reply& reply);

/// The "myself" line of CLUSTER NODES.
struct OwnLine {
  std::string id;
  /// The id of its primary; empty unless it is a replica.
  std::string primary_id;
  SlotSet slots;
  SlotSet migrating;
};

std::optional<OwnLine> own_line_in(std::string_view nodes);

/// Asks `seed`, which is `entry` or a node of its cluster. If CLUSTER is denied, it follows the
/// redirections of reads. `pattern` hints at keys that the user may read. Throws CheckError.
Topology find_topology(Sessions& sessions, const Address& entry, const Node& seed,
                       const std::string& pattern);

/// The names of all primaries that a Sentinel watches, or only the one that the address asks for.
/// Throws InputError if it watches no such primary, and CheckError.
std::vector<std::string> watched_primaries(Session& sentinel, const Address& address);

/// Asks a Sentinel where a primary is now. Throws CheckError.
Node primary_of(Sessions& sessions, const Address& sentinel, const std::string& name);

}  // namespace hllcheck::conformance
