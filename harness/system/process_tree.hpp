// Which processes and sockets belong to a process and its descendants, according to the kernel.
#pragma once

#include <sys/socket.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hllcheck::harness {

/// 0 if that process is gone.
pid_t parent_of(pid_t process);

/// `process` may also be the id of a thread. A process is not its own descendant.
bool descends_from(pid_t process, pid_t ancestor);

std::vector<pid_t> descendants_of(pid_t ancestor);

enum class PortHolder { nobody, descendant, outsider };

/// Who listens on a TCP port, at any address. It is a descendant only if descendants of `ancestor`
/// hold every socket that listens there. Throws CheckError if the kernel does not answer.
PortHolder holder_of_port(std::uint16_t port, pid_t ancestor);

/// Describes a server that a descendant of `ancestor` is connected to, and that the calling process
/// did not start. A descendant that cannot be inspected counts as one. Throws CheckError.
std::optional<std::string> outside_connection_of(pid_t ancestor);

/// An IPv4 or IPv6 address with its port.
struct TcpAddress {
  /// `host` points to an in_addr or an in6_addr. The port is in the network's byte order.
  TcpAddress(int family, const void* host, std::uint16_t network_port);

  std::string text;
  std::uint16_t port;
  /// Connecting to it reaches this machine over loopback.
  bool is_loopback;
};

}  // namespace hllcheck::harness
