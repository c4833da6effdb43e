#include <fcntl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <sstream>

#include "fuzz/runtime/linked_server.hpp"
#include "fuzz/runtime/runtime.hpp"

extern "C" int hllcheck_server_main(int argc, char** argv);

namespace hllcheck::fuzz {
namespace {

// These signals tell the engine and the sanitizers of a crash, a hang or the end of their time.
constexpr std::array kEngineSignals{SIGABRT, SIGALRM, SIGBUS,  SIGFPE,
                                    SIGILL,  SIGINT,  SIGSEGV, SIGTERM};

std::atomic<bool> has_server_started = false;
int socket_folder = -1;

[[noreturn]] void give_up_on_server(const char* why) {
  std::fprintf(stderr, "hllcheck: the server does not start: %s\n", why);
  std::_Exit(1);
}

// The folder's own path may be too long for a socket's.
std::string socket_path() { return "/proc/self/fd/" + std::to_string(socket_folder) + "/s"; }

// Only flags that every version takes. With --dir, the whole process would change its folder.
void run_server() {
  std::vector<std::string> words{"server", "--unixsocket", socket_path(), "--save", ""};
  std::istringstream more(
      "--port 0 --appendonly no --loglevel warning --dbfilename hllcheck-never-written.rdb " +
      std::string(setting(channel::kServerFlags)));
  words.insert(words.end(), std::istream_iterator<std::string>(more), {});
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  hllcheck_server_main(static_cast<int>(words.size()), arguments.data());
  give_up_on_server("its main() returned");
}

}  // namespace

RespStream& start_linked_server() {
  const std::string_view temporary = setting("TMPDIR");
  std::string folder = std::string(temporary.empty() ? "/tmp" : temporary) + "/hllcheck-XXXXXX";
  socket_folder = mkdtemp(folder.data()) == nullptr ? -1 : open(folder.c_str(), O_PATH | O_CLOEXEC);
  if (socket_folder < 0) {
    give_up_on_server(std::strerror(errno));
  }
  has_server_started = true;
  static Fiber server(run_server);
  // libFuzzer notices a hang by this timer, and Redis stops it when it turns its own watchdog off.
  itimerval engine_timer{};
  getitimer(ITIMER_REAL, &engine_timer);
  server.resume();  // until it first waits for clients
  setitimer(ITIMER_REAL, &engine_timer, nullptr);
  const int client = connect_to(socket_path(), SOCK_STREAM);
  if (client < 0) {
    give_up_on_server("it does not listen on its Unix socket");
  }
  unlink(socket_path().c_str());
  close(socket_folder);
  rmdir(folder.c_str());
  static RespStream* const kConnection = connection_through(client, server).release();
  if (kConnection == nullptr) {
    give_up_on_server("it does not reply to PING");
  }
  return *kConnection;
}

}  // namespace hllcheck::fuzz

// Replaces the server's function, which would let it write its process title over all memory from
// its arguments to the environment.
extern "C" void spt_init(int /*argc*/, char** /*argv*/) {}

// A server takes the engine's signals over when it starts, and gives them their default action when
// an assertion fails. Either way the engine would end without saving its input.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int sigaction(int signal, const struct sigaction* action,
                         struct sigaction* before) noexcept {
  using namespace hllcheck::fuzz;
  static const auto kReal = from_c_library(sigaction, "sigaction");
  const bool is_kept = has_server_started && contains(kEngineSignals, signal);
  return kReal(signal, is_kept ? nullptr : action, before);
}
