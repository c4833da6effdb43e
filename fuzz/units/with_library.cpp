// What runs cases on a library in the fuzzer's process.
// Compiled when a campaign starts, as one unit, which is several times quicker.
#include "fuzz/runtime/effects.cpp"
#include "fuzz/runtime/in_process.cpp"
#include "fuzz/runtime/linked_library.cpp"
#include "harness/case/sketch_keys.cpp"
#include "harness/library/linked_sketches.cpp"
