#include "harness/system/guard.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdio>
#include <tuple>

#include "harness/base/text.hpp"
#include "harness/system/process_tree.hpp"
#include "harness/system/supervisor.hpp"
#include "harness/system/waiting.hpp"

namespace hllcheck::harness {
namespace {

constexpr std::size_t kKeptOutput = 256 << 10;

// Enters the sandbox and sends its listener to the guard, or prints why it cannot and exits.
void go_into_sandbox(char** order, int guard) {
  try {
    Parcel().send(
        guard, std::array{enter_sandbox(from_hex(order[kFilterInHex]).value_or(""),
                                        *order[kOnlyLists] == '1' ? "" : order[kScratchFolder])});
    // This changes nothing. It shows whether the supervisor works, before the program is run.
    mkdir(order[kScratchFolder], 0);
  } catch (const CheckError& error) {
    std::fputs(error.what(), stderr);
    _exit(126);
  }
}

[[noreturn]] void become_program(char** order, bool talks, int output, int guard) {
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (!talks) {
    dup2(output, STDOUT_FILENO);
  }
  dup2(output, STDERR_FILENO);
  if (guard >= 0) {
    go_into_sandbox(order, guard);
  }
  char** command = order + kFields;
  if (*order[kStartsThere] == '0' || chdir(order[kScratchFolder]) == 0) {
    execvp(command[0], command);
  }
  std::perror(command[0]);
  _exit(127);
}

class Guard {
 public:
  Guard(char** order, bool talks) {
    prctl(PR_SET_NAME, kGuardName.data());
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    fcntl(kGuardSocket, F_SETFD, FD_CLOEXEC);
    sigset_t watched;
    sigemptyset(&watched);
    for (const int number : {SIGCHLD, SIGTERM, SIGINT, SIGHUP}) {
      sigaddset(&watched, number);
    }
    sigprocmask(SIG_BLOCK, &watched, nullptr);
    signals_ = Descriptor(signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK), "watch a program");
    Descriptor write_end;
    std::tie(output_, write_end) = open_pipe();
    fcntl(output_.get(), F_SETFL, O_NONBLOCK);
    const bool has_sandbox = *order[kFilterInHex] != '\0';
    auto [own_end, its_end] =
        has_sandbox ? open_socket_pair(SOCK_SEQPACKET) : std::pair<Descriptor, Descriptor>();
    program_ = fork();
    if (program_ == 0) {
      become_program(order, talks, write_end.get(), its_end.get());
    }
    if (program_ < 0) {
      fail_to("start a process");
    }
    if (has_sandbox) {
      its_end = Descriptor();
      supervise(order, own_end.get());
    }
    // The guard lets go of the pipes of a program that talks, so that they close when it exits.
    dup2(STDERR_FILENO, STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
  }

  // A program that exits with 0 may have left a daemon to do its work.
  void watch() {
    while (has_children_ && !asked_to_end_ && !stop_ && status_ == 0) {
      step(Duration(60000));
    }
  }

  void end_all(Duration grace) {
    if (grace.count() > 0) {
      signal_all(SIGTERM);
    }
    for (const Deadline deadline = after(grace); has_children_ && Clock::now() < deadline;) {
      step(Duration(10));
    }
    // Each round makes orphans of the next generation, and so children of the guard.
    for (const Deadline deadline = after(Duration(10000));
         has_children_ && Clock::now() < deadline;) {
      signal_all(SIGKILL);
      step(Duration(10));
    }
    for (int chunks = 0; chunks < 64 && drain(); ++chunks) {
    }
  }

  [[nodiscard]] bool report() const {
    const std::string rest = static_cast<char>(stop_.cause) + stop_.detail + '\0' + log_;
    return send(kGuardSocket, &status_, sizeof status_, MSG_NOSIGNAL) >= 0 &&
           send(kGuardSocket, rest.data(), rest.size(), MSG_NOSIGNAL) >= 0;
  }

 private:
  void supervise(char** order, int program_socket) {
    if (Parcel::Numbers numbers{}; Parcel().receive(program_socket, numbers)) {
      const auto port = static_cast<std::uint16_t>(std::strtol(order[kPort], nullptr, 10));
      supervisor_.emplace(Descriptor(numbers[0], "start the sandbox"), order[kScratchFolder],
                          Sandbox{port, *order[kAllowsLogCheck] == '1', order[kListOfFiles],
                                  *order[kOnlyLists] == '1'});
    } else {
      drain();
      stop_ = {SandboxStop::Cause::unavailable, log_};
    }
  }

