#include "fuzz/runtime/server_thread.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

#include "fuzz/runtime/runtime.hpp"

extern "C" int hllcheck_server_main(int argc, char** argv);
// The C library's other name for sigaction().
extern "C" int __sigaction(int signal, const struct sigaction* action, struct sigaction* before);

namespace hllcheck {
namespace {

// By these, the engine and the sanitizers learn of a death, a hang or the end of their time.
constexpr std::array kEngineSignals{SIGABRT, SIGALRM, SIGBUS,  SIGFPE,
                                    SIGILL,  SIGINT,  SIGSEGV, SIGTERM};

std::atomic<bool> has_server_started = false;

[[noreturn]] void give_up_on_server(const char* why) {
  std::fprintf(stderr, "hllcheck: the server does not start: %s\n", why);
  std::_Exit(1);
}

// Only flags that every version takes. With --dir, the whole process would change its folder.
void run_server(const std::string& socket_path) {
  sigset_t engines;
  sigemptyset(&engines);
  for (const int signal : {SIGALRM, SIGINT, SIGTERM}) {
    sigaddset(&engines, signal);
  }
  pthread_sigmask(SIG_BLOCK, &engines, nullptr);
  std::vector<std::string> words{"server",
                                 "--port",
                                 "0",
                                 "--unixsocket",
                                 socket_path,
                                 "--save",
                                 "",
                                 "--appendonly",
                                 "no",
                                 "--loglevel",
                                 "warning",
                                 "--dbfilename",
                                 "hllcheck-never-written.rdb"};
  std::vector<char*> arguments(words.size() + 1);
  std::transform(words.begin(), words.end(), arguments.begin(),
                 [](std::string& word) { return word.data(); });
  hllcheck_server_main(static_cast<int>(words.size()), arguments.data());
  give_up_on_server("its main() returned");
}

int connect_when_ready(const std::string& socket_path) {
  constexpr int kTries = 30'000;
  sockaddr_un address{AF_UNIX, {}};
  socket_path.copy(address.sun_path, sizeof address.sun_path - 1);
  const int client = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  for (int tries = 0;
       connect(client, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0; ++tries) {
    if (tries == kTries) {
      give_up_on_server("it does not listen");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  constexpr std::string_view kPing = "PING\r\n";
  std::array<char, 256> reply{};
  if (send(client, kPing.data(), kPing.size(), MSG_NOSIGNAL) < 0 ||
      TEMP_FAILURE_RETRY(read(client, reply.data(), reply.size())) <= 0 || reply[0] != '+') {
    give_up_on_server("it does not answer PING");
  }
  return client;
}

}  // namespace

int start_linked_server() {
  const std::string_view temporary = setting("TMPDIR");
  std::string folder = std::string(temporary.empty() ? "/tmp" : temporary) + "/hllcheck-XXXXXX";
  const int opened =
      mkdtemp(folder.data()) == nullptr ? -1 : open(folder.c_str(), O_PATH | O_CLOEXEC);
  if (opened < 0) {
    give_up_on_server(std::strerror(errno));
  }
  // The folder's own path may be too long for a socket's.
  const std::string socket_path = "/proc/self/fd/" + std::to_string(opened) + "/s";

  has_server_started = true;
  std::thread(run_server, socket_path).detach();
  const int client = connect_when_ready(socket_path);
  unlink(socket_path.c_str());
  close(opened);
  rmdir(folder.c_str());
  return client;
}

}  // namespace hllcheck

// The server's own lets it write its title over all memory from its arguments to the environment.
extern "C" void spt_init(int /*argc*/, char** /*argv*/) {}

// A server takes the engine's signals over when it starts, and gives them their default action when
// an assertion fails. Either way the engine would die without saving its input.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int sigaction(int signal, const struct sigaction* action,
                         struct sigaction* before) noexcept {
  using namespace hllcheck;
  const bool is_kept =
      has_server_started && std::count(kEngineSignals.begin(), kEngineSignals.end(), signal) > 0;
  return __sigaction(signal, is_kept ? nullptr : action, before);
}
