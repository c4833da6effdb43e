// All of a library's server but the library.
// Compiled when a library: target is opened, as one unit, which is several times quicker.
#include "harness/base/resp_stream.cpp"
#include "harness/base/text.cpp"
#include "harness/case/sketch_keys.cpp"
#include "harness/library/library_server.cpp"
#include "harness/library/linked_sketches.cpp"
#include "hll/error.cpp"
#include "hll/header.cpp"
