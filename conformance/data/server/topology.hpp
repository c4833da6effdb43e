// Which nodes hold the keys of a server, of a cluster, or of a primary that a Sentinel watches.
#pragma once

#include "conformance/data/server/session.hpp"
#include "conformance/data/value/key_names.hpp"
#include "conformance/data/value/reading.hpp"

namespace hllcheck::conformance {

// Which nodes hold the keys of a server or a cluster.

struct Topology {
  static constexpr std::uint32_t kNoOwner = ~0U;

  /// The primaries. A server that is in no cluster is one node that owns every slot.
  std::vector<Node> nodes;
  /// For each slot, an index into `nodes`.
  std::vector<std::uint32_t> owners = std::vector<std::uint32_t>(kSlots, kNoOwner);
  /// Slots whose keys are on their way to another node.
  SlotSet migrating;
  bool is_cluster = false;
  /// It is only some nodes of a cluster, and the other slots are not its concern.
  bool is_subset = false;
  /// A node denied that it serves slots which it was said to, as it does just after a failover.
  bool is_disputed = false;
  /// Nodes that exist, but could not be found.
  std::optional<Gap> gap;

  static Topology of_one(Node node);

  /// Its index. A node of the same id or address is not added twice.
  std::uint32_t add(Node node);
  [[nodiscard]] std::optional<std::uint32_t> index_of(const Node& node) const;
  [[nodiscard]] SlotSet slots_of(std::uint32_t owner) const;
  void assign(const SlotSet& slots, std::uint32_t owner);
  /// The slots that have another owner in `other`.
  [[nodiscard]] SlotSet moved_in(const Topology& other) const;
};

/// A node that `entry`, or one of its cluster, has named. `hostname` is its name for TLS, if it has
/// one beside `host`. It takes the login and the TLS settings of `entry`.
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

/// The line of CLUSTER NODES in which a node tells of itself.
struct OwnLine {
  std::string id;
  /// Of its primary; empty unless it is a replica.
  std::string primary_id;
  SlotSet slots;
  SlotSet migrating;
};

std::optional<OwnLine> own_line_in(std::string_view nodes);

/// Asks `seed`, which is `entry` or in its cluster. Without CLUSTER, the commands that read
/// keys are enough. `pattern` hints at keys that the user may read. Throws CheckError.
Topology find_topology(Sessions& sessions, const Address& entry, const Node& seed,
                       const std::string& pattern);

/// The names of all, or just the one that the address asks for. Throws InputError if it watches no
/// such primary, and CheckError.
std::vector<std::string> watched_primaries(Session& sentinel, const Address& address);

/// Where one of them is now. Throws CheckError.
Node primary_of(Sessions& sessions, const Address& sentinel, const std::string& name);

}  // namespace hllcheck::conformance
