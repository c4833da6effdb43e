// Reads keys from running servers: by name on whichever node has them, or all keys of one node.
#pragma once

#include <span>

#include "conformance/data/server/topology.hpp"

namespace hllcheck::conformance {

enum class Held {
  /// A string that starts like a HyperLogLog.
  value,
  nothing,
  /// A string that is not a HyperLogLog, or a key of a different type.
  something_else,
  /// A HyperLogLog on a server that does not return its bytes.
  hidden,
  unreadable,
};

/// Whether the server's own PFCOUNT is checked on a valid value, and the result of that check.
enum class Counting { not_asked, only_if_hidden, asked, right, wrong };

/// Estimators differ by a percent or two, and two elements of a small set may share a register.
inline bool is_near(std::int64_t count, std::int64_t expected) {
  return (count > 0 || expected == 0) && std::abs(count - expected) <= 1 + expected / 20;
}

struct Lookup {
  Held held = Held::nothing;
  /// The key, database and node are always set. For another string, the bytes are its start.
  StoredValue stored;
  /// What else it is, why it cannot be read, or what is wrong with its count.
  std::string detail;
  Counting counting = Counting::not_asked;
  /// The server's count of a hidden value, if that was asked for.
  std::optional<std::int64_t> count;

  /// It is not known what the key holds.
  [[nodiscard]] bool is_unknown() const { return held == Held::hidden || held == Held::unreadable; }
};

/// Kvrocks puts the code in the middle of its error.
inline bool is_wrong_type(const hll::Reply& reply) {
  return reply.error_code() == "WRONGTYPE" ||
         (reply.error_code() == "ERR" && reply.text.find(" WRONGTYPE ") != std::string::npos);
}

/// The most values that are asked for, or held, at once.
inline constexpr std::size_t kValuesAtOnce = 100;

class KeyLookup {
 public:
  KeyLookup(Sessions& sessions, const Address& entry, Topology topology, std::size_t most_bytes)
      : sessions_(sessions),
        entry_(entry),
        topology_(std::move(topology)),
        most_bytes_(most_bytes) {}

  /// Asks the owner of each key's slot.
  std::vector<Lookup> find(std::uint32_t database, std::span<const std::string> keys,
                           Counting counting);

  /// Asks this node first. With `is_asking`, the node may still be importing the keys.
  std::vector<Lookup> find_on(const Node& node, bool is_asking, std::uint32_t database,
                              std::span<const std::string> keys);

 private:
  /// An index into the topology's nodes, and whether to send ASKING.
  using Destination = std::pair<std::uint32_t, bool>;
  using Requests = std::map<Destination, std::vector<Lookup*>>;

  void run(Requests requests);
  void ask(Destination destination, std::span<Lookup* const> lookups, Requests& redirected);
  void redirect(const Redirection& to, Destination from, Lookup& lookup, Requests& redirected);

  Sessions& sessions_;
  const Address& entry_;
  /// A copy of the topology, which gains the nodes that redirections name.
  Topology topology_;
  std::size_t most_bytes_;
};

/// Reads the keys of one node in bounded memory. Throws NodeLost, and leaves in `holder` and the
/// reading what it had found by then.
void scan_node(Session& session, const Node& node, KeyLookup& lookup, const ReadContext& scan,
               Holder& holder);

}  // namespace hllcheck::conformance
