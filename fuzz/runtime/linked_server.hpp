// The parts of the server that runs in a fuzzer's own process.
#pragma once

#include <dlfcn.h>

#include <memory>

#include "fuzz/runtime/fiber.hpp"
#include "harness/base/resp_stream.hpp"
#include "harness/case/plan.hpp"

namespace hllcheck::fuzz {

/// Reaches a function of the C library that a sanitizer, or this program, has replaced.
template <typename Function>
Function* from_c_library(Function* /*replacement*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

/// Looks at what the server in this process propagates and signals, besides its replies.
/// Runs a plan again. Gives the first command that changes its key but would not reach a replica,
/// or that a WATCH of that key takes the wrong way. A campaign then tries that with a real replica
/// and other clients.
std::optional<hll::Command> command_with_wrong_effects(const Plan& plan);

// Carries a connection to a server on a fiber through memory. The server finds its socket ready,
// and reads and writes it as ever, but none of that reaches the kernel.

/// Runs a server until it first waits for clients.
void run_until_idle(Fiber& server);

/// Takes over a socket that is connected to that server. It stays a plain socket if the server has
/// threads for its clients. Null if the server does not answer PING. There can be only one.
std::unique_ptr<RespStream> connection_through(int socket, Fiber& server);

/// Starts the whole server that this program is linked with.
/// The only connection that it can have. Both last as long as the process, which ends if the server
/// does not start.
RespStream& start_linked_server();

}  // namespace hllcheck::fuzz
