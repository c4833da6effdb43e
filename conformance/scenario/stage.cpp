#include "conformance/scenario/stage.hpp"

#include <fmt/format.h>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/case/case_writer.hpp"
#include "harness/judge/contrast.hpp"
#include "harness/target/interview.hpp"
#include "harness/target/pipeline.hpp"

namespace hllcheck {
namespace {

constexpr std::size_t kDialogueLines = 10;

Kind kind_of_failure(const Failure& failure) {
  if (failure.type <= Failure::Type::undefined_behaviour) {
    return Kind::crash;
  }
  return failure.type == Failure::Type::hang ? Kind::hang : Kind::protocol;
}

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

}  // namespace

Mismatch::Mismatch(const Failure& failure)
    : kind(kind_of_failure(failure)),
      expected("one reply"),
      actual(failure.detail),
      signal(failure.signal),
      log(failure.log) {}

Client::Client(Stage& stage, Host& host, std::string role)
    : stage_(stage), host_(host), role_(std::move(role)) {}

Connection& Client::connection() {
  if (!connection_) {
    connection_ = host_.connect();
  }
  return *connection_;
}

std::vector<hll::Reply> Client::ask_all(const std::vector<hll::Command>& commands) {
  if (hangs_up_after_errors_ && commands.size() > 1) {
    std::vector<hll::Reply> replies;
    for (const hll::Command& command : commands) {
      replies.push_back(std::move(ask_all({command}).front()));
    }
    return replies;
  }
  std::string wire;
  for (const hll::Command& command : commands) {
    append_command(wire, command);
  }
  std::vector<hll::Reply> replies;
  const Connection::Outcome outcome =
      commands.empty()
          ? Connection::Outcome::done
          : connection().exchange(wire, {commands.size(), {}, stage_.timeout()}, replies);
  if (outcome != Connection::Outcome::done) {
    throw Mismatch(host_.diagnose(failure_of(connection(), outcome, stage_.timeout())));
  }
  if (hangs_up_after_errors_ && !replies.empty() && replies.back().is_error()) {
    connection_.reset();
  }
  return replies;
}

hll::Reply Client::ask(const hll::Command& command) {
  stage_.record(role_ + "> " + command_line_of(command));
  hll::Reply reply = std::move(ask_all({command}).front());
  stage_.record("  " + show(reply));
  return reply;
}

hll::Reply Client::need(const hll::Command& command) {
  hll::Reply reply = ask(command);
  if (reply.is_error()) {
    throw Unsupported(refusal_of(command, reply));
  }
  return reply;
}

void Client::expect(const hll::Command& command, const hll::Reply& reply) {
  const hll::Reply got = ask(command);
  if (got.is_error() && reply.is_error() ? got.error_code() == reply.error_code() : got == reply) {
    return;
  }
  if (disowns_command(got) && !is_pf_command(command) && got.error_code() != "NOPERM") {
    throw Unsupported(refusal_of(command, got));
  }
  const Contrast contrast = contrast_replies(command, reply, got, false).value();
  throw Mismatch(contrast.kind, contrast.expected, contrast.actual);
}

void Client::expect_refusal(const hll::Command& command) {
  if (const hll::Reply got = ask(command); !got.is_error()) {
    throw Mismatch(Kind::reply, "an error", show(got));
  }
}

void Client::send(const hll::Command& command) {
  stage_.record(role_ + "> " + command_line_of(command));
  std::string wire;
  append_command(wire, command);
  connection().send_all(wire, stage_.timeout());
}

std::optional<hll::Reply> Client::next(Duration patience) {
  std::vector<hll::Reply> replies;
  const Connection::Outcome outcome = connection().exchange("", {1, {}, patience}, replies);
  if (outcome == Connection::Outcome::timed_out) {
    return std::nullopt;
  }
  if (outcome != Connection::Outcome::done) {
    throw Mismatch(host_.diagnose(failure_of(connection(), outcome, patience)));
  }
  return std::move(replies.front());
}

std::string Client::info(const char* section, const std::string& field) {
  return info_field(ask_all({{"INFO", section}}).front().text, field);
}

std::string Client::key(const std::string& name) {
  undo_with({"DEL", host_.key_prefix() + name});
  return host_.key_prefix() + name;
}

void Client::undo() {
  if (host_.key_prefix().empty() || undoing_.empty()) {
    return;
  }
  const InterruptShield shield;
  try {
    const std::unique_ptr<Connection> fresh = host_.connect();
    for (auto command = undoing_.rbegin(); command != undoing_.rend(); ++command) {
      fresh->ask(*command, stage_.timeout());
    }
  } catch (const CheckError&) {
    return;  // the server is gone
  }
}

Stage::~Stage() {
  for (Client& client : clients_) {
    client.undo();
  }
}

Client& Stage::start(const Target& target, const std::string& role, const HostOptions& options) {
  Client& client = clients_.emplace_back(*this, *hosts_.emplace_back(target.host(options)), role);
  client.hangs_up_after_errors_ = target.facts().hangs_up_after_errors;
  return client;
}

Client& Stage::join(const Client& first, const std::string& role) {
  Client& client = clients_.emplace_back(*this, first.host(), role);
  client.hangs_up_after_errors_ = first.hangs_up_after_errors_;
  return client;
}

bool Stage::eventually(const std::function<bool()>& condition) const {
  const Deadline deadline = after(2 * timeout_);
  for (Duration pause(2); !condition(); pause = std::min(2 * pause, Duration(40))) {
    if (Clock::now() > deadline) {
      return false;
    }
    pause_for(pause);
  }
  return true;
}

void Stage::record(std::string line) {
  lines_.push_back(std::move(line));
  if (lines_.size() > kDialogueLines + 2) {
    lines_.erase(lines_.begin(), lines_.begin() + 2);
    lines_.front() = "...";
  }
}

std::string Stage::dialogue() const {
  std::string text;
  for (const std::string& line : lines_) {
    text += line + "\n";
  }
  return text;
}

Finding finding_from(const Mismatch& mismatch, const std::string& target) {
  return {.signature = {mismatch.kind},
          .severity = mismatch.kind <= Kind::hang ? Severity::critical : Severity::medium,
          .targets = {target},
          .expected = {"expected", mismatch.expected},
          .actual = {target, mismatch.actual},
          .signal = mismatch.signal,
          .log = mismatch.log};
}

}  // namespace hllcheck
