// The server that runs in a fuzzer's own process.
#pragma once

#include <memory>

#include "fuzz/runtime/fiber.hpp"
#include "harness/base/resp_stream.hpp"

namespace hllcheck::fuzz {

/// Takes over a socket that is connected to an idle server. It stays a plain socket if the server
/// has threads for its clients. Null if the server does not answer PING. There can be only one.
std::unique_ptr<RespStream> connection_through(int socket, Fiber& server);

/// Starts the server that this program is linked with, and returns its only connection. Both last
/// as long as the process, which ends if the server does not start.
RespStream& start_linked_server();

}  // namespace hllcheck::fuzz
