// What runs cases on a server in the fuzzer's process.
// Compiled when a campaign starts, as one unit, which is several times quicker.
#include "fuzz/runtime/effects.cpp"
#include "fuzz/runtime/fiber.cpp"
#include "fuzz/runtime/in_process.cpp"
#include "fuzz/runtime/linked_server.cpp"
#include "fuzz/runtime/memory_connection.cpp"
#include "fuzz/runtime/server_start.cpp"
