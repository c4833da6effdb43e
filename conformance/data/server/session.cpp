#include "conformance/data/server/session.hpp"

#include <fmt/format.h>

#include <utility>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/case/replies.hpp"
#include "harness/target/detect_facts.hpp"
#include "harness/target/pipeline.hpp"

namespace hllcheck {
namespace {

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

std::string field_in(const hll::Reply& pairs, std::string_view field) {
  for (std::size_t i = 0; i + 1 < pairs.elements.size(); i += 2) {
    if (pairs.elements[i].text == field) {
      return printable(abridged(pairs.elements[i + 1].text, 255));
    }
  }
  return "";
}

Session::Session(std::string name, std::unique_ptr<Connection> connection, Duration timeout)
    : name_(std::move(name)), connection_(std::move(connection)), timeout_(timeout) {
  learn_facts();
}

// No ACL can deny HELLO.
void Session::learn_facts() {
  if (const hll::Reply info = ask({"INFO", "server"}); !info.is_error()) {
    const std::string version = version_in(info.text);
    facts_ = {version.substr(0, version.find(' ')), version.substr(version.find(' ') + 1),
              mode_named(info_field(info.text, "redis_mode"))};
    if (facts_.mode == ServerMode::unknown) {
      facts_.mode = mode_named(info_field(info.text, "server_mode"));
    }
    return;
  }
  const hll::Reply hello = ask({"HELLO", "2"});
  facts_ = {field_in(hello, "server"), field_in(hello, "version"),
            mode_named(field_in(hello, "mode")), field_in(hello, "role") == "replica"};
}

void Session::queue(const hll::Command& command) {
  append_command(wire_, command);
  ++queued_;
}

std::vector<hll::Reply> Session::replies() {
  if (!loss_.empty()) {
    throw NodeLost(loss_);
  }
  std::vector<hll::Reply> replies;
  if (queued_ == 0) {
    return replies;
  }
  replies.reserve(queued_);
  const Connection::Outcome outcome =
      connection_->exchange(wire_, {std::exchange(queued_, 0), {}, timeout_}, replies);
  wire_.clear();
  last_use_ = Clock::now();
  if (outcome != Connection::Outcome::done) {
    loss_ = fmt::format("the connection to {} was lost: it {}", name_,
                        failure_of(*connection_, outcome, timeout_).detail);
    throw NodeLost(loss_);
  }
  return replies;
}

hll::Reply Session::ask(const hll::Command& command) {
  queue(command);
  return std::move(replies().front());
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
  return (refusal.error_code() == "NOPERM" ? "the user has no permission: " : "it replies ") +
         show(refusal);
}

Session& Sessions::of(const Node& node) {
  const std::string name = node.name();
  if (const auto failure = failures_.find(name); failure != failures_.end()) {
    throw NodeLost(failure->second);
  }
  std::optional<Session>& session = open_[name];
  if (session && !session->loss().empty()) {
    throw NodeLost(session->loss());
  }
  try {
    if (!session) {
      session.emplace(name_.empty() ? printable(name) : name_, connect(node), timeout_);
    }
  } catch (const CheckError& error) {
    throw NodeLost(failures_[name] = printable(error.what()));
  }
  return *session;
}

void Sessions::retry_all() {
  failures_.clear();
  std::erase_if(open_, [](const auto& one) { return !one.second || !one.second->loss().empty(); });
}

void Sessions::close_idle() {
  std::erase_if(open_, [](const auto& one) {
    return one.second && one.second->loss().empty() && seconds_since(one.second->last_use()) > 0.9;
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

}  // namespace hllcheck
