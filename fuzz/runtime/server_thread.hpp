// Starts the whole server that this program is linked with, on a thread of its own.
#pragma once

namespace hllcheck {

/// A socket that is connected to it. Nothing else can connect. It ends the process if it cannot.
int start_linked_server();

}  // namespace hllcheck
