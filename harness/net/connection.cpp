#include "harness/net/connection.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "harness/base/text.hpp"

namespace hllcheck::harness {
namespace {

// No correct reply is much longer than what was sent: PFDEBUG DECODE grows a value sevenfold, and
// SETRANGE can pad one.
std::uint64_t longest_reply(std::uint64_t bytes_sent) {
  return std::min<std::uint64_t>((80 << 20) + 8 * bytes_sent, 600 << 20);
}

// This is more than any case may ask for, so only a misbehaving server reaches it.
constexpr std::uint64_t kMostHeld = kMostReplyBytes / 3 * 4;

bool would_block() { return errno == EAGAIN || errno == EINTR; }

short events_with_unsent(std::string_view wire) { return wire.empty() ? POLLIN : POLLIN | POLLOUT; }

}  // namespace

void Connection::hang_up(Duration timeout) {
  shutdown(socket_.get(), SHUT_WR);
  const Deadline deadline = after(timeout);
  for (std::uint64_t received = 0; Clock::now() < deadline &&
                                   wait_for(socket_.get(), POLLIN, deadline) != 0 &&
                                   receive_some(received);) {
  }
}

bool Connection::send_some(std::string_view& wire) {
  const ssize_t sent =
      tls_ ? tls_->write(wire) : send(socket_.get(), wire.data(), wire.size(), MSG_NOSIGNAL);
  if (sent >= 0) {
    wire.remove_prefix(static_cast<std::size_t>(sent));
  } else if (!would_block()) {
    wire = {};  // Replies that the server sent before it closed the connection can still be read.
  }
  return sent > 0;
}

bool Connection::receive_some(std::uint64_t& received) {
  // hiredis shifts its whole buffer after each reply, so we feed it small chunks.
  std::array<char, 1 << 15> chunk;
  const ssize_t got = tls_ ? tls_->read(chunk) : recv(socket_.get(), chunk.data(), chunk.size(), 0);
  if (got > 0) {
    reader_.feed({chunk.data(), static_cast<std::size_t>(got)});
    received += static_cast<std::uint64_t>(got);
  } else if (got == 0 || !would_block()) {
    problem_ = tls_ ? tls_->problem() : "";
    return false;
  }
  return true;
}

bool Connection::send_all(std::string_view wire, Duration timeout) {
  while (!wire.empty() && wait_for(socket_.get(), POLLOUT, after(timeout)) != 0) {
    send_some(wire);
  }
  return wire.empty();
}

Connection::Outcome Connection::exchange(std::string_view wire, const Expectation& expected,
                                         std::vector<hll::Reply>& replies) {
  bytes_sent_ += wire.size();
  const std::size_t enough = replies.size() + expected.replies;
  Deadline deadline = after(expected.timeout);
  std::uint64_t pending = 0;
  bytes_held_ = replies.empty() ? 0 : bytes_held_;
  for (;;) {
    while (std::optional<hll::Reply> reply = reader_.next()) {
      const bool at_marker = !expected.marker.empty() && reply->text == expected.marker;
      if (expected.filter != nullptr) {
        (*expected.filter)(replies.size(), *reply);
      }
      if ((bytes_held_ += memory_of(*reply)) > kMostHeld) {
        problem_ = "the total size of the replies is far too large";
        return Outcome::broken;
      }
      replies.push_back(std::move(*reply));
      if (at_marker || replies.size() == enough) {
        return Outcome::done;
      }
      deadline = after(expected.timeout);
      pending = 0;
    }
    if (!reader_.error().empty() || pending > longest_reply(bytes_sent_)) {
      problem_ = reader_.error().empty() ? "the reply is far too long" : reader_.error();
      return Outcome::broken;
    }
    // A server that still accepts commands is not hung, even if it delays its replies.
    if (!wire.empty() && send_some(wire)) {
      deadline = after(expected.timeout);
    }
    // What had arrived by the deadline still counts, because this process may have been delayed.
    const bool overdue = Clock::now() > deadline + expected.timeout;
    if (wait_for(socket_.get(), events_with_unsent(wire), deadline) == 0 || overdue) {
      return Outcome::timed_out;
    }
    if (!receive_some(pending)) {
      return Outcome::closed;
    }
  }
}

std::optional<hll::Reply> Connection::ask(const hll::Command& command, Duration timeout) {
  std::string wire;
  append_command(wire, command);
  std::vector<hll::Reply> replies;
  if (exchange(wire, {1, {}, timeout}, replies) != Outcome::done) {
    return std::nullopt;
  }
  return std::move(replies.front());
}

}  // namespace hllcheck::harness
