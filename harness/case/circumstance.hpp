// The circumstances in which a case can run. None of them may change what a PF command does.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hllcheck {

/// In the order in which they are set up.
enum class Circumstance : std::uint8_t {
  // The user. Before Redis 6.0, a new password would lock out a replica that is already linked.
  password,
  acl_user,
  // The server and its peers
  cluster,
  cluster_readonly,
  replicated,
  counted_on_replica,
  writable_replica,
  // The configuration
  append_only,
  snapshots,
  lru,
  lfu,
  evicted,
  lazy_free,
  defrag,
  io_threads,
  memory_tracking,
  logged,
  tuned,
  // The connection
  tcp,
  resp3,
  database,
  last_database,
  named,
  tracking,
  tracking_all,
  watching,
  no_touch,
  no_evict,
  lower_case,
  inlined,
  unpipelined,
  reply_off,
  // The way in
  transaction,
  one_transaction,
  script,
  one_script,
  resp3_script,
  function,
  // The key
  long_key,
  binary_key,
  tagged_key,
  expiring,
  expired,
  restored,
  reloaded,
  replayed,
  crowded,
  // Other clients
  two_clients,
  watched,
  tracked,
  awaited,
  subscribed,
  monitored,
  many_clients,
  // What the server is doing meanwhile
  saving,
  rewriting,
  out_of_memory,
};

class Circumstances {
 public:
  constexpr Circumstances() = default;
  constexpr Circumstances(std::initializer_list<Circumstance> all) {
    for (const Circumstance one : all) {
      add(one);
    }
  }

  constexpr void add(Circumstance one) { bits_ |= bit_of(one); }
  void remove(Circumstance one) { bits_ &= ~bit_of(one); }
  [[nodiscard]] bool has(Circumstance one) const { return (bits_ & bit_of(one)) != 0; }
  [[nodiscard]] bool has_any(Circumstances others) const { return (bits_ & others.bits_) != 0; }
  [[nodiscard]] bool empty() const { return bits_ == 0; }
  [[nodiscard]] std::vector<Circumstance> list() const;
  bool operator==(const Circumstances&) const = default;

 private:
  static constexpr std::uint64_t bit_of(Circumstance one) {
    return std::uint64_t{1} << static_cast<unsigned>(one);
  }

  std::uint64_t bits_ = 0;
};

/// Those in which Lua makes the call.
inline constexpr Circumstances kScripted{Circumstance::script, Circumstance::one_script,
                                         Circumstance::resp3_script, Circumstance::function};
inline constexpr Circumstances kInCluster{Circumstance::cluster, Circumstance::cluster_readonly};

struct CircumstanceFacts {
  Circumstance circumstance;
  /// Case files and the ids of requirements hold it, so it never changes.
  std::string_view name;
  /// It can end a sentence about a command: "in a cluster".
  std::string_view phrase;
  /// What else is checked in it, as a sentence; mostly empty.
  std::string_view effect;
  /// One that this is a special form of. A fault that shows in both is said to need that one.
  std::optional<Circumstance> plainer;
};

std::span<const CircumstanceFacts> all_circumstances();
const CircumstanceFacts& facts_of(Circumstance circumstance);
std::optional<Circumstance> circumstance_named(std::string_view name);

/// One of `others` that cannot hold together with `one`, if there is any.
std::optional<Circumstance> conflict_of(Circumstance one, Circumstances others);

/// "cluster script"
std::string names_of(Circumstances circumstances);
/// "in a cluster and from a script"
std::string phrase_of(Circumstances circumstances);

}  // namespace hllcheck
