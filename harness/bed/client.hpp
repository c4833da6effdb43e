// The one way to talk to a server under test.
#pragma once

#include "harness/bed/failures.hpp"

namespace hllcheck {

class Bed;

/// What came of a command.
struct Response {
  enum class Type {
    /// Any other error is a reply too.
    reply,
    /// The server says that it lacks this very command or setting.
    unsupported,
    /// An error about the user or the server's state.
    refused,
    timed_out,
    /// The connection was closed or broken, and the server lives.
    cut_off,
    crashed
  };

  Type type = Type::reply;
  hll::Reply reply;
  std::optional<Failure> failure;
};

/// A command as one line of text, unless it is longer than Redis takes one.
std::optional<std::string> inline_form(const hll::Command& command);

/// Every call but try_to() throws Mismatch if the server dies, hangs or breaks the protocol. On
/// someone else's server it keeps the safety rule, and throws Untestable at what that forbids.
class Client {
 public:
  Client(Bed& bed, const HostSource& source, Host& host, std::string role);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  // One command at a time. The bed's dialogue shows these.

  hll::Reply ask(const hll::Command& command);
  Response try_to(const hll::Command& command);
  /// For a step that only prepares a check. Throws Unsupported if the server lacks it, and
  /// CheckError for any other error.
  hll::Reply need(const hll::Command& command);
  /// For a command that should get this reply. Of an error, only the first word counts.
  void expect(const hll::Command& command, const hll::Reply& reply);
  void expect(const hll::Command& command, std::int64_t number) {
    expect(command, hll::Reply::integer(number));
  }
  /// For a command that should get any error.
  void expect_refusal(const hll::Command& command);
  /// Sends a command, and leaves its reply to next().
  void send(const hll::Command& command);
  /// The next reply or message, or nothing if there is none by then.
  std::optional<hll::Reply> next(Duration patience);

  /// The next command opens a new connection.
  void hang_up() { connection_.reset(); }

  // Pipelines. What one client of a bed has queued is answered before another sends anything.

  /// Where a reply will be, until forget_replies().
  using Ticket = std::size_t;
  Ticket queue(const hll::Command& command);
  void queue_unanswered(const hll::Command& command);
  /// Waits for every reply. With a mark after them, it sees if a command gets two replies or none.
  void flush(bool is_marked = true);
  hll::Reply& operator[](Ticket ticket) { return replies_.at(ticket); }
  void forget_replies() {
    replies_.clear();
    has_tickets_out_ = false;
  }

  std::vector<hll::Reply> ask_all(const std::vector<hll::Command>& commands);
  /// The same in two halves, so that several clients can be at work at once.
  void send_all(const std::vector<hll::Command>& commands);
  std::vector<hll::Reply> take_replies(std::size_t count);

  /// A field of INFO.
  std::string info(const char* section, const std::string& field);
  /// The key of this name that a check may use. It is removed at the end.
  std::string key(const std::string& name);
  /// Sends this when the bed ends, however it ends, if the server outlives it.
  void undo_with(hll::Command command);

  [[nodiscard]] Host& host() const { return host_; }
  [[nodiscard]] const HostSource& target() const { return source_; }

  /// Set before the first command.
  bool is_over_tcp = false;
  /// While it is set, commands go as lines of text.
  bool sends_lines = false;
  /// Gets each reply with its ticket.
  ReplyFilter filter;

 private:
  friend class Bed;

  Connection& connection();
  Ticket append(const hll::Command& command, bool is_answered);
  void append_to_wire(const hll::Command& command, bool is_answered);
  void ask_one_that_hangs_up(const hll::Command& command);
  void await_replies(bool is_marked);
  void push();
  [[noreturn]] void fail(Failure seen);

  Bed& bed_;
  const HostSource& source_;
  Host& host_;
  std::string role_;
  std::unique_ptr<Connection> connection_;
  std::string wire_;
  std::size_t awaited_ = 0;
  /// The label of the awaited commands, if they all have one name.
  std::string label_;
  std::vector<hll::Reply> replies_;
  /// Of the awaited commands that the safety rule has put in a transaction.
  std::vector<Ticket> in_transactions_;
  bool has_tickets_out_ = false;
  /// Of send_all().
  std::vector<Ticket> untaken_;
};

}  // namespace hllcheck
