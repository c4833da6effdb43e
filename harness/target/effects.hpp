// What a PF command must do besides replying and storing, given what it replied.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/judge/contrast.hpp"

namespace hllcheck {

/// What was seen around one command that got no error. A part is empty if nothing looked.
struct SeenEffects {
  /// PFADD replied 1, or PFMERGE OK.
  bool is_write = false;
  /// PFCOUNT of one key found its cached count stale. Empty if that cannot be told.
  std::optional<bool> caches_count = false;

  std::optional<bool> aborted_watch;
  /// Of its first key.
  std::optional<bool> had_expiry;
  bool has_expiry = false;
  /// Each is a channel, a space and a key.
  std::optional<std::vector<std::string>> events;
  std::string due_event;
};

std::optional<Contrast> first_wrong_effect(const SeenEffects& seen);

}  // namespace hllcheck