  void step(Duration longest) {
    const bool supervises = supervisor_ && !stop_;
    std::array<pollfd, 5> watched{{{asked_to_end_ ? -1 : kGuardSocket, POLLIN, 0},
                                   {output_.get(), POLLIN, 0},
                                   {signals_.get(), POLLIN, 0},
                                   {supervises ? supervisor_->calls() : -1, POLLIN, 0},
                                   {supervises ? supervisor_->appended() : -1, POLLIN, 0}}};
    poll(watched.data(), watched.size(), static_cast<int>(longest.count()));
    asked_to_end_ = asked_to_end_ || watched[0].revents != 0;
    if ((watched[3].revents & POLLIN) != 0) {
      stop_ = supervisor_->serve();
    }
    drain();
    for (signalfd_siginfo info{}; read(signals_.get(), &info, sizeof info) > 0;) {
      asked_to_end_ = asked_to_end_ || info.ssi_signo != SIGCHLD;
    }
    reap();
    if (supervises && !stop_) {
      stop_ = supervisor_->check_appended();
    }
  }

  bool drain() {
    const ssize_t got = append_read(output_.get(), log_);
    if (got == 0) {
      output_ = Descriptor();
    }
    if (log_.size() > 2 * kKeptOutput) {
      log_.erase(0, log_.size() - kKeptOutput);
    }
    return got > 0;
  }

  void reap() {
    int status = 0;
    pid_t child = 0;
    while ((child = waitpid(-1, &status, WNOHANG)) > 0) {
      if (status_ == 0 && (child == program_ || program_ == 0)) {
        status_ = status;
      }
      program_ = child == program_ ? 0 : program_;
    }
    has_children_ = child == 0;
  }

  // Only children that are not yet reaped are signalled: their ids cannot have been reused.
  void signal_all(int number) const {
    if (program_ != 0) {
      if (kill(-program_, number) != 0) {
        kill(program_, number);
      }
      return;
    }
    std::error_code error;
    for (fs::directory_iterator entry("/proc", error), end; entry != end; entry.increment(error)) {
      const auto id =
          static_cast<pid_t>(std::strtol(entry->path().filename().c_str(), nullptr, 10));
      if (id > 0 && parent_of(id) == getpid()) {
        kill(id, number);
      }
    }
  }

  std::optional<Supervisor> supervisor_;
  SandboxStop stop_;
  Descriptor signals_;
  Descriptor output_;
  /// 0 once it has been reaped.
  pid_t program_ = 0;
  int status_ = 0;
  bool has_children_ = true;
  bool asked_to_end_ = false;
  std::string log_;
};

}  // namespace

void be_guard(bool talks) {
  std::size_t size = 0;
  std::string order(recv(kGuardSocket, &size, sizeof size, MSG_WAITALL) == sizeof size ? size : 0,
                    '\0');
  if (order.empty() || recv(kGuardSocket, order.data(), size, MSG_WAITALL) != std::ssize(order)) {
    _exit(0);
  }
  std::vector<char*> words;
  for (std::size_t at = 0; at < size; at = order.find('\0', at) + 1) {
    words.push_back(&order[at]);
  }
  const long end_of_command = kFields + std::strtol(words[kWordCount], nullptr, 10);
  words.insert(words.begin() + end_of_command, nullptr);
  words.push_back(nullptr);
  environ = words.data() + end_of_command + 1;

  try {
    Guard guard(words.data(), talks);
    const pid_t own = getpid();
    send(kGuardSocket, &own, sizeof own, MSG_NOSIGNAL);
    guard.watch();
    guard.end_all(Duration(std::strtol(words[kGraceMs], nullptr, 10)));
    if (!guard.report()) {  // hllcheck is gone, and cannot remove it
      fs::remove_all(words[kScratchFolder]);
    }
  } catch (const std::exception&) {
    report_failed_start(kGuardSocket);
  }
  _exit(0);
}

void report_failed_start(int socket) {
  const pid_t reason = -errno;
  send(socket, &reason, sizeof reason, MSG_NOSIGNAL);
}

}  // namespace hllcheck::harness
