// Reads what compilers, linkers and make print.
#pragma once

#include <string>
#include <string_view>

namespace hllcheck::harness {

/// All of a linker's errors, or else the first error with the few lines that explain it, or else
/// the end of the log. It is safe to show.
std::string first_error_in(std::string_view log);

}  // namespace hllcheck::harness
