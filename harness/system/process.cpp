#include "harness/system/process.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <tuple>

#include "harness/base/resp_socket.hpp"
#include "harness/base/text.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/system/guard.hpp"
#include "harness/system/spawner.hpp"

namespace hllcheck::harness {
namespace {

std::vector<std::string> environment_for(const Launch& launch) {
  std::vector<std::string> variables = launch.environment;
  const auto add_if_new = [&](const std::string& variable) {
    const std::string prefix = variable.substr(0, variable.find('=') + 1);
    if (std::ranges::none_of(variables,
                             [&](const std::string& set) { return set.starts_with(prefix); })) {
      variables.push_back(variable);
    }
  };
  for (char** variable = environ; *variable != nullptr; ++variable) {
    add_if_new(*variable);
  }
  std::ranges::for_each(launch.default_environment, add_if_new);
  return variables;
}

void send_order(int socket, const Launch& launch, const fs::path& folder) {
  std::vector<std::string> head(kFields);
  head[kGraceMs] = std::to_string(launch.grace.count());
  head[kScratchFolder] = folder;
  head[kStartsThere] = launch.talks || launch.stays_in_working_folder ? "0" : "1";
  head[kFilterInHex] = launch.sandbox ? to_hex(sandbox_filter(*launch.sandbox)) : "";
  const Sandbox rules = launch.sandbox.value_or(Sandbox{});
  head[kPort] = std::to_string(rules.port);
  head[kAllowsLogCheck] = rules.allows_log_check ? "1" : "0";
  head[kListOfFiles] = rules.list_of_files;
  head[kOnlyLists] = rules.only_lists ? "1" : "0";
  head[kWordCount] = std::to_string(launch.command.size());
  std::string order;
  for (const std::vector<std::string>& words : {head, launch.command, environment_for(launch)}) {
    for (const std::string& word : words) {
      order.append(word).push_back('\0');
    }
  }
  const std::size_t size = order.size();
  order.insert(0, reinterpret_cast<const char*>(&size), sizeof size);
  send_fully(socket, order);  // if this fails, the answer says why there is no guard
}

Ending read_report(std::string_view report) {
  int status = W_EXITCODE(0, SIGKILL);  // if the guard was killed, so was the program
  Ending ending;
  if (const std::size_t end = report.find('\0', sizeof status + 1); end != std::string_view::npos) {
    std::memcpy(&status, report.data(), sizeof status);
    ending.stop = {static_cast<SandboxStop::Cause>(report[sizeof status]),
                   printable(report.substr(0, end).substr(sizeof status + 1))};
    ending.output = report.substr(end + 1);
  }
  if (WIFSIGNALED(status)) {
    const char* known = sigabbrev_np(WTERMSIG(status));
    ending.signal = "SIG" + (known != nullptr ? known : std::to_string(WTERMSIG(status)));
  } else {
    ending.exit_status = WEXITSTATUS(status);
  }
  return ending;
}

}  // namespace

std::string Ending::describe() const {
  return signal.empty() ? fmt::format("exits with status {}", exit_status)
                        : "crashes with " + signal;
}

Process::Process(const Launch& launch, const ScratchFolder& folder) {
  std::vector<Descriptor> its_ends(launch.talks ? 3 : 1);
  std::tie(socket_, its_ends[0]) = open_socket_pair(SOCK_STREAM);
  if (launch.talks) {
    std::tie(its_ends[1], input_) = open_pipe();
    std::tie(output_, its_ends[2]) = open_pipe();
    fcntl(input(), F_SETFL, O_NONBLOCK);
    fcntl(output(), F_SETFL, O_NONBLOCK);
  }
  spawn_guard(std::exchange(its_ends, {}));
  send_order(socket_.get(), launch, folder.path());
  TEMP_FAILURE_RETRY(recv(socket_.get(), &guard_, sizeof guard_, MSG_WAITALL));
  if (guard_ <= 0) {
    fail_to("start a process", guard_ < 0 ? -guard_ : ECHILD);
  }
}

Process::~Process() { end(); }

bool Process::ends_by(Deadline deadline) {
  return ending_ || wait_for(socket_.get(), POLLIN, deadline) != 0;
}

// This blocks, even after an interrupt: the guard's own waits are bounded.
const Ending& Process::end() {
  if (!ending_) {
    shutdown(socket_.get(), SHUT_WR);
    std::string report;
    while (TEMP_FAILURE_RETRY(append_read(socket_.get(), report)) > 0) {
    }
    ending_ = read_report(report);
  }
  return *ending_;
}

Ending run_program(const Launch& launch, Duration longest) {
  const ScratchFolder folder;
  Launch contained = launch;  // a compiler that is killed leaves its temporary files behind
  contained.environment.push_back("TMPDIR=" + folder.path().string());
  Process process(contained, folder);
  if (!process.ends_by(after(longest))) {
    throw CheckError(fmt::format(
        "{} did not finish within {} seconds. The last lines of its output:\n{}",
        launch.command.front(), longest.count() / 1000, last_lines(process.end().output, 15)));
  }
  if (const Ending& ending = process.end();
      !ending.succeeded() && tells_of_a_failed_fork(ending.output)) {
    throw CheckError(kFewProcessesAdvice);
  }
  return process.end();
}

std::string last_lines(std::string_view output, std::size_t count) {
  std::vector<std::string> kept;
  const std::vector<std::string_view> lines = lines_of(output);
  for (auto line = lines.rbegin(); line != lines.rend() && kept.size() < count; ++line) {
    if (!trimmed(*line).empty()) {
      kept.insert(kept.begin(), printable(abridged(*line, 300)));
    }
  }
  return joined(kept, "\n");
}

}  // namespace hllcheck::harness
