// A fixture that has been put in some circumstances, and runs cases in them. Nothing on it is
// undone.
#pragma once

#include <map>
#include <set>

#include "harness/fixture/fixture.hpp"

namespace hllcheck::harness {

/// A reply, once all that was queued has been answered.
using Pending = std::function<hll::Reply&()>;
Pending queue_on(Client& to, const hll::Command& command);

using Settings = std::vector<std::pair<const char*, const char*>>;

/// What can stand between a case's command and the server, from the outside in.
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
  /// Of the command as the case has it.
  bool is_write = false;
  std::string key;
};
using Way = std::function<Pending(Call)>;
using Wrapper = std::function<Pending(Call, const Way& next)>;

struct CircumstanceRecord;

class Stage {
 public:
  /// Starts the server. Throws as Fixture::start() does.
  Stage(const HostSource& of_target, const HostOptions& options);

  /// Both throw what a Client throws. The record must outlive the stage.
  void set_up(const CircumstanceRecord& record);
  void end_set_up();

  /// The replies are those that the plan's own commands got, however they were sent. After a
  /// failure or an exception, the stage is of no more use.
  Transcript run(const Plan& plan, Exchanges exchanges, bool stepwise);

  // The rest is for the records.

  Client& start_server(const char* role, const HostOptions& options);
  /// A client that has logged in and is in the case's database.
  Client& new_client(const char* role);
  /// One like the case's own.
  Client& new_own_client();
  /// Each sends the command now, and from every client that the function above makes later.
  void tell_clients(const hll::Command& command);
  void tell_own_clients(const hll::Command& command);
  /// On the server, and on its replica.
  void change(const Settings& settings);

  /// For PFADD, PFCOUNT and PFMERGE, and for the other commands, which prepare or read back.
  void wrap(Layer layer, Wrapper wrapper) { wrappers_.emplace(layer, std::move(wrapper)); }
  void wrap_others(Layer layer, Wrapper wrapper) {
    others_wrappers_.emplace(layer, std::move(wrapper));
  }
  /// Sends one of those others from the case's client, and gives its keys their prefix.
  Pending send(hll::Command command);
  /// Both send a command through one layer alone, for a witness. The second waits for its reply.
  Pending send_through(Layer layer, hll::Command command);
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

  /// INFO, as it is when the witnesses are heard. A field that it lacks is Unsupported.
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
  std::string info_at_start;
  /// An error with this code says that no client could go on here, so the case is cut short.
  std::string ending_error;
  /// A case has left it in a state in which no other can begin.
  bool is_spent = false;

  std::vector<std::function<void()>> before_case;
  /// Once in a case, before a PF command first names a key that an earlier step has written.
  std::vector<std::function<void()>> at_pause;
  std::vector<std::function<void()>> after_case;

  /// Of the case that is running.
  struct Now {
    const Plan* plan = nullptr;
    std::size_t exchange = 0;
    /// Those written before the pause, with their prefix.
    std::set<std::string> keys_written;
    bool has_paused = false;
    /// Of the replies taken so far. What such a write did before its error is passed on to nobody.
    bool has_failed_write = false;

    /// The one that is being sent, as the case has it.
    [[nodiscard]] const hll::Command& command() const { return plan->exchanges[exchange].command; }
  } now;

 private:
  using Wrappers = std::multimap<Layer, Wrapper>;
  static Pending pass(Wrappers::const_iterator first, Wrappers::const_iterator end, Call call);
  bool is_time_to_pause(const hll::Command& command);
  Pending send_exchange(const hll::Command& command);
  void take_replies(std::span<const Pending> sent, Transcript& transcript);
  void settle();
  /// False if the connection was lost, so that the case must end here.
  bool hear_witnesses(bool of_the_pause, Transcript& transcript);

  Wrappers wrappers_;
  Wrappers others_wrappers_;
  std::vector<hll::Command> greeting_;
  std::vector<hll::Command> own_greeting_;
  std::vector<std::function<std::optional<WrongEffect>(const Transcript&)>> effects_;
  std::map<Circumstance, const CircumstanceRecord*> records_;
  /// Those that last, once they are seen to hold.
  Circumstances witnessed_;
  Circumstances without_evidence_;
  bool has_a_pause_ = false;
  std::optional<std::string> info_;
};

/// PFADD, PFCOUNT or PFMERGE.
bool is_under_test(const hll::Command& command);

/// The memory test in a crash report takes far longer than the crash. Not every build has it.
inline const hll::Command kNoMemoryTest{"CONFIG", "SET", "crash-memcheck-enabled", "no"};

/// The commands that undo a plan: they restore the settings, and the last one removes its keys.
std::vector<hll::Command> clean_up_after(const Plan& plan, std::uint64_t sparse_limit);

}  // namespace hllcheck::harness
