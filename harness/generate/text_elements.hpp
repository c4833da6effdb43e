// Elements for a library that takes only text.
#pragma once

#include "harness/case/case.hpp"

namespace hllcheck::harness {

/// UTF-8 without control characters, line feeds apart.
bool is_text(std::string_view element);

/// Sixteen visible ASCII characters with this hash, and so with its register and rank.
std::string text_with_hash(std::uint64_t wanted);

/// The case with text in place of each eight-byte element that was made to reach a register. The
/// oracle predicts the same for both. Other elements stay as they are.
Case with_text_elements(Case whole);

}  // namespace hllcheck::harness
