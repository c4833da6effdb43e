#include "harness/target/server.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include <csignal>
#include <cstring>

#include "harness/base/text.hpp"
#include "harness/fixture/failures.hpp"
#include "harness/net/info.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/system/machine.hpp"
#include "harness/system/process_tree.hpp"
#include "harness/system/secrets.hpp"
#include "harness/target/target.hpp"

namespace hllcheck::harness {
namespace {

constexpr Duration kLongestStart{30000};
constexpr Duration kLongestLoad = std::chrono::hours(1);
constexpr std::size_t kLinesOfAFailedStart = 12;
constexpr int kPortsTried = 4;

ServerLaunch prepared(ServerLaunch how, const HostOptions& options, const fs::path& folder) {
  if (!how.takes_flags && (options.needs_flags() || (options.on_port && how.endpoint.port == 0))) {
    throw Untestable(kCannotChangeSettings);
  }
  std::vector<std::string>& command = how.launch.command;
  if (options.in_cluster || (options.on_port && how.endpoint.port == 0)) {
    if (how.endpoint.port == 0) {
      command.insert(command.end(), {"--bind", "127.0.0.1"});
    }
    how.endpoint.port = options.in_cluster ? free_cluster_port() : free_port();
    *(std::find(command.begin(), command.end(), "--port") + 1) = std::to_string(how.endpoint.port);
  }
  if (options.in_cluster) {
    command.insert(command.end(), {"--cluster-enabled", "yes"});
  }
  if (options.with_debug && how.takes_flags) {
    command.insert(command.end(), {kDebugFlag, "local"});
  }
  extend(command, options.flags);
  if (how.launch.sandbox) {
    how.launch.sandbox->port = how.endpoint.port;
    // Java does not read TMPDIR, and npm keeps its logs in its cache.
    how.launch.environment = {"TMPDIR=" + folder.string(),
                              "npm_config_cache=" + (folder / "npm").string(),
                              "npm_config_update_notifier=false",
                              fmt::format("JAVA_TOOL_OPTIONS=\"-Djava.io.tmpdir={}\" {}",
                                          folder.string(), environment("JAVA_TOOL_OPTIONS"))};
  }
  for (const auto& [source, name] : options.files) {
    std::error_code error;
    fs::copy(source, folder / name, fs::copy_options::recursive, error);
    if (error) {
      throw CheckError(fmt::format("cannot copy {} into a temporary folder: {}", source.string(),
                                   error.message()));
    }
  }
  return how;
}

std::string with_log(const std::string& message, const std::string& output) {
  const std::string log = last_lines(output, kLinesOfAFailedStart);
  return message +
         (log.empty() ? ". Its log is empty. Check that the server starts when you run it yourself"
                      : ". The last lines of its log:\n" + log);
}

class Server final : public Host {
 public:
  Server(const Recipe& recipe, std::string name, const HostOptions& options);

  std::unique_ptr<Connection> connect() override;
  std::unique_ptr<Connection> connect_over_tcp() override;
  Failure diagnose(Failure seen) override;
  [[nodiscard]] std::uint16_t port() const override;
  [[nodiscard]] fs::path folder() const override { return folder_.path(); }
  std::optional<Failure> crash() override;
  void rule_out_the_machine() override;
  std::string stop() override { return without_secrets(end().output); }

  [[nodiscard]] std::optional<Failure> undefined_behaviour() const override;

 private:
  void wait_for_first_reply(bool loads_files);
  [[noreturn]] void report_failed_start();
  [[noreturn]] void report_taken_address();
  void require_no_outside_connection();

  [[nodiscard]] PortHolder holder_of(std::uint16_t port) const;
  [[nodiscard]] bool holds_unix_socket(const Descriptor& connected) const;
  /// Null unless this server listens there. If another process does, it sets `is_displaced_`.
  std::unique_ptr<Connection> open_connection(const Endpoint& endpoint);
  std::unique_ptr<Connection> require_connection(const Endpoint& endpoint);
  /// Returns the reply to a greeting on a new connection, which the next connect() hands out.
  std::optional<hll::Reply> reconnect_and_ping(Duration timeout);

