// Carries a connection to a server on a fiber through memory. The server finds its socket ready,
// and reads and writes it as usual, but none of that reaches the kernel.
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <span>

#include "fuzz/runtime/linked_server.hpp"
#include "harness/base/resp_socket.hpp"

namespace hllcheck::fuzz {
namespace {

// It goes through the socket, and so shows which of the server's descriptors is the other end.
constexpr std::string_view kGreeting = "PING\r\n";

struct Wires {
  enum class State : std::uint8_t { starting, greeting, open, closed, left_to_threads };

  State state = State::starting;
  int servers_end = -1;
  std::string_view requests;
  std::string replies;
};

// It is never destroyed: files are read and written until the process is gone.
Wires& wires() {
  static Wires& only = *new Wires;
  return only;
}

bool is_servers_end(int descriptor) {
  return Fiber::is_current() && descriptor == wires().servers_end;
}

[[noreturn]] void yield_forever(Wires::State state) {
  wires().state = state;
  for (;;) {
    Fiber::yield();
  }
}

class MemoryConnection : public RespStream {
 public:
  MemoryConnection(std::unique_ptr<RespSocket> socket, Fiber& server)
      : socket_(std::move(socket)), server_(server) {}

  bool send(std::string_view wire) override {
    wires().requests = wire;
    server_.resume();
    return std::exchange(wires().requests, {}).empty();
  }

 private:
  std::string_view read_more() override {
    if (wires().replies.empty()) {
      server_.resume();
    }
    taken_.clear();
    taken_.swap(wires().replies);
    return taken_;
  }

  std::unique_ptr<RespSocket> socket_;
  Fiber& server_;
  std::string taken_;
};

}  // namespace

std::unique_ptr<RespStream> connection_through(int socket, Fiber& server) {
  auto plain = std::make_unique<RespSocket>(socket);
  if (!plain->send(kGreeting)) {
    return nullptr;
  }
  std::unique_ptr<RespStream> connection;
  if (wires().state == Wires::State::left_to_threads) {
    connection = std::move(plain);
  } else {
    connection = std::make_unique<MemoryConnection>(std::move(plain), server);
  }
  return connection->receive() == hll::Reply::status("PONG") ? std::move(connection) : nullptr;
}

}  // namespace hllcheck::fuzz

// These stand in for the C library's, in the whole program.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
using namespace hllcheck::fuzz;

extern "C" int epoll_wait(int poller, epoll_event* events, int capacity, int milliseconds) {
  static const auto kReal = from_c_library(epoll_wait, "epoll_wait");
  if (Fiber::is_current()) {
    Wires& all = wires();
    if (all.state == Wires::State::starting) {
      all.state = Wires::State::greeting;
      Fiber::yield();
    } else if (all.requests.empty() && !all.replies.empty()) {
      Fiber::yield();
    }
    if (!all.requests.empty()) {
      *events = {EPOLLIN, {.fd = all.servers_end}};
      return 1;
    }
  }
  return kReal(poller, events, capacity, milliseconds);
}

extern "C" ssize_t read(int descriptor, void* bytes, std::size_t capacity) {
  static const auto kReal = from_c_library(read, "read");
  if (is_servers_end(descriptor)) {
    const std::size_t got = wires().requests.copy(static_cast<char*>(bytes), capacity);
    wires().requests.remove_prefix(got);
    errno = EAGAIN;
    return got == 0 ? -1 : static_cast<ssize_t>(got);
  }
  const ssize_t got = kReal(descriptor, bytes, capacity);
  if (Fiber::is_current() && wires().state == Wires::State::greeting && got > 0 &&
      std::string_view(static_cast<char*>(bytes), static_cast<std::size_t>(got)) == kGreeting) {
    wires().state = Wires::State::open;
    wires().servers_end = descriptor;
  }
  return got;
}

extern "C" ssize_t write(int descriptor, const void* bytes, std::size_t size) {
  static const auto kReal = from_c_library(write, "write");
  if (!is_servers_end(descriptor)) {
    return kReal(descriptor, bytes, size);
  }
  wires().replies.append(static_cast<const char*>(bytes), size);
  return static_cast<ssize_t>(size);
}

extern "C" ssize_t writev(int descriptor, const iovec* parts, int count) {
  static const auto kReal = from_c_library(writev, "writev");
  if (!is_servers_end(descriptor)) {
    return kReal(descriptor, parts, count);
  }
  ssize_t written = 0;
  for (const iovec& part : std::span(parts, static_cast<std::size_t>(count))) {
    written += write(descriptor, part.iov_base, part.iov_len);
  }
  return written;
}

extern "C" int close(int descriptor) {
  static const auto kReal = from_c_library(close, "close");
  if (is_servers_end(descriptor)) {
    yield_forever(Wires::State::closed);
  }
  return kReal(descriptor);
}

// KeyDB's main() only waits for the threads that serve.
extern "C" int pthread_join(pthread_t thread, void** result) {
  static const auto kReal = from_c_library(pthread_join, "pthread_join");
  if (Fiber::is_current() && wires().state == Wires::State::starting) {
    yield_forever(Wires::State::left_to_threads);
  }
  return kReal(thread, result);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
