#include "harness/bed/client.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/bed/bed.hpp"
#include "harness/bed/safety.hpp"
#include "harness/case/case_writer.hpp"
#include "harness/net/info.hpp"
#include "harness/net/resp.hpp"

namespace hllcheck {
namespace {

// Echoed after commands. If it comes back early or late, a command had no reply, or two.
constexpr std::string_view kEndMark = "hllcheck-marker-5f0c9d1e";

// Some errors go on to repeat the arguments.
std::string refusal_of(const hll::Command& command, hll::Reply error) {
  error.text = error.text.substr(0, error.text.find(", with args"));
  return fmt::format("it answers {} with {}", command[0], show(error));
}

std::string command_line_of(const hll::Command& command) {
  Step step;
  for (const std::string& word :
       std::span(command).first(std::min<std::size_t>(command.size(), 12))) {
    const bool is_password = command[0] == "AUTH" ? &word == &command.back()
                                                  : command[0] == "ACL" && word.starts_with('>');
    step.emplace_back(is_password ? "PASSWORD" : word.substr(0, 100));
  }
  return abridged(to_text(step), 110);
}

// Servers have many words for what they lack, and some only name the setting.
bool says_it_lacks(const hll::Command& command, const hll::Reply& error) {
  const std::string text = lower_case(error.text.substr(0, 200));
  const auto says = [&](std::string_view words) { return text.find(words) != std::string::npos; };
  const auto words = {"syntax error", "wrong number of arg", "not implemented", "disabled",
                      "not found",    "no such sub",         "db index",        "invalid argument"};
  return disowns_command(error) || std::any_of(words.begin(), words.end(), says) ||
         (command.size() == 4 && command[0] == "CONFIG" && says(command[2]));
}

Response response_to(const hll::Command& command, hll::Reply reply) {
  const bool is_lacking = reply.is_error() && says_it_lacks(command, reply);
  return {is_refusal_to_serve(reply)
              ? Response::Type::refused
              : (is_lacking ? Response::Type::unsupported : Response::Type::reply),
          std::move(reply)};
}

}  // namespace

std::optional<std::string> inline_form(const hll::Command& command) {
  constexpr std::size_t kLongestLine = 60'000;
  std::string line;
  for (const std::string& word : command) {
    if (line.size() + word.size() > kLongestLine) {
      return std::nullopt;
    }
    line += line.empty() ? "\"" : " \"";
    for (const char& byte : word) {
      const bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
      line += is_plain ? std::string(1, byte) : "\\x" + to_hex({&byte, 1});
    }
    line += '"';
  }
  return line.size() > kLongestLine ? std::nullopt : std::optional(line + "\r\n");
}

Client::Client(Bed& bed, const HostSource& source, Host& host, std::string role)
    : bed_(bed), source_(source), host_(host), role_(std::move(role)) {}

// Commands that are still on their way would make keys again after the clean-up.
Client::~Client() {
  try {
    if (const InterruptShield shield; connection_ && awaited_ > 0 && host_.visit() != nullptr) {
      connection_->hang_up(kQuestionPatience);
    }
  } catch (const std::exception&) {
    return;  // the keys' expiry must do
  }
}

Connection& Client::connection() {
  if (!connection_) {
    connection_ = is_over_tcp ? host_.connect_over_tcp() : host_.connect();
  }
  return *connection_;
}

void Client::fail(Failure seen) {
  connection_.reset();
  wire_.clear();
  untaken_.clear();
  in_transactions_.clear();
  awaited_ = 0;
  Mismatch mismatch(host_.diagnose(std::move(seen)), &source_);
  mismatch.signature.command = label_;
  const Failure::Type type = mismatch.failure->type;
  mismatch.may_be_the_link = host_.visit() != nullptr &&
                             (type == Failure::Type::hang || type == Failure::Type::disconnect);
  throw Mismatch(mismatch);
}

void Client::append_to_wire(const hll::Command& command, bool is_answered) {
  if (const std::optional<std::string> line = sends_lines ? inline_form(command) : std::nullopt) {
    wire_ += *line;
  } else {
    append_command(wire_, command);
  }
  if (awaited_ == 0) {
    label_ = label_of(command);
  } else if (!label_.empty() && !label_.starts_with(command[0])) {
    label_.clear();
  }
  awaited_ += is_answered ? 1 : 0;
  const TargetFacts& facts = source_.facts();
  if (is_answered && (facts.hangs_up_after_errors || facts.hangs_up_instead_of_errors)) {
    ask_one_that_hangs_up(command);
  }
}

// What followed it in a pipeline would be lost.
void Client::ask_one_that_hangs_up(const hll::Command& command) {
  if (source_.facts().hangs_up_instead_of_errors && !is_sure_to_be_served(command)) {
    const Connection::Outcome outcome = connection().exchange(
        std::exchange(wire_, {}), {std::exchange(awaited_, 0), {}, bed_.timeout}, replies_);
    if (outcome == Connection::Outcome::closed) {
      connection_.reset();
      replies_.push_back(hll::Reply::error("ERR unknown command: it hangs up"));
    } else if (outcome != Connection::Outcome::done) {
      fail(failure_of(*connection_, outcome, bed_.timeout));
    }
  }
  await_replies(false);
  if (source_.facts().hangs_up_after_errors && replies_.back().is_error()) {
    connection_.reset();
  }
}

Client::Ticket Client::append(const hll::Command& command, bool is_answered) {
  bed_.turn_to(*this);
  const Ticket ticket = replies_.size() + awaited_;
  Visit* visit = host_.visit();
  if (visit == nullptr) {
    append_to_wire(command, is_answered);
    return ticket;
  }
  const Admitted admitted = visit->admit(command, source_.facts().sparse_limit, this);
  if (Room* room = visit->room(); room != nullptr && !room->take(memory_needed(command))) {
    flush(false);
    room->measure_and_take(memory_needed(command));
  }
  for (const hll::Command& one : admitted.commands) {
    append_to_wire(one, is_answered);
  }
  if (admitted.is_transaction() && is_answered) {
    in_transactions_.push_back(ticket);
  }
  return ticket + admitted.own;
}

Client::Ticket Client::queue(const hll::Command& command) {
  has_tickets_out_ = true;
  return append(command, true);
}

void Client::queue_unanswered(const hll::Command& command) { append(command, false); }

void Client::flush(bool is_marked) {
  await_replies(is_marked);
  for (const Ticket ticket : std::exchange(in_transactions_, {})) {
    replies_[ticket] = reply_from_transaction(std::span(replies_).subspan(ticket, 4));
  }
  if (const Visit* visit = host_.visit(); visit != nullptr && visit->room() != nullptr) {
    visit->room()->watch_for_evictions();
  }
}

void Client::await_replies(bool is_marked) {
  bed_.turn_to(*this);
  if (awaited_ == 0) {
    return push();
  }
  is_marked = is_marked && source_.facts().echoes;
  if (is_marked) {
    append_command(wire_, {"ECHO", std::string(kEndMark)});
  }
  const std::size_t first = replies_.size();
  const Connection::Outcome outcome =
      connection().exchange(wire_,
                            {awaited_ + (is_marked ? 1 : 0), is_marked ? kEndMark : "",
                             bed_.timeout, filter ? &filter : nullptr},
                            replies_);
  if (outcome != Connection::Outcome::done) {
    fail(failure_of(*connection_, outcome, bed_.timeout));
  }
  if (is_marked && replies_.back().text != kEndMark) {
    fail({Failure::Type::extra_reply, fmt::format("sends two replies: {}, then {}",
                                                  show(replies_[first]), show(replies_.back()))});
  }
  if (is_marked && replies_.size() <= first + awaited_) {
    fail({Failure::Type::no_reply, "sends no reply, and goes on to the next command"});
  }
  bed_.has_had_a_reply_ = true;
  replies_.resize(first + std::exchange(awaited_, 0));
  wire_.clear();
}

void Client::push() {
  if (!wire_.empty()) {
    connection().send_all(std::exchange(wire_, {}), bed_.timeout);
  }
}

void Client::send_all(const std::vector<hll::Command>& commands) {
  for (const hll::Command& command : commands) {
    untaken_.push_back(append(command, true));
  }
  push();
}

std::vector<hll::Reply> Client::take_replies(std::size_t count) {
  flush(false);
  std::vector<hll::Reply> taken;
  const auto first = untaken_.begin();
  for (const Ticket ticket : std::span(untaken_).first(count)) {
    taken.push_back(std::move(replies_[ticket]));
  }
  untaken_.erase(first, first + static_cast<std::ptrdiff_t>(count));
  if (untaken_.empty() && !has_tickets_out_) {
    forget_replies();
  }
  return taken;
}

std::vector<hll::Reply> Client::ask_all(const std::vector<hll::Command>& commands) {
  for (const hll::Command& command : commands) {
    untaken_.push_back(append(command, true));
  }
  return take_replies(commands.size());
}

hll::Reply Client::ask(const hll::Command& command) {
  bed_.record(role_ + "> " + command_line_of(command));
  hll::Reply reply = std::move(ask_all({command}).front());
  bed_.record("  " + show(reply));
  return reply;
}

Response Client::try_to(const hll::Command& command) {
  try {
    return response_to(command, ask(command));
  } catch (const Mismatch& mismatch) {
    const Kind kind = mismatch.signature.kind;
    return {kind == Kind::crash
                ? Response::Type::crashed
                : (kind == Kind::hang ? Response::Type::timed_out : Response::Type::cut_off),
            {},
            mismatch.failure};
  }
}

hll::Reply Client::need(const hll::Command& command) {
  Response response = response_to(command, ask(command));
  if (response.type == Response::Type::unsupported) {
    throw Unsupported(refusal_of(command, response.reply));
  }
  if (response.reply.is_error()) {
    throw CheckError(refusal_of(command, response.reply));
  }
  return std::move(response.reply);
}

void Client::expect(const hll::Command& command, const hll::Reply& reply) {
  const hll::Reply got = ask(command);
  if (got.is_error() && reply.is_error() ? got.error_code() == reply.error_code() : got == reply) {
    return;
  }
  if (got.error_code() == "NOPERM" && !is_pf_command(command)) {
    throw CheckError(refusal_of(command, got));
  }
  if (disowns_command(got) && !is_pf_command(command)) {
    throw Unsupported(refusal_of(command, got));
  }
  const Contrast contrast = contrast_replies(command, reply, got, false).value();
  Mismatch mismatch(contrast.kind, contrast.expected, contrast.actual);
  mismatch.signature.field = contrast.field;
  throw Mismatch(mismatch);
}

void Client::expect_refusal(const hll::Command& command) {
  if (const hll::Reply got = ask(command); !got.is_error()) {
    throw Mismatch(Kind::reply, "an error", show(got));
  }
}

void Client::send(const hll::Command& command) {
  bed_.record(role_ + "> " + command_line_of(command));
  queue_unanswered(command);
  flush(false);
}

std::optional<hll::Reply> Client::next(Duration patience) {
  flush(false);
  std::vector<hll::Reply> replies;
  const Connection::Outcome outcome = connection().exchange("", {1, {}, patience}, replies);
  if (outcome != Connection::Outcome::done && outcome != Connection::Outcome::timed_out) {
    fail(failure_of(*connection_, outcome, patience));
  }
  return replies.empty() ? std::nullopt : std::optional(std::move(replies.front()));
}

std::string Client::info(const char* section, const std::string& field) {
  return info_field(ask_all({{"INFO", section}}).front().text, field);
}

std::string Client::key(const std::string& name) {
  if (Visit* visit = host_.visit()) {
    visit->keys.insert(host_.key_prefix() + name);
  }
  return host_.key_prefix() + name;
}

void Client::undo_with(hll::Command command) {
  if (Visit* visit = host_.visit(); visit != nullptr && visit->room() == nullptr) {
    visit->undoing.insert(std::move(command));
  }
}

}  // namespace hllcheck
