#include "harness/system/spawner.hpp"

#include <spawn.h>
#include <sys/wait.h>

#include <csignal>

#include "harness/system/guard.hpp"

namespace hllcheck::harness {
namespace {

constexpr int kSpawnerSocket = 3;

class Spawner {
 public:
  // In a session of its own, it is not hit by what is sent to hllcheck's process group.
  Spawner() {
    auto [own_end, its_end] = open_socket_pair(SOCK_SEQPACKET);
    socket_ = std::move(own_end);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, its_end.get(), kSpawnerSocket);
    for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
      posix_spawn_file_actions_addopen(&actions, standard, "/dev/null", O_RDWR, 0);
    }
    posix_spawn_file_actions_addclosefrom_np(&actions, kSpawnerSocket + 1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
    std::string name(kGuardName);
    const std::array<char*, 2> words{name.data(), nullptr};
    const int error =
        posix_spawn(&id_, "/proc/self/exe", &actions, &attributes, words.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
      fail_to("start a process", error);
    }
  }
  ~Spawner() {
    shutdown(socket_.get(), SHUT_RDWR);
    waitpid(id_, nullptr, 0);
  }

  [[nodiscard]] int socket() const { return socket_.get(); }

 private:
  pid_t id_ = 0;
  Descriptor socket_;
};

}  // namespace

void spawn_guard(std::span<const Descriptor> descriptors) {
  static const Spawner kSpawner;
  if (!Parcel().send(kSpawner.socket(), descriptors)) {
    fail_to("start a process");
  }
}

void become_spawner_if_asked(int argc, char** argv) {
  if (argc != 1 || argv[0] != kGuardName) {
    return;
  }
  std::signal(SIGCHLD, SIG_IGN);  // the kernel then reaps the guards
  for (;;) {
    Parcel::Numbers numbers{};
    if (!Parcel().receive(kSpawnerSocket, numbers)) {
      _exit(0);
    }
    const pid_t guard = numbers[0] >= 0 ? fork() : -1;
    if (guard < 0) {
      report_failed_start(numbers[0]);
    } else if (guard == 0) {
      std::signal(SIGCHLD, SIG_DFL);
      dup2(numbers[0], kGuardSocket);
      const bool talks =
          dup2(numbers[1], STDIN_FILENO) >= 0 && dup2(numbers[2], STDOUT_FILENO) >= 0;
      closefrom(kGuardSocket + 1);
      be_guard(talks);
    }
    closefrom(kSpawnerSocket + 1);
  }
}

}  // namespace hllcheck::harness
