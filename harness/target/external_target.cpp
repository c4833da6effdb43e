#include "harness/target/external_target.hpp"

#include <fmt/format.h>

#include <atomic>
#include <random>

#include "harness/base/errors.hpp"
#include "harness/judge/contrast.hpp"
#include "harness/target/detect_facts.hpp"
#include "harness/target/pipeline.hpp"
#include "harness/target/room.hpp"
#include "harness/target/safety.hpp"

namespace hllcheck {
namespace {

// Long enough for any one plan, and short enough that little stays after SIGKILL.
constexpr const char* kExpirySeconds = "600";

// The braces keep all keys in one slot of a cluster, and the first prefix that this node serves is
// taken. Nothing is written until it is known that keys can be expired and removed.
std::string choose_prefix(Connection& connection, const std::string& name) {
  std::random_device chance;
  for (int tries = 0;; ++tries) {
    std::string prefix = fmt::format("hllcheck:{{{:08x}{:08x}}}:", chance(), chance());
    std::optional<hll::Reply> reply = connection.ask({"DEL", prefix}, kQuestionPatience);
    if (reply && !reply->is_error()) {
      reply = connection.ask({"EXPIRE", prefix, kExpirySeconds}, kQuestionPatience);
    }
    if (reply && !reply->is_error()) {
      return prefix;
    }
    if (!reply || reply->error_code() != "MOVED" || tries == 2000) {
      throw CheckError(fmt::format(
          "{} cannot be tested: it must let us expire and delete keys under hllcheck:, but {}",
          name, reply ? "replies " + show(*reply) : "gives no reply"));
    }
  }
}

std::string info_of(Connection& connection) {
  return connection.ask({"INFO"}, kQuestionPatience).value_or(hll::Reply{}).text;
}

struct ExternalServer {
  Address address;
  bool unsafe = false;
  std::string prefix;
  Room room;
  TargetFacts facts;
};

// Threads share a server, so each gets keys of its own under the one prefix.
std::string new_key_prefix(const ExternalServer& server) {
  static std::atomic<unsigned> next{0};
  return fmt::format("{}{}:", server.prefix, next++);
}

// On a connection of its own, and after Ctrl-C too. If the server is gone, the expiry must do.
void send_at_all_costs(const Address& address, Exchanges commands) {
  const InterruptShield shield;
  try {
    std::vector<hll::Reply> ignored;
    send_pipeline(*open_session(address, kQuestionPatience), commands, {}, kQuestionPatience,
                  ignored);
  } catch (const CheckError&) {
    return;
  }
}

class ExternalHost final : public Host {
 public:
  explicit ExternalHost(const ExternalServer& server)
      : address_(server.address), prefix_(new_key_prefix(server)) {}

  std::unique_ptr<Connection> connect() override {
    return open_session(address_, kQuestionPatience);
  }
  [[nodiscard]] std::string key_prefix() const override { return prefix_; }

 private:
  Address address_;
  std::string prefix_;
};

class ExternalTarget final : public Target {
 public:
  explicit ExternalTarget(ExternalServer server)
      : server_(std::move(server)), prefix_(new_key_prefix(server_)) {}

  [[nodiscard]] const TargetFacts& facts() const override { return server_.facts; }
  void discard() override { connection_.reset(); }
  [[nodiscard]] std::unique_ptr<Target> clone() const override {
    return std::make_unique<ExternalTarget>(server_);
  }

  [[nodiscard]] std::optional<Obstacle> obstacle_to(const Plan& plan) const override {
    if (auto breach =
            server_.unsafe ? std::nullopt : breach_of_safety(plan, facts().sparse_limit)) {
      return breach;
    }
    if (!plan.can_be_undone) {
      return Obstacle{Obstacle::Type::withheld, "hllcheck could not undo it on a running server"};
    }
    return Target::obstacle_to(plan);
  }

  [[nodiscard]] std::unique_ptr<Host> host(const HostOptions& options) const override {
    if (options.needs_flags() || options.on_port) {
      throw Untestable("it needs servers that hllcheck starts");
    }
    if (!options.harmless && !server_.unsafe) {
      throw Untestable("the safety rule forbids administrative commands");
    }
    return std::make_unique<ExternalHost>(server_);
  }

