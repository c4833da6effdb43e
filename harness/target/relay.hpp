// Sends commands to several connections in order, with as few round trips as that allows.
#pragma once

#include "harness/target/pipeline.hpp"

namespace hllcheck {

/// After a failure it sends nothing more.
class Relay {
 public:
  /// Where a reply will be, once it has come.
  using Ticket = std::size_t;

  /// All that is queued for another connection is answered first.
  Ticket queue(Connection& to, const hll::Command& command) {
    queue_unanswered(to, command);
    return replies_.size() + awaited_++;
  }

  void queue_unanswered(Connection& to, const hll::Command& command) {
    if (current_ != &to) {
      flush();
      current_ = failure ? current_ : &to;
    }
    append_command(wire_, command);
  }

  /// With nothing sent after them, a second reply shows only at the next flush.
  void flush(bool sends_marker = true) {
    if (!failure && (!wire_.empty() || is_unmarked_)) {
      if (sends_marker) {
        failure = send_marked(*current_, wire_, awaited_, patience, replies_);
      } else if (const auto outcome = current_->exchange(wire_, {awaited_, {}, patience}, replies_);
                 outcome != Connection::Outcome::done) {
        failure = failure_of(*current_, outcome, patience);
      }
      is_unmarked_ = !sends_marker;
    }
    wire_.clear();
    awaited_ = 0;
  }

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
