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
  /// Empty without a line.
  std::string file;
  std::uint32_t line = 0;
  /// All that the sanitizer says of it, but for the address.
  std::string text;
};

/// The number of a line such as "  #1 0x55d in add /src/hll.c:12:3".
std::optional<std::size_t> frame_number(std::string_view line);

/// A frame with only the place that a text such as "src/hll.c:12:3" names.
Frame frame_at(std::string_view place);

/// The first stack in a report, innermost frame first.
std::vector<Frame> first_stack(std::string_view report);

/// Without the sanitizer, the allocator, the means of aborting, and hllcheck's own code.
std::vector<Frame> own_frames(const std::vector<Frame>& stack);

}  // namespace hllcheck::harness
