#include "harness/system/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <span>
#include <tuple>

#include "harness/base/text.hpp"
#include "harness/system/guard.hpp"

namespace hllcheck {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) {
    pointers.push_back(word.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_for(const Launch& launch) {
  std::vector<std::string> variables = launch.environment;
  const auto add_if_new = [&](const std::string& variable) {
    const std::string prefix = variable.substr(0, variable.find('=') + 1);
    if (std::none_of(variables.begin(), variables.end(),
                     [&](const std::string& set) { return set.starts_with(prefix); })) {
      variables.push_back(variable);
    }
  };
  for (char** variable = environ; *variable != nullptr; ++variable) {
    add_if_new(*variable);
  }
  std::for_each(launch.default_environment.begin(), launch.default_environment.end(), add_if_new);
  return variables;
}

// In a session of its own, the guard is not hit by what is sent to hllcheck's process group.
pid_t spawn_guard(std::vector<std::string> words, std::vector<std::string> variables, int socket,
                  std::span<const Descriptor> standard_ends) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int standard = STDIN_FILENO;
  for (const Descriptor& end : standard_ends) {
    posix_spawn_file_actions_adddup2(&actions, end.get(), standard++);
  }
  while (standard <= STDERR_FILENO) {
    posix_spawn_file_actions_addopen(&actions, standard++, "/dev/null", O_RDWR, 0);
  }
  posix_spawn_file_actions_adddup2(&actions, socket, kGuardSocket);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
  pid_t guard = 0;
  const int error = posix_spawn(&guard, "/proc/self/exe", &actions, &attributes,
                                pointers_to(words).data(), pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw CheckError("cannot start a process: " + std::generic_category().message(error));
  }
  return guard;
}

// The end to read, then the end to write.
std::pair<Descriptor, Descriptor> open_pipe() {
  std::array<int, 2> ends{-1, -1};
  const bool piped = pipe2(ends.data(), O_CLOEXEC) == 0;
  return {Descriptor(piped ? ends[0] : -1, "make a pipe"), Descriptor(ends[1], "make a pipe")};
}

Ending read_report(std::string_view report) {
  int status = W_EXITCODE(0, SIGKILL);  // if the guard was killed, so was the program
  if (report.size() >= sizeof status) {
    std::memcpy(&status, report.data(), sizeof status);
    report.remove_prefix(sizeof status);
  }
  Ending ending{.output = std::string(report)};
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
  return signal.empty() ? fmt::format("exits with status {}", exit_status) : "dies of " + signal;
}

Process::Process(const Launch& launch, const ScratchFolder& folder) {
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  socket_ = Descriptor(ends[0], "start a process");
  const Descriptor guard_end(ends[1], "start a process");
  std::vector<std::string> words{std::string(kGuardName), std::to_string(launch.grace.count()),
                                 folder.path()};
  words.insert(words.end(), launch.command.begin(), launch.command.end());
  std::vector<Descriptor> its_ends(launch.talks ? 2 : 0);
  if (launch.talks) {
    std::tie(its_ends[0], input_) = open_pipe();
    std::tie(output_, its_ends[1]) = open_pipe();
    fcntl(input(), F_SETFL, O_NONBLOCK);
    fcntl(output(), F_SETFL, O_NONBLOCK);
  }
  guard_ = spawn_guard(words, environment_for(launch), guard_end.get(), its_ends);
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
    std::array<char, 1 << 14> chunk{};
    for (ssize_t got = 1; got > 0 || (got < 0 && errno == EINTR);) {
      got = read(socket_.get(), chunk.data(), chunk.size());
      report.append(chunk.data(), static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
    }
    while (waitpid(guard_, nullptr, 0) < 0 && errno == EINTR) {
    }
    ending_ = read_report(report);
  }
  return *ending_;
}

Ending run_program(const Launch& launch, Duration longest) {
  const ScratchFolder folder;
  Process process(launch, folder);
  if (!process.ends_by(after(longest))) {
    throw CheckError(fmt::format("{} did not finish within {} seconds. Its output ended:\n{}",
                                 launch.command.front(), longest.count() / 1000,
                                 last_lines(process.end().output, 15)));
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

}  // namespace hllcheck
