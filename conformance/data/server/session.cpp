#include "conformance/data/server/session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/case/replies.hpp"
#include "harness/fixture/failures.hpp"
#include "harness/target/detect_facts.hpp"

namespace hllcheck::conformance {
namespace {

// Stands for the reply of a server that hung up instead.
constexpr std::string_view kHangUpCode = "HUNGUP";

ServerMode mode_named(std::string_view name) {
  if (name == "standalone") {
    return ServerMode::standalone;
  }
  if (name == "cluster") {
    return ServerMode::cluster;
  }
  return name == "sentinel" ? ServerMode::sentinel : ServerMode::unknown;
}

}  // namespace

std::uint64_t keys_in_a_page(const Session& session, std::size_t key_size) {
  return std::clamp<std::uint64_t>(session.headroom().allowance() / (key_size + 32), 1, 1000);
}

std::string field_in(const hll::Reply& pairs, std::string_view field) {
  for (std::size_t i = 0; i + 1 < pairs.elements.size(); i += 2) {
    if (pairs.elements[i].text == field) {
      return printable(abridged(pairs.elements[i + 1].text, 255));
    }
  }
  return "";
}

Session::Session(std::string name, Connect connect, Duration timeout)
    : name_(std::move(name)),
      connect_(std::move(connect)),
      connection_(connect_()),
      timeout_(timeout) {
  learn_facts();
  hangs_up_ = has_hung_up_;
}

// No ACL can deny HELLO.
void Session::learn_facts() {
  if (const hll::Reply info = outlive("INFO", [&] { return measure_room(); }); !info.is_error()) {
    learn_from_info(info.text);
    return;
  }
  const hll::Reply hello = ask({"HELLO", "2"});
  facts_ = {field_in(hello, "server"), field_in(hello, "version"),
            mode_named(field_in(hello, "mode")), field_in(hello, "role") == "replica"};
}

void Session::learn_from_info(const std::string& info) {
  const std::string version = version_in(info);
  facts_ = {version.substr(0, version.find(' ')), version.substr(version.find(' ') + 1),
            mode_named(info_field(info, "redis_mode")), info_field(info, "role") == "slave",
            info_field(info, "run_id")};
  if (facts_.mode == ServerMode::unknown) {
    facts_.mode = mode_named(info_field(info, "server_mode"));
  }
  if (headroom_.has_limit() && facts_.is_replica) {
    const Headroom measured = headroom_;
    headroom_.exempt();  // as it is by default
    const std::string setting = "replica-ignore-maxmemory";
    if (field_in(ask({"CONFIG", "GET", setting}), setting) == "no") {
      headroom_ = measured;
    }
  }
}

hll::Reply Session::outlive(const std::string& name, const std::function<hll::Reply()>& ask_it) {
  hll::Reply reply;
  try {
    reply = ask_it();
    // Some hang up only after their error reply.
    if (!reply.is_error() || !has_hung_up_) {
      return reply;
    }
  } catch (const NodeLost&) {
    if (!hangs_up_ || !was_closed_) {
      throw;
    }
    reply = {.type = hll::Reply::Type::error, .text = std::string(kHangUpCode) + " " + name};
  }
  try {
    connection_ = connect_();
  } catch (const CheckError& error) {
    throw NodeLost(loss_ = printable(error.what()));
  }
  loss_.clear();
  was_closed_ = false;
  has_hung_up_ = true;
  if (const std::uint32_t database = std::exchange(database_, 0); select(database)) {
    throw NodeLost(loss_ = name_ + " no longer lets the database be selected");
  }
  return reply;
}

void Session::queue(const hll::Command& command, std::size_t reply_size) {
  // From Redis 7, a command gets a histogram of its times when it is first run.
  constexpr std::size_t kFirstUse = 28 << 10;
  constexpr std::size_t kShortReply = 64;
  const std::size_t start = wire_.size();
  append_command(wire_, command);
  std::size_t cost = 2 * (wire_.size() - start) + kShortReply + reply_size;
  if (!contains(names_sent_, command[0])) {
    names_sent_.push_back(command[0]);
    cost += kFirstUse;
  }
  queued_.push_back({wire_.size(), cost, std::string_view(command[0]) == "ASKING"});
}

void Session::throw_if_lost() const {
  if (is_out_of_room_) {
    throw NoRoom(loss_);
  }
  if (is_lost()) {
    throw NodeLost(loss_);
  }
}

void Session::exchange(std::string_view wire, std::size_t commands,
                       std::vector<hll::Reply>& replies) {
  const Connection::Outcome outcome =
      connection_->exchange(wire, {commands, {}, timeout_}, replies);
  last_use_ = Clock::now();
  if (outcome != Connection::Outcome::done) {
    was_closed_ = outcome == Connection::Outcome::closed;
    loss_ = fmt::format("the connection to {} was lost: it {}", name_,
                        failure_of(*connection_, outcome, timeout_).detail);
    throw NodeLost(loss_);
  }
}

hll::Reply Session::measure_room() {
  std::string wire;
  append_command(wire, {"INFO"});
  std::vector<hll::Reply> replies;
  exchange(wire, 1, replies);
  headroom_.measure(replies[0].text);
  return std::move(replies[0]);
}

std::vector<hll::Reply> Session::replies() {
  const std::vector<Queued> queued = std::exchange(queued_, {});
  const std::string wire = std::exchange(wire_, {});
  throw_if_lost();
  std::vector<hll::Reply> replies;
  replies.reserve(queued.size());
  for (std::size_t first = 0, start = 0; first < queued.size();) {
    if (headroom_.is_stale()) {
      measure_room();
    }
    const std::uint64_t allowance = headroom_.allowance();
    std::uint64_t cost = queued[first].cost;
    std::size_t last = first;
    while (last + 1 < queued.size() &&
           (queued[last].binds_next || cost + queued[last + 1].cost <= allowance)) {
      cost += queued[++last].cost;
    }
    if (const std::optional<std::string> objection = headroom_.spend(cost)) {
      loss_ = fmt::format("{} was left alone: {}", name_, *objection);
      is_out_of_room_ = true;
      connection_.reset();
      throw NoRoom(loss_);
    }
    exchange(std::string_view(wire).substr(start, queued[last].end - start), last + 1 - first,
             replies);
    start = queued[last].end;
    first = last + 1;
  }
  return replies;
}

hll::Reply Session::ask(const hll::Command& command, std::size_t reply_size) {
  return outlive(command[0], [&] {
    queue(command, reply_size);
    return std::move(replies().front());
  });
}

void Session::read_as_replica() {
  if (!std::exchange(reads_as_replica_, true)) {
    ask({"READONLY"});
  }
}

std::optional<std::int64_t> Session::next_client_number() {
  const hll::Reply hello = connect_()->ask({"HELLO", "2"}, timeout_).value_or(hll::Reply{});
  for (std::size_t i = 0; i + 1 < hello.elements.size(); i += 2) {
    if (hello.elements[i].text == "id") {
      return hello.elements[i + 1].number;
    }
  }
  return std::nullopt;
}

std::optional<hll::Reply> Session::select(std::uint32_t database) {
  if (database != database_) {
    if (hll::Reply reply = ask({"SELECT", std::to_string(database)}); reply.is_error()) {
      return reply;
    }
    database_ = database;
  }
  return std::nullopt;
}

bool denies_database(const hll::Reply& refusal) {
  const auto says = [&](const char* words) {
    return refusal.text.find(words) != std::string::npos;
  };
  return refusal.error_code() == "ERR" &&
         (says("out of range") || says("invalid DB index") || says("in cluster mode"));
}

std::string refusal_text(const hll::Reply& refusal) {
  if (refusal.error_code() == kHangUpCode) {
    return "it hangs up on" + printable(refusal.text.substr(kHangUpCode.size()));
  }
  return (refusal.error_code() == "NOPERM" ? "the user has no permission: " : "it replies ") +
         show(refusal);
}

Session& Sessions::of(const Node& node) {
  const std::string name = node.name();
  if (const auto failure = failures_.find(name); failure != failures_.end()) {
    throw NodeLost(failure->second);
  }
  std::optional<Session>& session = open_[name];
  if (session) {
    session->throw_if_lost();
  }
  try {
    if (!session) {
      session.emplace(
          name_.empty() ? printable(name) : name_, [this, node] { return connect(node); },
          timeout_);
    }
    if (node.is_replica) {
      session->read_as_replica();
    }
  } catch (const NoRoom&) {
    throw;
  } catch (const CheckError& error) {
    throw NodeLost(failures_[name] = printable(error.what()));
  }
  return *session;
}

void Sessions::retry_all() {
  failures_.clear();
  std::erase_if(open_, [](const auto& one) {
    return !one.second || (one.second->is_lost() && !one.second->is_out_of_room());
  });
}

void Sessions::close_idle() {
  std::erase_if(open_, [](const auto& one) {
    return one.second && !one.second->is_lost() && seconds_since(one.second->last_use()) > 0.9;
  });
}

std::unique_ptr<Connection> Sessions::connect(const Node& node) {
  try {
    return connect_(node.address);
  } catch (const WrongTlsName&) {
    Address renamed = node.address;
    for (const std::string& name : node.other_tls_names) {
      renamed.tls.value().server_name = name;
      try {
        return connect_(renamed);
      } catch (const WrongTlsName&) {
        continue;  // it is its own name that the error should give
      }
    }
    throw;
  }
}

}  // namespace hllcheck::conformance
