#include "harness/target/server.hpp"

#include <fmt/core.h>

#include <cstring>
#include <fstream>

#include "harness/base/text.hpp"
#include "harness/bed/failures.hpp"
#include "harness/net/info.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/system/secrets.hpp"

namespace hllcheck {
namespace {

constexpr Duration kLongestStart{30000};
constexpr Duration kLongestWaitElsewhere{3000};
constexpr Duration kLongestLoad = std::chrono::hours(1);
constexpr std::size_t kLinesOfAFailedStart = 12;

ServerLaunch prepared(ServerLaunch how, const HostOptions& options, const fs::path& folder) {
  if (!how.takes_flags && (options.needs_flags() || (options.on_port && how.endpoint.port == 0))) {
    throw Untestable("hllcheck cannot start this kind of target with other settings");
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
  command.insert(command.end(), options.flags.begin(), options.flags.end());
  if (how.launch.confinement) {
    how.launch.confinement->port = how.endpoint.port;
    how.launch.environment.push_back("TMPDIR=" + folder.string());
  }
  for (const auto& [source, name] : options.files) {
    std::error_code error;
    fs::copy(source, folder / name, fs::copy_options::recursive, error);
    if (error) {
      throw CheckError(fmt::format("cannot copy {} into a scratch folder: {}", source.string(),
                                   error.message()));
    }
  }
  return how;
}

// Of the whole machine, since it started.
std::uint64_t oom_kills() {
  std::ifstream counts("/proc/vmstat");
  std::uint64_t count = 0;
  for (std::string name; counts >> name >> count && name != "oom_kill";) {
  }
  return counts ? count : 0;
}

// One that asks for gigabytes at once has miscounted.
bool tells_of_little_memory(std::string_view log) {
  constexpr std::string_view kWords = "Out Of Memory allocating ";
  const std::size_t at = log.find(kWords);
  return at != std::string_view::npos &&
         std::strtoull(&log[at + kWords.size()], nullptr, 10) < 1U << 30U;
}

std::string with_log(const std::string& message, const std::string& output) {
  const std::string log = last_lines(output, kLinesOfAFailedStart);
  return message + (log.empty() ? ". Its log is empty." : ". Its log ends:\n" + log);
}

}  // namespace

Server::Server(const Recipe& recipe, const std::string& name, const HostOptions& options)
    : how_(prepared(recipe(folder_.path()), options, folder_.path())),
      process_(how_.launch, folder_),
      earlier_oom_kills_(oom_kills()) {
  const Clock::time_point start = Clock::now();
  for (;;) {
    const std::optional<hll::Reply> reply = reconnect_and_ping(kLongestStart);
    if (reply && !reply->is_error()) {
      return;
    }
    if (reply && reply->error_code() != "LOADING") {
      throw LockedOut(
          fmt::format("{} cannot be used: it answers PING with {}", name, show(*reply)));
    }
    if (connection_ && !connection_->problem().empty()) {
      throw CheckError(
          fmt::format("{} does not speak the Redis protocol: {}", name, connection_->problem()));
    }
    const auto waited = std::chrono::duration_cast<Duration>(Clock::now() - start);
    const bool listens_elsewhere = waited > kLongestWaitElsewhere && how_.launch.confinement &&
                                   how_.launch.confinement->is_trial &&
                                   !trespasses_in(folder()).addresses.empty();
    if (listens_elsewhere ||
        process_.ends_by(after(std::clamp(waited / 20, Duration(1), Duration(50))))) {
      throw StartFailure(with_log(fmt::format("{} does not start: it {}", name, end().describe()),
                                  end().output + sanitizer_report()),
                         how_it_died(), trespasses_in(folder()));
    }
    if (waited > (options.files.empty() || !reply ? kLongestStart : kLongestLoad)) {
      throw CheckError(
          with_log(fmt::format("{} does not start: it did not answer within {} seconds", name,
                               waited.count() / 1000),
                   end().output));
    }
  }
}

// Redis takes up to a tenth of a second to act on SIGTERM, but none to act on SHUTDOWN.
Server::~Server() {
  if (!ending_ && how_.launch.grace.count() > 0) {
    try {
      if (std::optional<Descriptor> socket = connect_to(how_.endpoint)) {
        Connection(std::move(*socket)).ask({"SHUTDOWN", "NOSAVE"}, Duration(100));
      }
    } catch (const std::exception&) {
      return;  // the guard ends it all the same
    }
  }
}

std::optional<hll::Reply> Server::reconnect_and_ping(Duration patience) {
  std::optional<Descriptor> socket = connect_to(how_.endpoint);
  connection_ = socket ? std::make_unique<Connection>(std::move(*socket)) : nullptr;
  if (!connection_) {
    return std::nullopt;
  }
  for (const hll::Command& command : is_greeted_ ? std::vector<hll::Command>() : how_.greeting) {
    if (std::optional<hll::Reply> reply = connection_->ask(command, patience);
        !reply || reply->error_code() == "LOADING") {
      return reply;
    }
  }
  is_greeted_ = true;
  std::optional<hll::Reply> reply = connection_->ask(
      knows_ping_ ? hll::Command{"PING"} : hll::Command{"DEL", kAbsentKey}, patience);
  if (!reply || (disowns_command(*reply) && knows_ping_)) {
    knows_ping_ = !knows_ping_;
    return std::nullopt;
  }
  return reply;
}

std::unique_ptr<Connection> Server::connect() {
  if (connection_) {  // a library's server takes one client at a time
    return std::move(connection_);
  }
  std::optional<Descriptor> socket = connect_to(how_.endpoint);
  if (!socket) {
    process_.ends_by(after(Duration(200)));  // so that death() can tell
    throw CheckError("the server takes no more connections");
  }
  return std::make_unique<Connection>(std::move(*socket));
}

const Ending& Server::end() {
  if (!ending_) {
    ending_ = process_.end();
    ending_->output =
        without_secrets(ending_->output);  // a server quotes the settings that it refuses
  }
  return *ending_;
}

void Server::rule_out_the_machine() {
  if (folder_.is_full() || tells_of_a_full_disk(end().output) || end().signal == "SIGXFSZ") {
    throw CheckError("the disk of the scratch folders is full; set TMPDIR to one with room");
  }
  if (tells_of_little_memory(end().output)) {
    throw CheckError("a server ran out of memory");
  }
}

Failure Server::how_it_died() {
  Ending ending = end();
  // A shell reports its child's signal as a status.
  if (const char* known =
          ending.exit_status > 128 ? sigabbrev_np(ending.exit_status - 128) : nullptr) {
    ending.signal = std::string("SIG") + known;
  }
  if (ending.signal == "SIGKILL" && oom_kills() > earlier_oom_kills_) {
    throw CheckError("the machine ran out of memory, and the kernel ended a server");
  }
  if (ending.signal.empty() || ending.signal == "SIGXFSZ" ||
      tells_of_little_memory(ending.output)) {
    rule_out_the_machine();
  }
  return {Failure::Type::crash,
          ending.describe(),
          {},
          ending.signal,
          log_excerpt(ending.output + sanitizer_report())};
}

std::optional<Failure> Server::death() {
  return !ending_ && process_.ends_by(Clock::now()) ? std::optional(how_it_died()) : std::nullopt;
}

Failure Server::diagnose(Failure seen) {
  if (seen.type == Failure::Type::extra_reply || seen.type == Failure::Type::no_reply) {
    return seen;
  }
  if (seen.type == Failure::Type::disconnect && has_died()) {
    return how_it_died();
  }
  // A crash report can take longer to write than a reply may take.
  for (const auto& [words, signal] : {std::pair("got signal: Segmentation fault", "SIGSEGV"),
                                      {"got signal: Aborted", "SIGABRT"},
                                      {"crashed by signal: 11", "SIGSEGV"}}) {
    if (seen.type == Failure::Type::hang && end().output.find(words) != std::string::npos) {
      seen = {Failure::Type::crash, std::string("dies of ") + signal, {}, signal};
    }
  }
  seen.log = log_excerpt(end().output + sanitizer_report());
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

bool Server::has_died() {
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

}  // namespace hllcheck
