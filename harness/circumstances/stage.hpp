// A server that has been set up for some circumstances, and runs cases in them. The set-up is never
// undone, so other circumstances need another stage.
#pragma once

#include "harness/fixture/fixture.hpp"

namespace hllcheck::harness {

/// Returns a reply. Call it only after the fixture has been flushed.
using PendingReply = std::function<hll::Reply&()>;
PendingReply queue_on(Client& to, const hll::Command& command);

using Settings = std::vector<std::pair<const char*, const char*>>;

/// Wrappers change how a command is sent. They apply in this order, from the outside in.
enum class Layer {
  state,
  effects,
  route,
  memory,
  spelling,
  script,
  watch,
  pacing,
  protocol,
  transaction,
  line
};

/// A command on its way through the layers. Its keys have their prefix.
struct Call {
  Client* to = nullptr;
  hll::Command command;
  /// Both describe the command as the case has it, before any wrapper changed it.
  bool is_write = false;
  std::string key;
};
using NextLayer = std::function<PendingReply(Call)>;
using Wrapper = std::function<PendingReply(Call, const NextLayer& next)>;

/// Passes a call on, with one more command before it and one after it on the same connection.
PendingReply send_between(const hll::Command& before, Call call, const NextLayer& next,
                          const hll::Command& after);

struct CircumstanceRecord;

class Stage {
 public:
  /// Starts the server. Throws as Fixture::start() does.
  Stage(const HostSource& of_target, const HostOptions& options);

  /// Both throw what a Client throws. The record must outlive the stage.
  void set_up(const CircumstanceRecord& record);
  void end_set_up();

  /// The replies are those that the plan's own commands got, however they were sent. After a
  /// failure or an exception, the stage cannot be used again.
  Transcript run(const Plan& plan, Exchanges exchanges, bool stepwise);

  // The rest is for the set-ups and witnesses of circumstances.

  Client& start_server(const char* role, const HostOptions& options);
  /// A client that has logged in and is in the case's database.
  Client& new_client(const char* role, bool may_use_tcp = true);
  /// Another client in the same state as the one that sends the case.
  Client& new_case_client();
  /// Both send the command from the client of the case now. new_client() repeats the first on each
  /// later client, and new_case_client() repeats both.
  void run_on_all_clients(const hll::Command& command);
  void run_on_case_clients(const hll::Command& command);
  /// Sends CONFIG SET to the server and to its replica. Only the first setting must be accepted.
  void configure(const Settings& settings);

  /// wrap() applies to PFADD, PFCOUNT and PFMERGE. wrap_others() applies to all other commands.
  void wrap(Layer layer, Wrapper wrapper) { wrappers_.emplace(layer, std::move(wrapper)); }
  void wrap_others(Layer layer, Wrapper wrapper) {
    others_wrappers_.emplace(layer, std::move(wrapper));
  }
  /// Sends one of the other commands from the client of the case, with the prefix on its keys.
  PendingReply send(hll::Command command);
  /// Both send a command through one layer alone, for a witness. The second waits for its reply.
  PendingReply send_through(Layer layer, hll::Command command);
  hll::Reply probe(Layer layer, hll::Command command);
  [[nodiscard]] bool has_layer(Layer layer) const { return wrappers_.contains(layer); }
  /// For a command that keeps its client waiting, such as a reload. An error is CheckError.
  void require(const hll::Command& command);

  /// Judges what the command that is being sent does besides replying, given its reply. It is
  /// called in any case, and what it finds counts unless that reply is an error.
  void expect_effect(std::function<std::optional<Contrast>(const hll::Reply&)> check);
  /// After each case, each key that it wrote must be the same on both sides of `copy`, which gives
  /// the client that reads the copies, or null to leave it.
  void expect_copies(const char* field, const char* where, std::function<Client*()> copy);

  /// INFO, read once for each round of witnesses. A missing field throws Unsupported.
  const std::string& info();
  std::string reported(const char* field);
  std::uint64_t number_reported(const char* field);

  Fixture fixture;
  const HostSource& target;
  Client* admin;
  Client* client;
  Client* writer;
  Client* replica = nullptr;
  bool is_over_tcp = false;
  std::string password;
  std::string database = "0";
  std::string key_prefix;
  /// INFO at the end of the set-up, if a witness needs it.
  std::optional<std::string> info_at_start;
  /// An error with this code says that no client could go on here, so the case ends early.
  std::string ending_error;
  /// The last case has left the server in a state in which no other case can run.
  bool needs_restart = false;

  std::vector<std::function<void()>> before_case;
  /// Once in a case, before a PF command first names a key that an earlier step has written.
  std::vector<std::function<void()>> at_pause;
  std::vector<std::function<void()>> after_case;

  /// The state of the case that is running.
  struct CaseState {
    const Plan* plan = nullptr;
    std::size_t exchange = 0;
    /// Those written before the pause, with their prefix.
    std::set<std::string> keys_written;
    bool has_paused = false;
    /// A write has replied with an error. What it changed before the error is not replicated.
    bool has_failed_write = false;

    /// The one that is being sent, as the case has it.
    [[nodiscard]] const hll::Command& command() const { return plan->exchanges[exchange].command; }
  } current;

 private:
  using Wrappers = std::multimap<Layer, Wrapper>;
  static PendingReply pass(Wrappers::const_iterator first, Wrappers::const_iterator end, Call call);
  bool is_time_to_pause(const hll::Command& command);
  PendingReply send_exchange(const hll::Command& command);
  void take_replies(std::span<const PendingReply> sent, Transcript& transcript);
  void settle();
  [[nodiscard]] bool is_expected_error(const hll::Reply& reply) const;
  void clean_up(const Plan& plan);
  /// False if the connection was lost, so that the case must end here.
  bool check_witnesses(bool of_the_pause, Transcript& transcript);

  Wrappers wrappers_;
  Wrappers others_wrappers_;
  std::vector<hll::Command> all_client_commands_;
  std::vector<hll::Command> case_client_commands_;
  std::vector<std::function<std::optional<WrongEffect>(const Transcript&)>> effects_;
  std::map<Circumstance, const CircumstanceRecord*> records_;
  /// The circumstances without a pause that have been confirmed. They are not checked again.
  Circumstances witnessed_;
  Circumstances without_evidence_;
  bool has_a_pause_ = false;
  bool needs_info_at_start_ = false;
  std::optional<std::string> info_;
};

/// The memory test in a crash report takes far longer than the crash. Not every build has it.
inline const hll::Command kNoMemoryTest{"CONFIG", "SET", "crash-memcheck-enabled", "no"};

/// The commands that undo a plan: they restore the settings, and the last one removes its keys.
std::vector<hll::Command> clean_up_after(const Plan& plan, std::uint64_t sparse_limit);

}  // namespace hllcheck::harness
