#include "harness/system/crash_log.hpp"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "harness/base/text.hpp"
#include "harness/system/process.hpp"

namespace hllcheck::harness {
namespace {

constexpr std::size_t kLogLines = 12;
constexpr std::size_t kFramesShown = 4;
constexpr std::string_view kSanitizerMark = "Sanitizer: ";
constexpr std::string_view kUndefinedMark = ": runtime error: ";
constexpr std::string_view kOriginMark = "Uninitialized value was created";
// In a warning of Redis, this follows the process id and the time.
constexpr std::string_view kWarningMark = " # ";
// Rust names the place here, and gives the reason on the next line.
constexpr std::string_view kPanicMark = "panicked at";

std::size_t offset_in(std::string_view log, std::string_view line) {
  return static_cast<std::size_t>(line.data() - log.data());
}

// The log from a line such as "==7==ERROR: AddressSanitizer: ..." on. Empty if it has none.
std::string_view fatal_report_in(std::string_view log) {
  for (const std::string_view line : lines_of(log)) {
    if (contains_any(line, {"ERROR: ", "WARNING: "}) && contains(line, kSanitizerMark)) {
      return log.substr(offset_in(log, line));
    }
  }
  return {};
}

// The log from a line such as "hll.c:12:3: runtime error: ..." on. Empty if it has none. UBSan does
// not stop the program there.
std::string_view undefined_behaviour_report_in(std::string_view log) {
  const std::size_t at = log.find(kUndefinedMark);
  return at == std::string_view::npos ? std::string_view() : log.substr(log.rfind('\n', at) + 1);
}

std::string_view between(std::string_view text, std::string_view start, std::string_view end) {
  text = text_after(text, start);
  return text.substr(0, text.rfind(end));
}

std::string without_numbers(std::string_view message) {
  std::string text;
  for (const char c : message) {
    if (c < '0' || c > '9') {
      text += c;
    } else if (!text.ends_with('N')) {
      text += 'N';
    }
  }
  return text;
}

struct Assertion {
  std::string words;
  Frame place;
  /// Its lines in the log.
  std::string_view lines;
};

// Recognises the assertions of Redis, of the C library and of Rust.
std::optional<Assertion> assertion_in(std::string_view log) {
  const std::vector<std::string_view> lines = lines_of(log);
  for (auto one = lines.begin(); one != lines.end(); ++one) {
    const std::string_view line = *one;
    if (contains(line, "==> ") && line.ends_with("' is not true") && contains(line, " '")) {
      const std::string_view rest = between(line, "==> ", "' is not true");
      const std::size_t quote_at = std::min(rest.find(" '"), rest.size());
      return Assertion{"assertion" + std::string(rest.substr(quote_at)) + "'",
                       frame_at(rest.substr(0, quote_at)), line};
    }
    if (contains(line, "Guru Meditation: ")) {
      return Assertion{"panic '" + without_numbers(between(line, "Guru Meditation: ", " #")) + "'",
                       frame_at(line.substr(line.rfind('#') + 1)), line};
    }
    if (contains(line, ": Assertion `") && line.ends_with("' failed.")) {
      return Assertion{"assertion '" + std::string(between(line, "Assertion `", "' failed")) + "'",
                       frame_at(text_before(text_after(line, ": "), ": ")), line};
    }
    if (contains(line, kPanicMark) && one + 1 != lines.end()) {
      const std::size_t start = offset_in(log, line);
      return Assertion{"panic '" + without_numbers(one[1]) + "'",
                       frame_at(between(line, kPanicMark, ":")),
                       log.substr(start, offset_in(log, one[1]) + one[1].size() - start)};
    }
  }
  return std::nullopt;
}

std::string error_of(std::string_view report) {
  std::string_view kind = text_after(report, kSanitizerMark);
  kind = kind.substr(0, kind.find_first_of(":(\r\n"));
  return printable(abridged(trimmed(text_before(text_before(kind, " on "), " 0x")), 60));
}

// The top of each stack, without the pages of shadow bytes.
std::string shortened_report(std::string_view report) {
  constexpr std::size_t kMostLines = 64;
  std::string shortened;
  std::size_t kept = 0;
  std::size_t stacks = 0;
  for (const std::string_view line : lines_of(report)) {
    const std::optional<std::size_t> number = frame_number(line);
    stacks += number == 0U ? 1U : 0U;
    const bool is_summary = line.starts_with("SUMMARY: ");
    // Rust takes a dozen frames to abort.
    if (is_summary || (number.value_or(0) < (stacks == 1 ? 24 : 10) && ++kept <= kMostLines)) {
      shortened.append(line).append("\n");
    }
    if (is_summary) {
      break;
    }
  }
  return last_lines(shortened, kMostLines + 1);
}

}  // namespace

std::string log_excerpt(std::string_view log) {
  const std::optional<Assertion> assertion = assertion_in(log);
  if (const std::string_view report = fatal_report_in(log); !report.empty()) {
    return (assertion ? last_lines(assertion->lines, 2) + "\n" : "") + shortened_report(report);
  }
  // A crash report starts with the cause, and ends in pages of registers and statistics.
  for (const std::size_t at :
       {log.rfind("BUG REPORT START"), log.rfind("got signal: "),
        assertion ? offset_in(log, assertion->lines) : std::string_view::npos}) {
    if (at != std::string_view::npos) {
      const std::size_t line_start = log.rfind('\n', at) + 1;
      std::size_t end = at;
      for (std::size_t lines = 0; lines < 2 * kLogLines && end < log.size(); ++lines) {
        end = std::min(log.find('\n', end + 1), log.size());
      }
      const std::string start =
          last_lines(log.substr(line_start, end - line_start), 2 * kLogLines + 1);
      // Redis may print the arguments of the command first, and so push the assertion out.
      const bool is_cut_off = assertion && !assertion_in(start);
      return start + "\n...\n" + (is_cut_off ? last_lines(assertion->lines, 2) + "\n" : "") +
             last_lines(log.substr(end), 8);
    }
  }
  const std::string_view report = undefined_behaviour_report_in(log);
  return report.empty() ? last_lines(log, kLogLines) : shortened_report(report);
}

Crash crash_in(std::string_view log) {
  const std::string_view fatal = fatal_report_in(log);
  Crash crash{Crash::Type::unexplained, error_of(fatal), own_frames(first_stack(fatal))};
  if (const std::optional<Assertion> assertion = assertion_in(log)) {
    crash.type = Crash::Type::assertion;
    crash.error = printable(abridged(assertion->words, 200));
    crash.place = assertion->place;
  } else if (!fatal.empty()) {
    const bool is_signal = is_among(crash.error, {"ABRT", "ILL", "FPE", "TRAP"});
    crash.type = is_signal ? Crash::Type::trap : Crash::Type::memory_error;
    if (const std::size_t at = fatal.find(kOriginMark); at != std::string_view::npos) {
      crash.origin = own_frames(first_stack(fatal.substr(at)));
      crash.origin_words = printable(abridged(lines_of(fatal.substr(at)).front(), 200));
    }
  } else if (const std::string_view report = undefined_behaviour_report_in(log); !report.empty()) {
    const std::string check = error_of(report);
    crash = {Crash::Type::undefined_behaviour,
             check.empty() ? "undefined-behavior" : check.substr(0, check.find(' ')),
             own_frames(first_stack(report)), frame_at(text_before(report, kUndefinedMark))};
  }
  return crash;
}

std::vector<std::string> telling_lines(std::string_view excerpt) {
  std::vector<std::string> chosen;
  const std::vector<std::string_view> lines = lines_of(excerpt);
  const Crash crash = crash_in(excerpt);
  bool follows_a_panic = false;
  for (const std::string_view line : lines) {
    const bool is_reason = std::exchange(follows_a_panic, contains(line, kPanicMark));
    const bool names_the_error = crash.type != Crash::Type::assertion &&
                                 !line.starts_with("SUMMARY") &&
                                 contains_any(line, {kSanitizerMark, kUndefinedMark});
    if (chosen.size() < 4 && (is_reason || names_the_error ||
                              contains_any(line, {"crashed by", "got signal", "==> ", "Assertion `",
                                                  "Guru Meditation", kPanicMark}))) {
      chosen.emplace_back(contains(line, kWarningMark) ? text_after(line, kWarningMark) : line);
    }
  }
  const auto add_frames = [&](const std::vector<Frame>& frames) {
    for (std::size_t i = 0; i < std::min(frames.size(), kFramesShown); ++i) {
      chosen.push_back((i == 0 ? "in " : "from ") + frames[i].text);
    }
  };
  add_frames(crash.frames);
  if (!crash.origin_words.empty()) {
    chosen.push_back(crash.origin_words);
    add_frames(crash.origin);
  }
  if (chosen.empty() && !lines.empty()) {
    chosen.emplace_back(lines.back());
  }
  return chosen;
}

std::string sanitizer_summary(std::string_view log) {
  const Crash crash = crash_in(log);
  return fatal_report_in(log).empty()
             ? ""
             : crash.error + (crash.frames.empty() ? "" : " in " + crash.frames[0].text);
}

std::string complaint_in(std::string_view log) {
  for (const char* sign :
       {"Can't handle", "Wrong signature", "Wrong RDB checksum", "Short read", "Unexpected EOF",
        "Unexpected end", "module", "Bad file format", "Unknown", "FATAL", "rror"}) {
    for (const std::string_view line : lines_of(log)) {
      if (contains(line, kWarningMark) && contains(line, sign)) {
        return printable(abridged(text_after(line, kWarningMark), 200));
      }
    }
  }
  return last_lines(log, 1);
}

bool tells_of_a_full_disk(std::string_view log) {
  // A write that only partly fits sets no errno, so Redis logs it as a short write.
  return contains_any(log, {"No space left on device", "Disk quota exceeded", "File too large",
                            "terminated by signal 25", "Short write while writing"});
}

bool tells_of_a_failed_fork(std::string_view log) {
  return std::ranges::any_of(lines_of(log), [](std::string_view line) {
    const std::string text = lower_case(line);
    return contains_any(text, {"resource temporarily unavailable", "errno=11", "errno 11"})
               ? contains_any(text, {"fork", "thread", "spawn", "what():"})
               : contains_any(text,
                              {"cannot fork", "can't start new thread", "thread creation failed",
                               "can't initialize background jobs", "can't initialize io thread"});
  });
}

bool is_about_code(std::string_view line) {
  return frame_number(line) ||
         contains_any(line,
                      {kSanitizerMark, kUndefinedMark, kOriginMark, "' is not true", "Assertion `",
                       "Guru Meditation: ", "BUG REPORT START", "crashed by signal"});
}

}  // namespace hllcheck::harness
