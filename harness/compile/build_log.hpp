// Reads what compilers, linkers and make print.
#pragma once

#include <string>
#include <string_view>

namespace hllcheck {

/// The first error with the few lines that explain it; the end of the log if it names none. It is
/// safe to show.
std::string first_error_in(std::string_view log);

}  // namespace hllcheck
