// Sends commands to several connections in order, with as few round trips as that allows.
#pragma once

#include "harness/target/pipeline.hpp"

namespace hllcheck {

/// A command as one line of text, unless it is longer than Redis takes one.
std::optional<std::string> inline_form(const hll::Command& command);

/// After a failure it sends nothing more.
class Relay {
 public:
  /// Where a reply will be, once it has come.
  using Ticket = std::size_t;

  /// All that is queued for another connection is answered first.
  Ticket queue(Connection& to, const hll::Command& command, bool as_line = false);
  void queue_unanswered(Connection& to, const hll::Command& command, bool as_line = false);

  /// With nothing sent after them, a second reply shows only at the next flush.
  void flush(bool sends_marker = true);

  hll::Reply& operator[](Ticket ticket) { return replies_.at(ticket); }
  /// The connection that was used last, and so the one that failed.
  [[nodiscard]] const Connection* current() const { return current_; }

  Duration patience{};
  std::optional<Failure> failure;

 private:
  Connection* current_ = nullptr;
  std::string wire_;
  std::size_t awaited_ = 0;
  bool is_unmarked_ = false;
  std::vector<hll::Reply> replies_;
};

}  // namespace hllcheck