  Transcript run(const Plan& plan, std::size_t count, const SendOptions& sending) override {
    if (obstacle_to(plan)) {
      return {};
    }
    const std::vector<Exchange> clean_up = clean_up_after(plan);
    try {
      Transcript transcript = converse(Exchanges(plan.exchanges).first(count), clean_up, sending);
      if (transcript.failure) {
        discard();
        send_at_all_costs(server_.address, clean_up);
      }
      return transcript;
    } catch (...) {
      // Commands that are still on their way would make keys again after the clean-up.
      if (const InterruptShield shield; connection_) {
        connection_->hang_up(kQuestionPatience);
      }
      discard();
      send_at_all_costs(server_.address, clean_up);
      throw;
    }
  }

 private:
  [[nodiscard]] std::vector<Exchange> clean_up_after(const Plan& plan) const {
    std::vector<Exchange> steps = settings_to_restore(plan, facts().sparse_limit);
    steps.push_back({{"DEL", prefix_}});
    for (const std::string& key : plan.keys) {
      steps.back().command.push_back(prefix_ + key);
    }
    return steps;
  }

  // The command under our prefix; then an expiry for the key that it may have made.
  void add_rewritten(std::vector<Exchange>& wire, const Exchange& exchange) const {
    const std::span<const std::string> keys = keys_of(exchange.command).value();
    hll::Command command = with_key_prefix(exchange.command, prefix_);
    const bool expires = !server_.unsafe && !keys.empty();
    if (expires && hll::same_word(command[0], "SET")) {
      command.insert(command.end(), {"EX", kExpirySeconds});
    }
    const bool creates =
        hll::same_word(command[0], "PFADD") || hll::same_word(command[0], "PFMERGE");
    wire.push_back({std::move(command)});
    if (expires && creates) {
      wire.push_back({{"EXPIRE", prefix_ + keys.front(), kExpirySeconds}});
    }
  }

  Transcript converse(Exchanges exchanges, Exchanges clean_up, const SendOptions& sending) {
    if (!connection_) {
      connection_ = open_session(server_.address, kQuestionPatience);
    }
    Transcript transcript;
    for (std::size_t at = 0; at < exchanges.size() && !transcript.failure;) {
      const std::size_t first = at;
      std::vector<Exchange> wire;
      std::vector<std::size_t> places;
      if (const std::uint64_t bytes = memory_needed(exchanges[at].command);
          !server_.unsafe && !server_.room.take(bytes)) {
        server_.room.measure_and_take(info_of(*open_session(server_.address, kQuestionPatience)),
                                      bytes);
      }
      do {
        places.push_back(wire.size());
        add_rewritten(wire, exchanges[at]);
      } while (++at < exchanges.size() && !sending.stepwise &&
               (server_.unsafe || server_.room.take(memory_needed(exchanges[at].command))));

      std::vector<hll::Reply> replies;
      transcript.failure =
          send_pipeline(*connection_, wire, at == exchanges.size() ? clean_up : Exchanges(),
                        patience_for(wire, sending.patience), replies);
      if (transcript.failure) {
        // With no fresh server to be had, a death must be told at once.
        transcript.failure = diagnosed(*transcript.failure);
        transcript.failure->exchange = sending.stepwise ? std::optional(first) : std::nullopt;
        break;
      }
      if (const auto refusal = std::find_if(replies.begin(), replies.end(), is_refusal_to_serve);
          refusal != replies.end()) {
        throw CheckError(facts().name + " replies " + show(*refusal));
      }
      for (const std::size_t place : places) {
        transcript.replies.push_back(std::move(replies[place]));
      }
    }
    return transcript;
  }

  [[nodiscard]] Failure diagnosed(Failure failure) const {
    try {
      if (failure.type == Failure::Type::disconnect) {
        pause_for(Duration(100));
        open_session(server_.address, kQuestionPatience);
      }
      return failure;
    } catch (const CheckError&) {
      return {Failure::Type::crash, "closes the connection, and takes no new one"};
    }
  }

  ExternalServer server_;
  std::string prefix_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace

std::unique_ptr<Target> make_external_target(const Address& address, bool unsafe) {
  std::unique_ptr<Connection> connection = open_session(address, kQuestionPatience);
  const Room room(address.name(), unsafe ? "" : info_of(*connection));
  connection = open_session(address, kQuestionPatience);
  ExternalServer server{address, unsafe, choose_prefix(*connection, address.name()), room};
  const InterruptShield shield;  // its keys are removed last
  const auto ask = [&](const hll::Command& command) {
    std::optional<hll::Reply> reply = connection->ask(command, kQuestionPatience);
    if (!reply || reply->is_error()) {
      connection = open_session(address, kQuestionPatience);
    }
    return reply;
  };
  server.facts = detect_facts(address.name(), ask, server.prefix, unsafe);
  return std::make_unique<ExternalTarget>(std::move(server));
}

}  // namespace hllcheck
