// What the log of a program says about its crash. All results are safe to show.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hllcheck::harness {

// The stacks that sanitizers print.

struct Frame {
  /// Without parameters, or anything else that differs between builds. Empty if it is not known.
  std::string function;
  /// Empty if no line number is known.
  std::string file;
  std::uint32_t line = 0;
  /// What the sanitizer printed for the frame, without the address.
  std::string text;
};

/// The number of a line such as "  #1 0x55d in add /src/hll.c:12:3".
std::optional<std::size_t> frame_number(std::string_view line);

/// A frame with only the place that a text such as "src/hll.c:12:3" names.
Frame frame_at(std::string_view place);

/// The first stack in a report, innermost frame first.
std::vector<Frame> first_stack(std::string_view report);

/// Leaves out the frames of the sanitizer, the allocator, the code that aborts, and hllcheck.
std::vector<Frame> own_frames(const std::vector<Frame>& stack);

struct Crash {
  enum class Type { unexplained, assertion, trap, undefined_behaviour, memory_error };

  Type type = Type::unexplained;
  /// Such as "heap-use-after-free" or "assertion 'n < 8'".
  std::string error;
  /// The frames in the code under test, innermost first.
  std::vector<Frame> frames;
  /// The line that an assertion or UBSan names itself.
  Frame place;
  /// Where uninitialised memory came from.
  std::string origin_words;
  std::vector<Frame> origin;
};

/// It accepts a complete log or an excerpt.
Crash crash_in(std::string_view log);

/// The part of a log that says most about how the program ended.
std::string log_excerpt(std::string_view log);
/// The few lines of an excerpt that give the cause, such as a sanitizer's error and top frames.
std::vector<std::string> telling_lines(std::string_view excerpt);
/// A sanitizer's kind of error and the first frame outside its own code; empty without a report.
std::string sanitizer_summary(std::string_view log);
/// The line of a server's log that says why it could not load data; else its last line.
std::string complaint_in(std::string_view log);
/// Whether the log reports a full disk.
bool tells_of_a_full_disk(std::string_view log);
/// Whether the log says that a process or a thread could not be started.
bool tells_of_a_failed_fork(std::string_view log);
/// Whether a line is part of a crash report, and names only code: a frame or an assertion.
bool is_about_code(std::string_view line);

}  // namespace hllcheck::harness
