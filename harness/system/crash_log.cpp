#include "harness/system/crash_log.hpp"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "harness/base/text.hpp"
#include "harness/system/process.hpp"

namespace hllcheck {
namespace {

constexpr std::size_t kLogLines = 12;
constexpr std::size_t kFramesTold = 4;
constexpr std::string_view kSanitizerMark = "Sanitizer: ";
// Rust names the place here, and gives the reason on the next line.
constexpr std::string_view kPanicMark = "panicked at";

bool holds_any(std::string_view text, std::initializer_list<std::string_view> signs) {
  return std::any_of(signs.begin(), signs.end(), [&](std::string_view sign) {
    return text.find(sign) != std::string_view::npos;
  });
}

// "==7==ERROR: AddressSanitizer: heap-buffer-overflow on address ..."
std::size_t sanitizer_error_at(std::string_view log) {
  for (const std::string_view line : lines_of(log)) {
    if (holds_any(line, {"ERROR: ", "WARNING: "}) && holds_any(line, {kSanitizerMark})) {
      return static_cast<std::size_t>(line.data() - log.data()) + line.find(kSanitizerMark);
    }
  }
  return std::string_view::npos;
}

// "#1 0x55d in add /src/hll.c:12:3" gives "add /src/hll.c:12:3". Addresses differ in each run.
std::vector<std::string> top_frames(std::string_view report) {
  std::vector<std::string> frames;
  for (const std::string_view untrimmed : lines_of(report)) {
    const std::string_view line = trimmed(untrimmed);
    const std::size_t address = line.find(" 0x");
    if (line.starts_with("#" + std::to_string(frames.size()) + " ") &&
        address != std::string_view::npos) {
      std::string_view place =
          trimmed(line.substr(std::min(line.find(' ', address + 1), line.size())));
      place.remove_prefix(place.starts_with("in ") ? 3 : 0);
      frames.push_back(printable(abridged(place.substr(0, place.find(" (BuildId")), 200)));
    } else if (!frames.empty()) {
      break;
    }
  }
  return frames;
}

}  // namespace

std::string log_excerpt(std::string_view log) {
  // A crash report starts with the cause, and ends in pages of registers and statistics.
  for (const std::size_t at : {sanitizer_error_at(log), log.rfind("BUG REPORT START"),
                               log.rfind("got signal: "), log.find(kPanicMark)}) {
    if (at != std::string_view::npos) {
      const std::size_t line_start = log.rfind('\n', at) + 1;
      std::size_t end = at;
      for (std::size_t lines = 0; lines < 2 * kLogLines && end < log.size(); ++lines) {
        end = std::min(log.find('\n', end + 1), log.size());
      }
      return last_lines(log.substr(line_start, end - line_start), 2 * kLogLines) + "\n...\n" +
             last_lines(log.substr(end), 8);
    }
  }
  return last_lines(log, kLogLines);
}

std::vector<std::string> telling_lines(std::string_view excerpt) {
  std::vector<std::string> telling;
  const std::vector<std::string_view> lines = lines_of(excerpt);
  bool follows_a_panic = false;
  for (const std::string_view line : lines) {
    const bool is_reason = std::exchange(follows_a_panic, holds_any(line, {kPanicMark}));
    if (telling.size() < 4 &&
        (is_reason || holds_any(line, {"crashed by", "got signal", "==> ", "Guru Meditation",
                                       "Sanitizer", "runtime error", kPanicMark}))) {
      const std::size_t prefix = line.find(" # ");  // Redis's process id and time
      telling.emplace_back(line.substr(prefix == std::string_view::npos ? 0 : prefix + 3));
    }
  }
  const std::vector<std::string> frames = top_frames(excerpt);
  for (std::size_t i = 0; i < std::min(frames.size(), kFramesTold); ++i) {
    telling.push_back("#" + std::to_string(i) + " " + frames[i]);
  }
  if (telling.empty() && !lines.empty()) {
    telling.emplace_back(lines.back());
  }
  return telling;
}

std::string sanitizer_summary(std::string_view log) {
  const std::size_t at = sanitizer_error_at(log);
  if (at == std::string_view::npos) {
    return "";
  }
  const std::string_view report = log.substr(at + kSanitizerMark.size());
  std::string_view kind = report.substr(0, report.find_first_of(":(\r\n"));
  kind = trimmed(kind.substr(0, std::min(kind.find(" on "), kind.find(" 0x"))));
  const std::vector<std::string> frames = top_frames(report);
  const auto own = std::find_if(frames.begin(), frames.end(), [](const std::string& frame) {
    return !holds_any(
        frame, {"__asan", "__interceptor", "__sanitizer", "libsanitizer", "libasan", "libc.so"});
  });
  return printable(abridged(kind, 60)) + (own == frames.end() ? "" : " in " + *own);
}

std::string complaint_in(std::string_view log) {
  for (const char* sign :
       {"Can't handle", "Wrong signature", "Wrong RDB checksum", "Short read", "Unexpected EOF",
        "Unexpected end", "module", "Bad file format", "Unknown", "FATAL", "rror"}) {
    for (const std::string_view line : lines_of(log)) {
      if (const std::size_t prefix = line.find(" # ");
          prefix != std::string_view::npos && line.find(sign) != std::string_view::npos) {
        return printable(abridged(line.substr(prefix + 3), 200));
      }
    }
  }
  return last_lines(log, 1);
}

bool tells_of_a_full_disk(std::string_view log) {
  return holds_any(log, {"No space left on device", "Disk quota exceeded", "File too large",
                         "terminated by signal 25"});
}

}  // namespace hllcheck
