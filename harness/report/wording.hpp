// Lists within a sentence.
#pragma once

#include <span>
#include <string>

#include "harness/base/text.hpp"

namespace hllcheck {

/// "a, b and c"
inline std::string listed_with(std::span<const std::string> words, const char* last_joint) {
  return words.size() < 2 ? joined(words, "")
                          : joined(words.first(words.size() - 1), ", ") + last_joint + words.back();
}

}  // namespace hllcheck
