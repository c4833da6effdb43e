// Carries a connection to a server on a fiber through memory. The server finds its socket ready,
// and reads and writes it as ever, but none of that reaches the kernel.
#pragma once

#include <memory>

#include "fuzz/runtime/fiber.hpp"
#include "harness/base/resp_stream.hpp"

namespace hllcheck {

/// Runs a server until it first waits for clients.
void run_until_idle(Fiber& server);

/// Takes over a socket that is connected to that server. It stays a plain socket if the server has
/// threads for its clients. Null if the server does not answer PING. There can be only one.
std::unique_ptr<RespStream> connection_through(int socket, Fiber& server);

}  // namespace hllcheck
