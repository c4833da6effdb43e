// Fuzz targets make cases for servers. This is what remains of one for a library.
#pragma once

#include "harness/case/case.hpp"
#include "harness/case/sketch_commands.hpp"

namespace hllcheck::fuzz {

/// Without the steps that it cannot run, so there may be none left. If it cannot load a value, it
/// gets the elements that lead to the same registers. If it takes only text, it gets text.
Case library_form(Case whole, const SketchClaims& claims);

}  // namespace hllcheck::fuzz
