// The servers and clients of one scenario: a check that needs more than one connection.
#pragma once

#include <deque>
#include <functional>

#include "harness/target/target.hpp"
#include "harness/triage/checks.hpp"

namespace hllcheck {

class Scenario;

/// Every call throws Mismatch if the server dies, hangs or breaks the protocol.
class Client {
 public:
  Client(Scenario& scenario, const Target& target, Host& host, std::string role);

  hll::Reply ask(const hll::Command& command);

  /// For a step that only prepares the check: an error throws Unsupported, or CheckError if it is
  /// about the user or the server's state.
  hll::Reply need(const hll::Command& command);

  /// For a command that should get this reply. Of an error, only the first word counts.
  void expect(const hll::Command& command, const hll::Reply& reply);
  void expect(const hll::Command& command, std::int64_t number) {
    expect(command, hll::Reply::integer(number));
  }

  /// For a command that should get any error.
  void expect_refusal(const hll::Command& command);

  /// In one pipeline, and without a record in the dialogue.
  std::vector<hll::Reply> ask_all(const std::vector<hll::Command>& commands);

  /// Sends a command, and leaves its reply to next().
  void send(const hll::Command& command);

  /// The same for several, without a record in the dialogue. Their replies are for take_replies().
  void send_all(const std::vector<hll::Command>& commands);
  std::vector<hll::Reply> take_replies(std::size_t count);

  /// The next reply or message, or nothing if there is none by then.
  std::optional<hll::Reply> next(Duration patience);

  /// A field of INFO.
  std::string info(const char* section, const std::string& field);

  /// The key of this name that the scenario may use. It is removed at the end.
  std::string key(const std::string& name);

  /// Sends this when the scenario ends, however it ends, if the server outlives it.
  void undo_with(hll::Command command) { undoing_.push_back(std::move(command)); }
  void undo();

  [[nodiscard]] Host& host() const { return host_; }
  [[nodiscard]] const Target& target() const { return target_; }

 private:
  Connection& connection();
  [[noreturn]] void fail(Connection::Outcome outcome, Duration patience,
                         const std::string& command);

  Scenario& scenario_;
  const Target& target_;
  Host& host_;
  std::string role_;
  std::unique_ptr<Connection> connection_;

  std::vector<hll::Command> undoing_;
};

class Scenario {
 public:
  /// Plays one. Whatever `play` made of it, a server that died is the Mismatch that is thrown, and
  /// a full disk is CheckError.
  static void run(Duration timeout, const std::function<void(Scenario&)>& play);

  Scenario(const Scenario&) = delete;
  Scenario& operator=(const Scenario&) = delete;
  ~Scenario();

  /// A client of a new server. Throws Untestable, or CheckError if the server does not start.
  Client& start(const Target& target, const std::string& role, const HostOptions& options = {});

  /// Another client of the same server.
  Client& join(const Client& first, const std::string& role);

  /// Whether the condition came to hold within twice the timeout.
  [[nodiscard]] bool eventually(const std::function<bool()>& condition) const;

  /// Adds to the dialogue that a Mismatch shows.
  void record(std::string line);

  [[nodiscard]] Duration timeout() const { return timeout_; }

 private:
  explicit Scenario(Duration timeout) : timeout_(timeout) {}
  [[nodiscard]] std::string dialogue() const;
  void blame_any_death();

  Duration timeout_;
  std::vector<std::unique_ptr<Host>> hosts_;
  std::deque<Client> clients_;
  std::deque<std::string> lines_;
};

}  // namespace hllcheck
