#include "conformance/data/server/session.hpp"

#include <fmt/format.h>

#include <utility>

#include "harness/base/text.hpp"
#include "harness/fixture/failures.hpp"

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

ReadCommand ReadCommand::count(const std::string& key) {
  ReadCommand command;
  command.words_ = {"PFCOUNT", key, key};
  return command;
}

std::uint64_t keys_in_a_page(const Session& session, std::size_t key_size) {
  return std::clamp<std::uint64_t>(session.budget().allowance() / (key_size + 32), 1, 1000);
}

Session::Session(std::string name, Connect connect, Duration timeout)
    : name_(std::move(name)),
      connect_(std::move(connect)),
      connection_(connect_()),
      timeout_(timeout),
      budget_(
          name_, [this] { return reports_memory_ ? send_info().text : ""; },
          MemoryBudget::Use::reading) {
  budget_.start("", false);
  learn_facts();
  hangs_up_ = has_hung_up_;
}

// If INFO is refused, HELLO returns most of the facts, and no ACL can deny it.
void Session::learn_facts() {
  if (const hll::Reply info = ask_and_reconnect("INFO", [&] { return send_info(); });
      !info.is_error()) {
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
  budget_.start(info, facts_.is_replica);  // by default, a replica ignores its maxmemory
  reports_memory_ = budget_.is_known() || info_number(info, "evicted_keys");
  if (budget_.has_limit() && facts_.is_replica &&
      setting_of(config_reader(), "replica-ignore-maxmemory") == "no") {
    budget_.start(info, false);
  }
}

hll::Reply Session::ask_and_reconnect(const std::string& name,
                                      const std::function<hll::Reply()>& ask_it) {
  hll::Reply reply;
  try {
    reply = ask_it();
    // Some proxies send an error reply first and then hang up.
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
    throw NodeLost(loss_ =
                       fmt::format("after hllcheck reconnected, {} refused to select database {}",
                                   name_, database));
  }
  return reply;
}

void Session::queue(const ReadCommand& command, std::size_t reply_size) {
  // From Redis 7, the server allocates a latency histogram when a command is first run.
  constexpr std::size_t kFirstUse = 28 << 10;
  constexpr std::size_t kShortReply = 64;
  const std::size_t start = wire_.size();
  const std::string& name = command.words()[0];
  append_command(wire_, command.words());
  std::size_t cost = 2 * (wire_.size() - start) + kShortReply + reply_size;
  if (!contains(names_sent_, name)) {
    names_sent_.push_back(name);
    cost += kFirstUse;
  }
  if (std::exchange(follows_asking_, std::string_view(name) == "ASKING") && !queued_.empty()) {
    queued_.back() = {wire_.size(), queued_.back().cost + cost, queued_.back().commands + 1};
  } else {
    queued_.push_back({wire_.size(), cost});
  }
}

void Session::throw_if_lost() const {
  if (is_out_of_memory_) {
    throw NodeOutOfMemory(loss_);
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
    loss_ = fmt::format(
        "the connection to {} was lost: the server {}. Check the server and the network{}", name_,
        failure_of(*connection_, outcome, timeout_).detail,
        outcome == Connection::Outcome::timed_out ? ", or increase --timeout" : "");
    throw NodeLost(loss_);
  }
}

hll::Reply Session::send_info() {
  std::vector<hll::Reply> replies;
  exchange("*1\r\n$4\r\nINFO\r\n", 1, replies);
  return std::move(replies[0]);
}

void Session::reserve(std::uint64_t bytes) {
  try {
    budget_.take(bytes) ? budget_.watch_for_evictions() : budget_.measure_and_take(bytes);
  } catch (const MemoryShortage& shortage) {
    is_out_of_memory_ = true;
    connection_.reset();
    throw NodeOutOfMemory(loss_ = shortage.what());
  }
}

std::vector<hll::Reply> Session::replies() {
  const std::vector<Queued> queued = std::exchange(queued_, {});
  const std::string wire = std::exchange(wire_, {});
  throw_if_lost();
  std::vector<hll::Reply> replies;
  replies.reserve(queued.size());
  std::size_t start = 0;
  for (auto next = queued.begin(); next != queued.end();) {
    reserve(next->cost);
    // The commands after it share its round trip as far as the budget lasts.
    Queued batch{next->end, 0, next->commands};
    for (++next; next != queued.end() && batch.cost + next->cost <= budget_.left(); ++next) {
      batch = {next->end, batch.cost + next->cost, batch.commands + next->commands};
    }
    budget_.take(batch.cost);
    exchange(std::string_view(wire).substr(start, batch.end - start), batch.commands, replies);
    start = batch.end;
  }
  return replies;
}

hll::Reply Session::ask(const ReadCommand& command, std::size_t reply_size) {
  return ask_and_reconnect(command.words()[0], [&] {
    queue(command, reply_size);
    return std::move(replies().front());
  });
}

Ask Session::config_reader() {
  return [this](const hll::Command& command) { return ask({"CONFIG GET", command.back()}); };
}

void Session::read_as_replica() {
  if (!std::exchange(reads_as_replica_, true)) {
    ask({"READONLY"});
  }
}

std::optional<std::int64_t> Session::next_client_number() {
  const hll::Reply hello = connect_()->ask({"HELLO", "2"}, timeout_).value_or(hll::Reply{});
  const hll::Reply* id = find_field(hello, "id");
  return id != nullptr ? std::optional(id->number) : std::nullopt;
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
  return refusal.error_code() == "ERR" &&
         contains_any(refusal.text, {"out of range", "invalid DB index", "in cluster mode"});
}

std::string refusal_text(const hll::Reply& refusal) {
  if (refusal.error_code() == kHangUpCode) {
    return "the server closes the connection when it receives" +
           printable(refusal.text.substr(kHangUpCode.size()));
  }
  return (refusal.error_code() == "NOPERM"
              ? "the ACL user has no permission. Change its ACL rules, or connect as a different "
                "user. The server replied: "
              : "the server replied with ") +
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
  } catch (const NodeOutOfMemory&) {
    throw;
  } catch (const CheckError& error) {
    throw NodeLost(failures_[name] = printable(error.what()));
  }
  return *session;
}

void Sessions::retry_all() {
  failures_.clear();
  std::erase_if(open_, [](const auto& one) {
    return !one.second || (one.second->is_lost() && !one.second->is_out_of_memory());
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
        continue;  // The final error should mention the node's own name.
      }
    }
    throw;
  }
}

}  // namespace hllcheck::conformance
