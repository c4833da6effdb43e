// The stacks that sanitizers print.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hllcheck::harness {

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

}  // namespace hllcheck::harness
