// What identifies a crash. It has no line, path or address, so it survives edits and rebuilds.
#pragma once

#include <mutex>

#include "harness/judge/transcript.hpp"

namespace hllcheck::harness {

struct CrashState {
  /// The kind of error, the assertion, or else the signal. Empty if there was no crash.
  std::string error;
  /// The names of the top frames.
  std::vector<std::string> functions;
  bool is_assertion = false;
  /// Whether a sanitizer reported a memory error.
  bool is_memory_error = false;

  /// Whether it has a stack or an assertion. Otherwise many crashes share this state, and only
  /// their ids tell them apart.
  [[nodiscard]] bool is_distinctive() const { return is_assertion || !functions.empty(); }
  /// Whether the two are known to be different crashes.
  [[nodiscard]] bool differs_from(const CrashState& other) const {
    return is_distinctive() && other.is_distinctive() && *this != other;
  }
  /// Empty unless it is distinctive.
  [[nodiscard]] std::string key() const { return is_distinctive() ? text() : ""; }
  /// "heap-use-after-free in add < pfadd < call"
  [[nodiscard]] std::string text() const;
  /// The error, then the functions.
  [[nodiscard]] std::vector<std::string> parts() const;
  auto operator<=>(const CrashState&) const = default;
};

CrashState crash_state_in(const std::string& log, const std::string& signal);
CrashState crash_state_of(const std::optional<Failure>& failure);
/// The error and the functions of a text().
CrashState crash_state_named(std::string_view text);

/// The functions that an executable has. It is read when it is first asked, by any thread.
class ProgramNames {
 public:
  explicit ProgramNames(std::string program) : program_(std::move(program)) {}

  [[nodiscard]] bool has(const std::string& function) const;

 private:
  std::string program_;
  mutable std::once_flag was_read_;
  mutable std::string content_;
};

/// Whether two states differ, but only in functions that `program` has in place of those of
/// `before`.
bool is_renamed(const CrashState& before, const CrashState& now, const ProgramNames& program);

}  // namespace hllcheck::harness
