#include "harness/target/relay.hpp"

#include "harness/base/text.hpp"

namespace hllcheck {

std::optional<std::string> inline_form(const hll::Command& command) {
  constexpr std::size_t kLongestLine = 60'000;
  std::string line;
  for (const std::string& word : command) {
    line += line.empty() ? "\"" : " \"";
    for (const char& byte : word) {
      if (line.size() > kLongestLine) {
        return std::nullopt;
      }
      if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') {
        line += byte;
      } else {
        line.append("\\x").append(to_hex({&byte, 1}));
      }
    }
    line += '"';
  }
  return line.size() > kLongestLine ? std::nullopt : std::optional(line + "\r\n");
}

Relay::Ticket Relay::queue(Connection& to, const hll::Command& command, bool as_line) {
  queue_unanswered(to, command, as_line);
  return replies_.size() + awaited_++;
}

void Relay::queue_unanswered(Connection& to, const hll::Command& command, bool as_line) {
  if (current_ != &to) {
    flush();
    current_ = failure ? current_ : &to;
  }
  if (const std::optional<std::string> line = as_line ? inline_form(command) : std::nullopt) {
    wire_ += *line;
  } else {
    append_command(wire_, command);
  }
}

void Relay::flush(bool sends_marker) {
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

}  // namespace hllcheck
