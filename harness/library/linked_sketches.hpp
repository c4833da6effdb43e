// The library that this program is linked with.
#pragma once

#include <memory>

#include "harness/case/sketch_commands.hpp"
#include "harness/case/sketches.hpp"

namespace hllcheck::harness {

/// What hllcheck_hello returns; null if it is not defined.
const char* linked_library_hello();
/// The features that follow from the hello and from which functions of library.h are defined.
const SketchClaims& linked_library_claims();
/// What the library has allocated in its calls, and not freed. It needs AddressSanitizer.
std::uint64_t bytes_held_by_library();

/// Calls the library's functions. It frees the sketches that are left when it is destroyed.
/// Under MemorySanitizer, make it before any other work, and make only one.
std::unique_ptr<Sketches> linked_sketches();

}  // namespace hllcheck::harness
