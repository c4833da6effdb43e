// Sockets to servers on this machine.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "harness/system/descriptor.hpp"

namespace hllcheck {

/// A unix socket if it has a path; else a port on 127.0.0.1.
struct Endpoint {
  std::string socket_path;
  std::uint16_t port = 0;
};

/// The longest path that a unix socket can have.
inline constexpr std::size_t kLongestSocketPath = 107;

/// A socket that does not block, or nothing if no one listens there.
std::optional<Descriptor> connect_to(const Endpoint& endpoint);

/// A loopback port that is free now, and that this process has not just handed out.
std::uint16_t free_port();

}  // namespace hllcheck
