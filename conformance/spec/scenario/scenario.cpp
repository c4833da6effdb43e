#include "conformance/spec/scenario/scenario.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/case/case_writer.hpp"
#include "harness/judge/contrast.hpp"
#include "harness/target/detect_facts.hpp"
#include "harness/target/pipeline.hpp"

namespace hllcheck {
namespace {

constexpr std::size_t kDialogueLines = 10;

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

Client::Client(Scenario& scenario, const Target& target, Host& host, std::string role)
    : scenario_(scenario), target_(target), host_(host), role_(std::move(role)) {}

Connection& Client::connection() {
  if (!connection_) {
    connection_ = host_.connect();
  }
  return *connection_;
}

void Client::fail(Connection::Outcome outcome, Duration patience, const std::string& command) {
  Mismatch mismatch(host_.diagnose(failure_of(connection(), outcome, patience)), &target_);
  mismatch.signature.command = command;
  throw Mismatch(mismatch);
}

std::vector<hll::Reply> Client::ask_all(const std::vector<hll::Command>& commands) {
  const bool hangs_up = target_.facts().hangs_up_after_errors;
  if (hangs_up && commands.size() > 1) {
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
          : connection().exchange(wire, {commands.size(), {}, scenario_.timeout()}, replies);
  if (outcome != Connection::Outcome::done) {
    const auto is_like_the_first = [&](const hll::Command& one) {
      return one[0] == commands[0][0];
    };
    fail(outcome, scenario_.timeout(),
         std::all_of(commands.begin(), commands.end(), is_like_the_first) ? label_of(commands[0])
                                                                          : "");
  }
  if (hangs_up && !replies.empty() && replies.back().is_error()) {
    connection_.reset();
  }
  return replies;
}

hll::Reply Client::ask(const hll::Command& command) {
  scenario_.record(role_ + "> " + command_line_of(command));
  hll::Reply reply = std::move(ask_all({command}).front());
  scenario_.record("  " + show(reply));
  return reply;
}

hll::Reply Client::need(const hll::Command& command) {
  hll::Reply reply = ask(command);
  if (is_refusal_to_serve(reply)) {
    throw CheckError(refusal_of(command, reply));
  }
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
  scenario_.record(role_ + "> " + command_line_of(command));
  send_all({command});
}

void Client::send_all(const std::vector<hll::Command>& commands) {
  std::string wire;
  for (const hll::Command& command : commands) {
    append_command(wire, command);
  }
  connection().send_all(wire, scenario_.timeout());
}

std::vector<hll::Reply> Client::take_replies(std::size_t count) {
  std::vector<hll::Reply> replies;
  const Connection::Outcome outcome =
      connection().exchange("", {count, {}, scenario_.timeout()}, replies);
  if (outcome != Connection::Outcome::done) {
    fail(outcome, scenario_.timeout(), "");
  }
  return replies;
}

std::optional<hll::Reply> Client::next(Duration patience) {
  std::vector<hll::Reply> replies;
  const Connection::Outcome outcome = connection().exchange("", {1, {}, patience}, replies);
  if (outcome == Connection::Outcome::timed_out) {
    return std::nullopt;
  }
  if (outcome != Connection::Outcome::done) {
    fail(outcome, patience, "");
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
      fresh->ask(*command, scenario_.timeout());
    }
  } catch (const CheckError&) {
    return;  // the server is gone
  }
}

Scenario::~Scenario() {
  for (Client& client : clients_) {
    client.undo();
  }
}

Client& Scenario::start(const Target& target, const std::string& role, const HostOptions& options) {
  return clients_.emplace_back(*this, target, *hosts_.emplace_back(target.host(options)), role);
}

Client& Scenario::join(const Client& first, const std::string& role) {
  return clients_.emplace_back(*this, first.target(), first.host(), role);
}

bool Scenario::eventually(const std::function<bool()>& condition) const {
  const Deadline deadline = after(2 * timeout_);
  for (Duration pause(2); !condition(); pause = std::min(2 * pause, Duration(40))) {
    if (Clock::now() > deadline) {
      return false;
    }
    pause_for(pause);
  }
  return true;
}

void Scenario::record(std::string line) {
  lines_.push_back(std::move(line));
  if (lines_.size() > kDialogueLines + 2) {
    lines_.erase(lines_.begin(), lines_.begin() + 2);
    lines_.front() = "...";
  }
}

std::string Scenario::dialogue() const {
  std::string text;
  for (const std::string& line : lines_) {
    text += line + "\n";
  }
  return text;
}

void Scenario::blame_any_death() {
  for (const Client& client : clients_) {
    if (const std::optional<Failure> death = client.host().death()) {
      Mismatch mismatch(*death, &client.target());
      mismatch.evidence.dialogue = dialogue();
      throw Mismatch(mismatch);
    }
  }
}

void Scenario::run(Duration timeout, const std::function<void(Scenario&)>& play) {
  Scenario scenario(timeout);
  const auto rule_out_other_causes = [&] {
    scenario.blame_any_death();
    for (const std::unique_ptr<Host>& host : scenario.hosts_) {
      host->rule_out_a_full_disk();
    }
  };
  try {
    play(scenario);
  } catch (Mismatch& mismatch) {
    mismatch.evidence.dialogue = scenario.dialogue();
    if (mismatch.signature.kind != Kind::crash) {
      rule_out_other_causes();
    }
    throw;
  } catch (const std::runtime_error&) {
    rule_out_other_causes();
    throw;
  }
  scenario.blame_any_death();
}

}  // namespace hllcheck
