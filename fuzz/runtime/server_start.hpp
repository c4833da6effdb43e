// Starts the whole server that this program is linked with.
#pragma once

#include "harness/base/resp_stream.hpp"

namespace hllcheck {

/// The only connection that it can have. Both last as long as the process, which ends if the server
/// does not start.
RespStream& start_linked_server();

}  // namespace hllcheck
