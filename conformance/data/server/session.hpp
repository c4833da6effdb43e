// Read-only connections to the user's servers, and what each server reports about itself.
#pragma once

#include <array>
#include <functional>
#include <map>

#include "harness/base/errors.hpp"
#include "harness/fixture/memory_budget.hpp"
#include "harness/net/address.hpp"
#include "harness/net/info.hpp"

namespace hllcheck::conformance {

/// A node is unreachable, or its connection was lost. A failure on our side is a plain CheckError.
struct NodeLost : CheckError {
  using CheckError::CheckError;
};

/// We stopped reading a node, because more commands could make it evict keys. It is not retried.
struct NodeOutOfMemory : NodeLost {
  using NodeLost::NodeLost;
};

enum class ServerMode { unknown, standalone, cluster, sentinel };

struct ServerFacts {
  /// Such as "redis" and "7.2.4"; empty if it does not say.
  std::string product;
  std::string version;
  ServerMode mode = ServerMode::unknown;
  bool is_replica = false;
  /// The id of the server process; empty if it does not say.
  std::string run_id;

  [[nodiscard]] std::string full_version() const {
    return product.empty() ? "" : product + " " + version;
  }
  [[nodiscard]] bool is_redis_or_valkey() const {
    return product == "redis" || product == "valkey";
  }
};

/// The only kind of command that a Session sends. One that is not listed here does not compile.
class ReadCommand {
 public:
  static constexpr auto kAllowed = std::to_array<std::string_view>(
      {"ASKING", "CLUSTER MYID", "CLUSTER NODES", "CLUSTER SLOTS", "CONFIG GET", "DBSIZE",
       "GETRANGE", "HELLO", "INFO", "READONLY", "SCAN", "SELECT",
       "SENTINEL GET-MASTER-ADDR-BY-NAME", "SENTINEL MASTERS", "STRLEN", "TTL", "TYPE"});

  struct Name {
    consteval Name(const char* name) : text(name) {
      if (std::find(kAllowed.begin(), kAllowed.end(), text) == kAllowed.end()) {
        throw std::logic_error("internal error: this command is not known to be read-only");
      }
    }
    std::string_view text;
  };

  template <typename... Arguments>
  ReadCommand(Name name, const Arguments&... arguments) {
    const std::size_t blank = name.text.find(' ');
    words_.reserve(2 + sizeof...(arguments));
    words_.emplace_back(name.text.substr(0, blank));
    if (blank != std::string_view::npos) {
      words_.emplace_back(name.text.substr(blank + 1));
    }
    (words_.emplace_back(arguments), ...);
  }

  /// PFCOUNT of one key writes its cached count. With the key given twice, it ignores the cache.
  static ReadCommand count(const std::string& key);

  /// Reuses a command on one key for another key, without allocating.
  void set_key(const std::string& key) { words_.at(1) = key; }
  [[nodiscard]] const hll::Command& words() const { return words_; }

 private:
  ReadCommand() = default;

  hll::Command words_;
};

/// Every call throws NodeLost if the connection is lost, or if the server has too little free
/// memory.
class Session {
 public:
  using Connect = std::function<std::unique_ptr<Connection>()>;

  /// Throws CheckError if it cannot connect.
  Session(std::string name, Connect connect, Duration timeout);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const ServerFacts& facts() const { return facts_; }
  [[nodiscard]] const MemoryBudget& budget() const { return budget_; }
  [[nodiscard]] bool is_lost() const { return !loss_.empty(); }
  [[nodiscard]] bool is_out_of_memory() const { return is_out_of_memory_; }
  void throw_if_lost() const;

  [[nodiscard]] Clock::time_point last_use() const { return last_use_; }

  /// `reply_size` is the most that its reply is expected to take.
  void queue(const ReadCommand& command, std::size_t reply_size = 0);
  /// Sends the queued commands in as many round trips as the memory budget requires, and returns
  /// one reply for each.
  std::vector<hll::Reply> replies();
  /// Sends one command. If a proxy hangs up on it, the result is an error reply.
  hll::Reply ask(const ReadCommand& command, std::size_t reply_size = 0);

