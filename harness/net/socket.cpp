#include "harness/net/socket.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>

#include "harness/system/sandbox.hpp"

namespace hllcheck::harness {
namespace {

Descriptor open_socket(int family) {
  Descriptor opened(socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "open a socket");
  if (const int on = 1; family != AF_UNIX) {
    setsockopt(opened.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }
  return opened;
}

sockaddr_in loopback(std::uint16_t port) {
  return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
}

bool binds(const Descriptor& socket, std::uint16_t port) {
  const sockaddr_in address = loopback(port);
  return bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

std::uint16_t local_port(const Descriptor& socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

template <typename Address>
bool connects(const Descriptor& socket, const Address& address) {
  const Deadline deadline = after(Duration(1000));
  while (connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    if (errno != EAGAIN || Clock::now() > deadline) {
      return errno == EINPROGRESS && wait_for(socket.get(), POLLOUT, deadline) == POLLOUT;
    }
    pause_for(Duration(1));  // a unix socket's backlog is full, which cannot be polled for
  }
  return true;
}

}  // namespace

std::optional<Descriptor> connect_to(const Endpoint& endpoint) {
  if (!endpoint.socket_path.empty()) {
    Descriptor socket = open_socket(AF_UNIX);
    sockaddr_un address{AF_UNIX, {}};
    endpoint.socket_path.copy(address.sun_path, kLongestSocketPath);
    return connects(socket, address) ? std::optional(std::move(socket)) : std::nullopt;
  }
  Descriptor socket = open_socket(AF_INET);
  // While no one listens, TCP can connect a socket to itself.
  const bool connected =
      connects(socket, loopback(endpoint.port)) && local_port(socket) != endpoint.port;
  return connected ? std::optional(std::move(socket)) : std::nullopt;
}

CheckError connection_error(int error) {
  const char* advice = "Check that the server is running and that the address is correct";
  if (error == ETIMEDOUT || error == EHOSTUNREACH || error == ENETUNREACH) {
    advice = "Check the host and the port, and that no firewall blocks the connection";
  } else if (error == EACCES) {
    advice = "Check that your user has permission to connect to this address";
  }
  return CheckError{std::generic_category().message(error) + ". " + advice};
}

Descriptor connect_to_host(const std::string& host, std::uint16_t port, Deadline deadline) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    throw CheckError(std::string("the host name cannot be resolved (") + gai_strerror(error) +
                     "). Check the spelling of the host name, and your DNS settings");
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  int error = 0;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    Descriptor socket = open_socket(address->ai_family);
    error = connect(socket.get(), address->ai_addr, address->ai_addrlen) == 0 ? 0 : errno;
    if (error == EINPROGRESS) {
      error = ETIMEDOUT;
      if (socklen_t size = sizeof error; wait_for(socket.get(), POLLOUT, deadline) != 0) {
        getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
      }
    }
    if (error == 0) {
      return socket;
    }
  }
  throw connection_error(error);
}

std::uint16_t free_cluster_port() {
  for (int tries = 0; tries < 1000; ++tries) {
    const std::uint16_t bus = free_port();
    const auto port = static_cast<std::uint16_t>(bus - kClusterBusOffset);
    if (bus > kClusterBusOffset + 1024 && binds(open_socket(AF_INET), port)) {
      return port;
    }
  }
  throw CheckError(
      "cannot find two free ports on 127.0.0.1 for a cluster node and its cluster bus");
}

std::uint16_t free_port() {
  static std::mutex mutex;
  static std::array<std::uint16_t, 256> recent{};
  static std::size_t next = 0;
  const std::lock_guard lock(mutex);
  for (;;) {
    const Descriptor socket = open_socket(AF_INET);
    if (!binds(socket, 0)) {
      throw CheckError("cannot find a free port on 127.0.0.1 for a test server: " +
                       system_reason());
    }
    const std::uint16_t port = local_port(socket);
    if (!contains(recent, port)) {
      return recent[next++ % recent.size()] = port;
    }
  }
}

}  // namespace hllcheck::harness