  /// Whether the server has ended, once a connection to it was lost.
  bool has_crashed();
  /// Its output is not masked. Throws StoppedBySandbox.
  const Ending& end();
  [[nodiscard]] std::string sanitizer_report() const;
  /// Ends it, and returns all that it wrote, safe to show.
  std::string log() { return stop() + sanitizer_report(); }
  Failure how_it_crashed();

  std::string name_;
  ScratchFolder folder_;
  ServerLaunch how_;
  MachineWatch machine_;
  Process process_;
  std::unique_ptr<Connection> connection_;
  bool has_ended_ = false;
  bool is_displaced_ = false;
  bool is_greeted_ = false;
  bool knows_ping_ = true;
};

Server::Server(const Recipe& recipe, std::string name, const HostOptions& options)
    : name_(std::move(name)),
      how_(prepared(recipe(folder_.path()), options, folder_.path())),
      process_(how_.launch, folder_) {
  wait_for_first_reply(!options.files.empty());
  // Replicas and cluster nodes will be sent to these ports.
  const std::uint16_t own = how_.endpoint.port;
  if ((own != 0 && holder_of(own) == PortHolder::outsider) ||
      (options.in_cluster &&
       holder_of(static_cast<std::uint16_t>(own + kClusterBusOffset)) == PortHolder::outsider)) {
    report_taken_address();
  }
  if (how_.may_be_a_proxy) {
    require_no_outside_connection();
  }
}

void Server::wait_for_first_reply(bool loads_files) {
  for (const Clock::time_point start = Clock::now();;) {
    const std::optional<hll::Reply> reply = reconnect_and_ping(kLongestStart);
    if (reply && !reply->is_error()) {
      return;
    }
    if (is_displaced_) {
      report_taken_address();
    }
    if (reply && reply->error_code() != "LOADING") {
      throw LockedOut(
          fmt::format("{} cannot be used: it answers PING with {}", name_, show(*reply)));
    }
    if (connection_ && !connection_->problem().empty()) {
      throw CheckError(
          fmt::format("{} does not speak the Redis protocol: {}", name_, connection_->problem()));
    }
    const auto waited = std::chrono::duration_cast<Duration>(Clock::now() - start);
    if (process_.ends_by(after(std::clamp(waited / 20, Duration(1), Duration(50))))) {
      report_failed_start();
    }
    if (waited > (loads_files && reply ? kLongestLoad : kLongestStart)) {
      rule_out_the_machine();
      throw CheckError(
          with_log(fmt::format("{} does not start: it did not answer PING within {} seconds", name_,
                               waited.count() / 1000),
                   log()));
    }
  }
}

void Server::report_failed_start() {
  const std::string message =
      with_log(fmt::format("{} does not start: it {}", name_, end().describe()), log());
  // The process that had the port may have released it by now, so the log counts too.
  if (const std::uint16_t own = how_.endpoint.port;
      own != 0 && (lower_case(end().output).find("already in use") != std::string::npos ||
                   holder_of(own) == PortHolder::outsider)) {
    throw AddressTaken(message, false);
  }
  throw StartFailure(message, how_it_crashed(), log_excerpt(end().output));
}

void Server::report_taken_address() {
  end();
  const Endpoint& endpoint = how_.endpoint;
  const auto is_gone = [&] {
    return endpoint.socket_path.empty() ? holder_of(endpoint.port) == PortHolder::nobody
                                        : !connect_to(endpoint);
  };
  for (const Deadline deadline = after(how_.launch.grace); Clock::now() < deadline && !is_gone();) {
    pause_for(Duration(20));
  }
  throw AddressTaken(
      name_ + " cannot be tested: a process that hllcheck did not start is listening on its " +
          (endpoint.socket_path.empty() ? "port" : "socket") +
          ". For safety, hllcheck sent no commands to that process. To test a running server, give "
          "its address as the target",
      is_gone());
}

// A proxy may call its servers only at the first command that has a key.
void Server::require_no_outside_connection() {
  if (!connection_->ask({"EXISTS", kAbsentKey}, kQuestionTimeout)) {
    connection_.reset();
  }
  if (const std::optional<std::string> peer = outside_connection_of(process_.guard())) {
    throw CheckError(
        fmt::format("{} cannot be tested: it appears to be connected to {}, which hllcheck did not "
                    "start. To test a proxy in front of a running server, start the proxy yourself "
                    "and give its address as the target",
                    name_, *peer));
  }
}

PortHolder Server::holder_of(std::uint16_t port) const {
  return how_.listens_elsewhere ? PortHolder::descendant : holder_of_port(port, process_.guard());
}

// SO_PEERCRED names the process that began to listen. If that process has exited and left the
// socket to a child, the socket is still ours if it is in our private folder.
bool Server::holds_unix_socket(const Descriptor& connected) const {
  ucred peer{};
  socklen_t size = sizeof peer;
  getsockopt(connected.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  if (how_.listens_elsewhere || descends_from(peer.pid, process_.guard())) {
    return true;
  }
  std::error_code ignored;
  const fs::path& socket = how_.endpoint.socket_path;
  return peer.pid != 0 && kill(peer.pid, 0) != 0 && errno == ESRCH &&
         fs::equivalent(fs::canonical(socket, ignored).parent_path(), folder(), ignored) &&
         fs::hard_link_count(socket, ignored) == 1;
}

std::unique_ptr<Connection> Server::open_connection(const Endpoint& endpoint) {
  const auto is_its_port = [&] {
    const PortHolder holder = holder_of(endpoint.port);
    is_displaced_ = holder == PortHolder::outsider;
    return holder == PortHolder::descendant;
  };
  const bool is_tcp = endpoint.socket_path.empty();
  std::optional<Descriptor> socket = !is_tcp || is_its_port() ? connect_to(endpoint) : std::nullopt;
  if (socket && !is_tcp) {
    is_displaced_ = !holds_unix_socket(*socket);
  }
  // The port may have changed hands just before the connection was made.
  return socket && (is_tcp ? is_its_port() : !is_displaced_)
             ? std::make_unique<Connection>(std::move(*socket))
             : nullptr;
}

std::unique_ptr<Connection> Server::require_connection(const Endpoint& endpoint) {
  std::unique_ptr<Connection> connection = open_connection(endpoint);
  if (!connection) {
    process_.ends_by(after(Duration(200)));  // so that crash() can tell
    throw CheckError(name_ + " no longer accepts connections");
  }
  return connection;
}

std::optional<hll::Reply> Server::reconnect_and_ping(Duration timeout) {
  connection_ = open_connection(how_.endpoint);
  if (!connection_) {
    return std::nullopt;
  }
  for (const hll::Command& command : is_greeted_ ? std::vector<hll::Command>() : how_.greeting) {
    if (std::optional<hll::Reply> reply = connection_->ask(command, timeout);
        !reply || reply->error_code() == "LOADING") {
      return reply;
    }
  }
  is_greeted_ = true;
  std::optional<hll::Reply> reply = connection_->ask(
      knows_ping_ ? hll::Command{"PING"} : hll::Command{"DEL", kAbsentKey}, timeout);
  if (!reply || (disowns_command(*reply) && knows_ping_)) {
    knows_ping_ = !knows_ping_;
    return std::nullopt;
  }
  return reply;
}

// A library's server takes one client at a time, so the greeting's connection is used.
std::unique_ptr<Connection> Server::connect() {
  return connection_ ? std::move(connection_) : require_connection(how_.endpoint);
}

std::unique_ptr<Connection> Server::connect_over_tcp() {
  return require_connection({"", how_.endpoint.port});
}

std::uint16_t Server::port() const {
  if (how_.endpoint.port != 0 && holder_of(how_.endpoint.port) == PortHolder::outsider) {
    throw CheckError("a process that hllcheck did not start has taken the port of " + name_);
  }
  return how_.endpoint.port;
}

const Ending& Server::end() {
  has_ended_ = true;
  const Ending& ending = process_.end();
  if (ending.stop) {
    throw StoppedBySandbox(name_, ending.stop);
  }
  return ending;
}

void Server::rule_out_the_machine() {
  if (folder_.is_full()) {
    throw CheckError(kFullDiskAdvice);
  }
  rule_out_shortages(end());
}

Failure Server::how_it_crashed() {
  Ending ending = end();
  // A shell reports its child's signal as a status.
  if (const char* known =
          ending.exit_status > 128 ? sigabbrev_np(ending.exit_status - 128) : nullptr) {
    ending.signal = std::string("SIG") + known;
  }
  if (ending.signal.empty()) {
    rule_out_the_machine();
  }
  machine_.rule_out_as_cause_of(ending);
  return {Failure::Type::crash, ending.describe(), {}, ending.signal, log_excerpt(log())};
}

std::optional<Failure> Server::crash() {
  return !has_ended_ && process_.ends_by(Clock::now()) ? std::optional(how_it_crashed())
                                                       : std::nullopt;
}

Failure Server::diagnose(Failure seen) {
  if (seen.type == Failure::Type::extra_reply || seen.type == Failure::Type::no_reply) {
    return seen;
  }
  if (seen.type == Failure::Type::disconnect && has_crashed()) {
    return how_it_crashed();
  }
  // A crash report can take longer to write than a reply may take.
  for (const auto& [words, signal] : {std::pair("got signal: Segmentation fault", "SIGSEGV"),
                                      {"got signal: Aborted", "SIGABRT"},
                                      {"crashed by signal: 11", "SIGSEGV"}}) {
    if (seen.type == Failure::Type::hang && end().output.find(words) != std::string::npos) {
      seen = {Failure::Type::crash, std::string("crashes with ") + signal, {}, signal};
    }
  }
  seen.log = log_excerpt(log());
  return seen;
}

std::string Server::sanitizer_report() const {
  std::string report;
  for (const fs::path& file :
       how_.sanitizer_log.empty() ? std::vector<fs::path>() : files_in(folder_.path())) {
    report += file.stem() == how_.sanitizer_log ? read_file(file, std::size_t{64} << 20) : "";
  }
  return report;
}

std::optional<Failure> Server::undefined_behaviour() const {
  const std::string report = sanitizer_report();
  return report.empty() ? std::nullopt : std::optional(undefined_behaviour_in(report));
}

bool Server::has_crashed() {
  if (process_.ends_by(after(Duration(20)))) {
    return true;
  }
  if (reconnect_and_ping(Duration(2000)) || reconnect_and_ping(Duration(2000))) {
    return false;
  }
  // Under a wrapper, the process that hllcheck started may end later than the server, or never.
  process_.ends_by(after(Duration(2000)));
  return true;
}

}  // namespace

StoppedBySandbox::StoppedBySandbox(const std::string& name, SandboxStop why)
    : CheckError(fmt::format("{} was stopped by the sandbox: {}{}", name,
                             why.cause == SandboxStop::Cause::unavailable ? "" : "it tried to ",
                             why.detail)),
      stop(std::move(why)) {}

std::unique_ptr<Host> start_server(const Recipe& recipe, const std::string& name,
                                   const HostOptions& options) {
  for (int tries = 1;; ++tries) {
    try {
      return std::make_unique<Server>(recipe, name, options);
    } catch (const AddressTaken&) {
      if (tries == kPortsTried) {
        throw;
      }
    }
  }
}

}  // namespace hllcheck::harness
