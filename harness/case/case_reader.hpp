// Reads the text form of a case. docs/reference.md describes it.
#pragma once

#include <string_view>

#include "harness/case/case_file.hpp"

namespace hllcheck {

/// Throws InputError, whose message starts with `origin` and gives the line.
CaseFile read_case(std::string_view text, std::string_view origin);

}  // namespace hllcheck
