#include <charconv>

#include "harness/base/text.hpp"
#include "harness/system/crash_log.hpp"

namespace hllcheck::harness {
namespace {

constexpr std::size_t kLongestFrame = 2000;

// Takes "void ns::add<int>(char*) const" from the front of a frame, and gives "ns::add".
std::string take_function(std::string_view& rest) {
  std::string outside;
  std::size_t first_space = std::string::npos;
  std::size_t first_word = 0;
  int depth = 0;
  for (std::size_t at = 0; at < rest.size(); ++at) {
    const char c = rest[at];
    const bool closes = c == ')' || c == '>' || c == ']';
    if (c == '(' || c == '<' || c == '[') {
      if (depth++ == 0 && at > 0 && rest[at - 1] == ' ' && first_space != std::string::npos &&
          !rest.substr(at).starts_with("(anonymous")) {
        break;
      }
    } else if (closes && depth > 0) {
      if (--depth == 0 && c == ')' && !rest.substr(at + 1).starts_with("::")) {
        rest = trimmed(rest.substr(at + 1));
        take_prefix(rest, "const ");
        return outside.substr(outside.rfind(' ') + 1);
      }
    } else if (depth == 0 && c == '/') {
      break;
    } else if (depth == 0) {
      if (c == ' ' && first_space == std::string::npos) {
        first_space = at;
        first_word = outside.size();
      }
      outside += c;
    }
  }
  rest = first_space == std::string::npos ? "" : rest.substr(first_space + 1);
  return first_space == std::string::npos ? outside : outside.substr(0, first_word);
}

// GCC numbers the parts of a function, and Rust ends each name in a hash.
std::string stable_name(std::string name) {
  constexpr std::size_t kRustHash = std::string_view("::h0123456789abcdef").size();
  name.resize(std::min(name.find('.'), name.size()));
  if (const std::size_t at = name.rfind("::h");
      at != std::string::npos && at + kRustHash == name.size()) {
    name.resize(at);
  }
  return name.substr(std::min(name.find_first_not_of(':'), name.size()));
}

Frame read_frame(std::string_view line) {
  std::string_view rest = trimmed(line);
  rest = trimmed(rest.substr(std::min(rest.find(' ', rest.find(" 0x") + 1), rest.size())));
  rest = rest.substr(0, std::min(rest.find(" (BuildId"), kLongestFrame));
  const bool has_name = take_prefix(rest, "in ");
  const std::string text = printable(abridged(rest, 200));
  const std::string function = has_name ? stable_name(take_function(rest)) : "";
  Frame frame = frame_at(rest);
  frame.function = printable(abridged(function, 100));
  frame.text = text;
  return frame;
}

// Whether it is in a sanitizer, an allocator, a standard library or the code that aborts.
bool is_runtime(const Frame& frame) {
  return is_among(frame.function,
                  {"", "bugReportEnd", "abort", "raise", "gsignal", "pthread_kill"}) ||
         is_among(frame.function, {"new", "delete", "malloc", "calloc", "realloc", "free"}) ||
         is_among(frame.function,
                  {"valkey_malloc", "valkey_calloc", "valkey_realloc", "valkey_free"}) ||
         is_among(frame.function, {"memcpy", "memmove", "memset", "memcmp", "memchr", "bcmp",
                                   "strlen", "strcmp", "write", "writev", "send"}) ||
         starts_with_any(frame.function, {"__", "_serverAssert", "_serverPanic",
                                          "std::", "core::", "alloc::", "rust_",
                                          "fuzzer::", "operator", "je_", "zmalloc", "zcalloc",
                                          "zrealloc", "zfree", "ztry", "MemcmpInterceptor"}) ||
         contains_any(frame.file, {"/include/c++/", "/lib/clang/", "/rustc/", "/libsanitizer/",
                                   "/compiler-rt/"});
}

}  // namespace

std::optional<std::size_t> frame_number(std::string_view line) {
  line = trimmed(line);
  const bool has_mark = take_prefix(line, "#");
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(line.begin(), line.end(), number);
  const bool fits =
      has_mark && error == std::errc{} && std::string_view(end, line.end()).starts_with(" 0x");
  return fits ? std::optional(number) : std::nullopt;
}

Frame frame_at(std::string_view place) {
  Frame frame;
  place = trimmed(place).substr(0, kLongestFrame);
  for (int numbers = 0; numbers < 2; ++numbers) {
    const std::size_t colon = place.rfind(':');
    const char* const end = place.data() + place.size();
    std::uint32_t number = 0;
    if (colon == std::string_view::npos ||
        std::from_chars(place.data() + colon + 1, end, number).ptr != end) {
      break;
    }
    frame.line = number;
    place = place.substr(0, colon);
  }
  frame.file = frame.line == 0 ? "" : printable(place);
  return frame;
}

std::vector<Frame> first_stack(std::string_view report) {
  std::vector<Frame> stack;
  for (const std::string_view line : lines_of(report)) {
    if (frame_number(line) == stack.size()) {
      stack.push_back(read_frame(line));
    } else if (!stack.empty()) {
      break;
    }
  }
  return stack;
}

std::vector<Frame> own_frames(const std::vector<Frame>& stack) {
  std::vector<Frame> own;
  for (const Frame& frame : stack) {
    if (frame.function.starts_with("hllcheck::") || contains(frame.file, "/harness/library/")) {
      break;
    }
    if (!is_runtime(frame)) {
      own.push_back(frame);
    }
  }
  return own;
}

}  // namespace hllcheck::harness
