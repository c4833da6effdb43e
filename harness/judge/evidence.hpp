// How something wrong was seen, and how to see it again.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "harness/case/case_file.hpp"

namespace hllcheck::harness {

/// One of the user's keys.
struct KeyPlace {
  std::string name;
  std::uint32_t database = 0;

  auto operator<=>(const KeyPlace&) const = default;
};

struct Evidence {
  CaseFile shown_by;
  /// The step of the case at which it shows, from 0.
  std::size_t step = 0;
  /// What was said to which server, where no case can show it.
  std::string dialogue;
  std::optional<KeyPlace> key;
  /// Of a crash.
  std::string signal;
  std::string log;
  std::size_t occurrences = 1;
  /// It happened again on a fresh server.
  bool confirmed = true;
  /// If false, no fresh server could be started, and `confirmed` says nothing about the bug.
  bool was_tried_again = true;
  /// It is a library's case under the laws, so reports show it as calls on sketches.
  bool is_of_calls = false;

  [[nodiscard]] bool has_case() const { return !shown_by.content.steps.empty(); }
};

}  // namespace hllcheck::harness
