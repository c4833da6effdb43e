// Sockets to servers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "harness/base/errors.hpp"
#include "harness/system/descriptor.hpp"
#include "harness/system/waiting.hpp"

namespace hllcheck::harness {

/// A unix socket if it has a path; else a port on 127.0.0.1.
struct Endpoint {
  std::string socket_path;
  std::uint16_t port = 0;
};

/// The longest path that a unix socket can have.
inline constexpr std::size_t kLongestSocketPath = 107;

/// Returns a non-blocking socket. If no server listens there, returns nothing and sets errno.
std::optional<Descriptor> connect_to(const Endpoint& endpoint);

/// The error for a connection attempt that failed with this errno. It says what to check.
CheckError connection_error(int error);

/// Throws CheckError with the cause.
Descriptor connect_to_host(const std::string& host, std::uint16_t port, Deadline deadline);

/// A loopback port that is free now, and that this process has not just handed out.
std::uint16_t free_port();

/// A free port whose cluster bus, 10,000 higher, is free too.
std::uint16_t free_cluster_port();

}  // namespace hllcheck::harness
