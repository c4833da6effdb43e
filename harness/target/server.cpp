#include "harness/target/server.hpp"

#include <fmt/core.h>

#include "harness/base/text.hpp"
#include "harness/judge/contrast.hpp"

namespace hllcheck {
namespace {

constexpr Duration kLongestStart{30000};
constexpr Duration kLongestLoad = std::chrono::hours(1);
constexpr std::size_t kLogLines = 12;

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
  command.insert(command.end(), options.flags.begin(), options.flags.end());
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

std::string with_log(const std::string& message, const std::string& output) {
  const std::string log = last_lines(output, kLogLines);
  return message + (log.empty() ? ". Its log is empty." : ". Its log ends:\n" + log);
}

}  // namespace

Server::Server(const Recipe& recipe, const std::string& name, const HostOptions& options)
    : how_(prepared(recipe(folder_.path()), options, folder_.path())),
      process_(how_.launch, folder_) {
  const Clock::time_point start = Clock::now();
  for (;;) {
    const std::optional<hll::Reply> reply = reconnect_and_ping(kLongestStart);
    if (reply && reply->text == "PONG") {
      return;
    }
    if (reply && reply->error_code() != "LOADING") {
      throw CheckError(
          fmt::format("{} cannot be used: it answers PING with {}", name, show(*reply)));
    }
    if (connection_ && !connection_->problem().empty()) {
      throw CheckError(
          fmt::format("{} does not speak the Redis protocol: {}", name, connection_->problem()));
    }
    const auto waited = std::chrono::duration_cast<Duration>(Clock::now() - start);
    if (process_.ends_by(after(std::clamp(waited / 20, Duration(1), Duration(50))))) {
      throw CheckError(with_log(fmt::format("{} does not start: it {}", name, end().describe()),
                                end().output + sanitizer_report()));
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
  if (connection_ && how_.launch.grace.count() > 0) {
    try {
      connection_->ask({"SHUTDOWN", "NOSAVE"}, Duration(100));
    } catch (const std::exception&) {
      return;  // the guard ends it all the same
    }
  }
}

std::optional<hll::Reply> Server::reconnect_and_ping(Duration patience) {
  std::optional<Descriptor> socket = connect_to(how_.endpoint);
  connection_ = socket ? std::make_unique<Connection>(std::move(*socket)) : nullptr;
  return connection_ ? connection_->ask({"PING"}, patience) : std::nullopt;
}

std::unique_ptr<Connection> Server::connect() {
  std::optional<Descriptor> socket = connect_to(how_.endpoint);
  if (!socket) {
    throw CheckError(with_log("the server takes no more connections", end().output));
  }
  return std::make_unique<Connection>(std::move(*socket));
}

Failure Server::diagnose(Failure seen) {
  if (seen.type == Failure::Type::extra_reply || seen.type == Failure::Type::no_reply) {
    return seen;
  }
  if (seen.type == Failure::Type::disconnect && has_died()) {
    seen = {Failure::Type::crash, end().describe(), {}, end().signal};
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

bool Server::has_died() {
  if (process_.ends_by(after(Duration(20)))) {
    return true;
  }
  if (reconnect()) {
    return false;
  }
  // Under a wrapper, the process that hllcheck started may end later than the server, or never.
  process_.ends_by(after(Duration(2000)));
  return true;
}

std::string log_excerpt(std::string_view log) {
  // Redis's crash report starts with the cause and ends in pages of registers and statistics.
  for (const std::string_view start :
       {"ERROR: AddressSanitizer", "BUG REPORT START", "got signal: "}) {
    if (const std::size_t at = log.rfind(start); at != std::string_view::npos) {
      const std::size_t line_start = log.rfind('\n', at) + 1;
      std::size_t end = at;
      for (std::size_t lines = 0; lines < 2 * kLogLines && end < log.size(); ++lines) {
        end = std::min(log.find('\n', end + 1), log.size());
      }
      return last_lines(log.substr(line_start, end - line_start), 2 * kLogLines) + "\n...\n" +
             last_lines(log.substr(end), 8);
    }
  }
  return last_lines(log, kLogLines);
}

}  // namespace hllcheck