  /// For setting_of() and its relatives. It sends only CONFIG GET.
  Ask config_reader();

  /// Selects a database unless it is already selected. Returns the server's refusal, if any.
  std::optional<hll::Reply> select(std::uint32_t database);
  /// Sends READONLY, so that a replica in a cluster answers reads instead of redirecting them.
  void read_as_replica();
  /// Opens another connection and returns its client id, if the server reports one.
  std::optional<std::int64_t> next_client_number();
  /// Whether it hung up on INFO or HELLO, as some proxies do on any command that they lack.
  [[nodiscard]] bool hangs_up() const { return hangs_up_; }

 private:
  struct Queued {
    /// Where it ends in `wire_`.
    std::size_t end = 0;
    /// The bytes of server memory that it may need.
    std::size_t cost = 0;
    /// 2 if ASKING comes first, since nothing may be sent between the two.
    std::size_t commands = 1;
  };

  void learn_facts();
  void learn_from_info(const std::string& info);
  /// Runs `ask_it`, and reconnects if the server is one that hangs up on unknown commands.
  hll::Reply ask_and_reconnect(const std::string& name, const std::function<hll::Reply()>& ask_it);
  void exchange(std::string_view wire, std::size_t commands, std::vector<hll::Reply>& replies);
  /// Sends INFO without charging the budget.
  hll::Reply send_info();
  void reserve(std::uint64_t bytes);

  std::string name_;
  Connect connect_;
  std::unique_ptr<Connection> connection_;
  Duration timeout_;
  ServerFacts facts_;
  std::string wire_;
  std::vector<Queued> queued_;
  std::vector<std::string> names_sent_;
  bool follows_asking_ = false;
  MemoryBudget budget_;
  /// Its INFO has maxmemory or evicted_keys, so asking again is of use.
  bool reports_memory_ = false;
  bool is_out_of_memory_ = false;
  bool was_closed_ = false;
  /// Assumed until the first commands have been answered.
  bool hangs_up_ = true;
  bool has_hung_up_ = false;
  bool reads_as_replica_ = false;
  std::uint32_t database_ = 0;
  std::string loss_;
  Clock::time_point last_use_;
};

inline constexpr std::size_t kUsualKeySize = 200;
/// The COUNT for a SCAN: as many keys of this size as fit in the memory budget.
std::uint64_t keys_in_a_page(const Session& session, std::size_t key_size);

/// Whether a refusal of SELECT says that there is no such database.
bool denies_database(const hll::Reply& refusal);

/// An error reply as a reason, in which NOPERM is spelled out.
std::string refusal_text(const hll::Reply& refusal);

struct Node {
  /// The address has no database.
  Address address;
  /// Other names that its TLS certificate may have.
  std::vector<std::string> other_tls_names;
  /// The node's id in its cluster; empty if it is not known.
  std::string id;
  /// We read this replica itself, although its cluster would redirect a client to the primary.
  bool is_replica = false;

  [[nodiscard]] std::string name() const { return address.name(); }
};

/// One session for each node, opened when it is first needed.
class Sessions {
 public:
  using Connect = std::function<std::unique_ptr<Connection>(const Address&)>;

  /// If `name` is given, messages use it for every session instead of the address.
  Sessions(Connect connect, Duration timeout, std::string name = "")
      : connect_(std::move(connect)), timeout_(timeout), name_(std::move(name)) {}

  /// Throws NodeLost. A node that was lost, or could not be reached, stays so until retry_all().
  Session& of(const Node& node);
  /// Forgets failures and closes lost sessions, so that of() connects again.
  void retry_all();
  /// Closes idle sessions, because a server may hang up on them. References to them become invalid.
  void close_idle();

  [[nodiscard]] Duration timeout() const { return timeout_; }

 private:
  std::unique_ptr<Connection> connect(const Node& node);

  Connect connect_;
  Duration timeout_;
  std::string name_;
  std::map<std::string, std::optional<Session>> open_;
  std::map<std::string, std::string> failures_;
};

}  // namespace hllcheck::conformance
