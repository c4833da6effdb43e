#include "harness/target/running_server.hpp"

#include <fmt/format.h>

#include <random>

#include "harness/fixture/failures.hpp"
#include "harness/net/info.hpp"
#include "harness/net/resp.hpp"
#include "harness/target/target.hpp"

namespace hllcheck::harness {
namespace {

constexpr Duration kLongestOutage{10000};
constexpr int kTriesOnALink = 4;

// The replies to a pipeline on a new connection; none if it is cut off in each of the tries.
std::vector<hll::Reply> ask_on_new_connection(RunningServer& server,
                                              const std::vector<hll::Command>& commands,
                                              int tries) {
  std::string wire;
  for (const hll::Command& command : commands) {
    append_command(wire, command);
  }
  for (; tries > 0 && !commands.empty(); --tries) {
    std::vector<hll::Reply> replies;
    if (server.connect()->exchange(wire, {commands.size(), {}, kQuestionTimeout}, replies) ==
        Connection::Outcome::done) {
      return replies;
    }
  }
  return {};
}

class RunningHost final : public Host {
 public:
  RunningHost(std::shared_ptr<RunningServer> server, Visit visit, const std::string& slot_tag)
      : server_(std::move(server)),
        visit_(std::move(visit)),
        key_prefix_(visit_.prefix() + slot_tag) {}

  // It cleans up after Ctrl-C too. If the server cannot be reached, the keys will expire.
  ~RunningHost() override {
    const InterruptShield shield;
    std::vector<hll::Command> clean_up(visit_.undoing.begin(), visit_.undoing.end());
    for (const std::string& key : visit_.keys) {
      clean_up.push_back({"DEL", key});
    }
    try {
      ask_on_new_connection(*server_, clean_up, 3);
    } catch (const std::exception&) {
      return;
    }
  }

  std::unique_ptr<Connection> connect() override { return server_->connect(); }
  Failure diagnose(Failure seen) override {
    const bool may_have_crashed =
        seen.type == Failure::Type::disconnect || seen.type == Failure::Type::hang;
    return may_have_crashed && server_->has_restarted()
               ? Failure{Failure::Type::crash, "goes down and restarts"}
               : seen;
  }
  Visit* visit() override { return &visit_; }
  [[nodiscard]] std::string key_prefix() const override { return key_prefix_; }

 private:
  std::shared_ptr<RunningServer> server_;
  Visit visit_;
  std::string key_prefix_;
};

}  // namespace

RunningServer::RunningServer(Address address, bool is_unsafe)
    : address_(std::move(address)), connection_(connect()) {
  const std::optional<hll::Reply> info = ask({"INFO"});
  run_id_ = info ? info_field(info->text, "run_id") : "";
  if (!is_unsafe) {
    budget_ = std::make_shared<MemoryBudget>(
        address_.name(), [this, has_info = info && !info->is_error()] {
          const std::optional<hll::Reply> now = has_info ? ask({"INFO"}) : hll::Reply{};
          return now && !now->is_error()
                     ? now->text
                     : throw LinkLost(address_.name() +
                                      " no longer answers INFO, so hllcheck cannot check that it "
                                      "has enough free memory");
        });
  }
  std::random_device chance;
  prefix_ = fmt::format("hllcheck:{:08x}{:08x}:", chance(), chance());
  slot_tag_ = choose_slot_tag();
  if (!is_unsafe) {
    limits_ = {.lacks_transactions = !has_transactions(),
               .hides_memory_limit = !budget_->is_known()};
  }
  if (limits_.lacks_transactions) {
    require_creation_by_set();
  }
}

// A proxy without MULTI hangs up on every try, whereas a bad network does so only now and then.
bool RunningServer::has_transactions() {
  const std::vector<hll::Reply> replies = ask_on_new_connection(
      *this, {{"MULTI"}, {"EXPIRE", prefix_ + slot_tag_, kExpirySeconds}, {"EXEC"}}, kTriesOnALink);
  return !replies.empty() && replies.back().elements.size() == 1;
}

void RunningServer::require_creation_by_set() {
  const std::string key = prefix_ + slot_tag_;
  const std::optional<hll::Reply> stored = ask(creation_with_expiry(key));
  const bool works =
      stored && !stored->is_error() && ask({"PFCOUNT", key}) == hll::Reply::integer(0);
  ask({"DEL", key});
  if (!works) {
    throw CheckError(
        address_.name() +
        " cannot be tested safely: hllcheck must create each test key with an expiry. This needs "
        "MULTI and EXEC, or SET of an empty HyperLogLog, and neither works on this server. Allow "
        "one of the two, or add --unsafe to test without this protection");
  }
}

// The braces keep all keys in one slot of a cluster, and the first that this node serves is taken.
std::string RunningServer::choose_slot_tag() {
  for (int tries = 0;; ++tries) {
    std::string tag = fmt::format("{{{}}}:", tries);
    std::optional<hll::Reply> reply = ask({"DEL", prefix_ + tag});
    if (reply && !reply->is_error()) {
      reply = ask({"EXPIRE", prefix_ + tag, kExpirySeconds});
    }
    if (reply && !reply->is_error()) {
      return tag;
    }
    if (!reply || reply->error_code() != "MOVED" || tries == 2000) {
      throw CheckError(
          fmt::format("{} cannot be tested: hllcheck must be able to run DEL and EXPIRE on keys "
                      "with the prefix \"hllcheck:\", but the server {}. Check that the server "
                      "accepts writes and that your user may write these keys",
                      address_.name(), reply ? "replies " + show(*reply) : "does not reply"));
    }
  }
}

std::unique_ptr<Host> RunningServer::host(const HostOptions& options) {
  if (options.needs_flags() || options.on_port || options.alone) {
    throw Untestable(kNeedsOwnServers);
  }
  return std::make_unique<RunningHost>(
      shared_from_this(), Visit(fmt::format("{}{}:", prefix_, hosts_++), budget_, limits_),
      slot_tag_);
}

std::unique_ptr<Connection> RunningServer::connect() {
  for (const Deadline deadline = after(kLongestOutage);; pause_for(Duration(100))) {
    try {
      std::unique_ptr<Connection> connection = open_session(address_, kQuestionTimeout);
      waits_for_the_network_ = true;
      return connection;
    } catch (const CheckError& error) {
      if (!waits_for_the_network_ || Clock::now() > deadline) {
        waits_for_the_network_ = false;  // or each check would wait as long
        throw LinkLost(error.what());
      }
    }
  }
}

std::optional<hll::Reply> RunningServer::ask(const hll::Command& command) {
  const std::lock_guard lock(mutex_);
  std::optional<hll::Reply> reply;
  for (int tries = 0; tries < kTriesOnALink && !reply; ++tries) {
    std::unique_ptr<Connection> connection = connection_ ? std::move(connection_) : connect();
    reply = connection->ask(command, kQuestionTimeout);
    connection_ = reply && !reply->is_error() ? std::move(connection) : nullptr;
  }
  return reply;
}

// Behind a load balancer, each connection may reach a server with another run_id. So a restart also
// needs a short uptime.
bool RunningServer::has_restarted() {
  const std::string info = ask({"INFO", "server"}).value_or(hll::Reply{}).text;
  const std::string run_id = info_field(info, "run_id");
  const std::lock_guard lock(mutex_);
  return !run_id.empty() && std::exchange(run_id_, run_id) != run_id &&
         info_number(info, "uptime_in_seconds") < 30;
}

}  // namespace hllcheck::harness
