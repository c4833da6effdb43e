// The arguments of a logged command, read strictly.
#pragma once

#include <algorithm>
#include <charconv>
#include <map>
#include <span>

#include "hll/reply.hpp"

namespace hllcheck::conformance {

using LoggedWords = std::span<const std::string>;

/// A form of a command that is not known, or that cannot have succeeded on the keys as they are
/// held.
struct Unfollowable : std::exception {};

inline std::int64_t number_in(std::string_view word) {
  const char* end = word.data() + word.size();
  std::int64_t number = 0;
  if (std::from_chars(word.data(), end, number) != std::from_chars_result{end, {}}) {
    throw Unfollowable();
  }
  return number;
}

/// Each with the last of its operands, or with itself if it has none.
using LoggedOptions = std::map<std::string_view, std::string_view>;

/// `known` gives each option with the number of its operands, which are never taken for options.
inline LoggedOptions options_in(
    LoggedWords words, std::initializer_list<std::pair<std::string_view, std::size_t>> known) {
  LoggedOptions options;
  while (!words.empty()) {
    const auto* option = std::ranges::find_if(
        known, [&](const auto& one) { return hll::same_word(words[0], one.first); });
    if (option == known.end() || option->second >= words.size()) {
      throw Unfollowable();
    }
    options[option->first] = words[option->second];
    words = words.subspan(1 + option->second);
  }
  return options;
}

}  // namespace hllcheck::conformance
