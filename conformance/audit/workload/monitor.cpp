#include <fmt/format.h>

#include <charconv>
#include <set>

#include "conformance/audit/workload/traffic.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kLongestCaptureLine = std::size_t{256} << 20;
// A client that leaves within a transaction never closes it.
constexpr std::size_t kMostOpenTransactions = 100'000;

// The offset of a line's last byte: an LF, or a CR that no LF follows. It is npos if that is not
// yet known. MONITOR escapes both within a command.
std::size_t end_of_line(std::string_view text) {
  const auto* const mark =
      std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  const std::size_t next =
      text.find_first_not_of('\r', static_cast<std::size_t>(mark - text.begin()));
  return next == std::string_view::npos || text[next] == '\n' ? next : next - 1;
}

// Returns the next line without its last byte, and does not consume it. Nothing at the end of
// input.
std::optional<std::string_view> peek_capture_line(Input& input) {
  for (std::size_t wanted = 1;;) {
    const std::string_view ahead = peek_allowing_truncation(input, wanted);
    const std::size_t end = end_of_line(ahead);
    if (end != std::string_view::npos || ahead.size() < wanted) {
      return ahead.empty() ? std::nullopt : std::optional(ahead.substr(0, end));
    }
    if (ahead.size() > kLongestCaptureLine) {
      throw InputError(input.name() + " has a line that is longer than the limit of 256 MiB");
    }
    wanted = 2 * ahead.size();
  }
}

// What `ts` or a log collector may put before each line.
bool is_prefix(std::string_view text) {
  constexpr std::size_t kLongestPrefix = 100;
  return text.empty() || (text.size() <= kLongestPrefix && !contains(text, '"') &&
                          text.find_first_of("0123456789") != std::string_view::npos &&
                          contains(kBlanks, text.back()));
}

// Whether one of the words follows the prefix. It must end the line, unless it ends in a blank.
bool says_after_prefix(std::string_view line, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    const std::size_t at = line.find(word);
    return at != std::string_view::npos && is_prefix(line.substr(0, at)) &&
           (at + word.size() == line.size() || word.ends_with(' '));
  });
}

// What redis-cli writes itself, at the start and the end.
bool is_remark_of_client(std::string_view line) {
  return line.empty() || line.starts_with("(") ||
         says_after_prefix(line, {"OK", "+OK", "^C", "Warning: ", "Error: "});
}

// The server shows MULTI when it comes, and the commands only when they run, just before EXEC.
class Transactions {
 public:
  explicit Transactions(Traffic& traffic) : traffic_(traffic) {}

  void take(MonitorLine& line) {
    const std::string& name = line.call.command[0];
    if (line.client != running_) {
      release();
    }
    if (name == "MULTI") {
      release();
      if (open_.size() == kMostOpenTransactions) {
        open_.clear();
      }
      open_.emplace(line.client);
    } else if (name == "EXEC" || name == "DISCARD") {
      traffic_.add_transaction(calls_);
      calls_.clear();
      open_.erase(std::string(line.client));
    } else if (open_.contains(line.client)) {
      running_ = line.client;
      calls_.push_back(line.call);
    } else {
      traffic_.add(line.call);
    }
  }

  // No EXEC followed at once, so they came from a new client at the same address.
  void release() {
    if (!calls_.empty()) {
      open_.erase(running_);
    }
    for (TrafficCall& call : calls_) {
      traffic_.add(call);
    }
    calls_.clear();
  }

 private:
  Traffic& traffic_;
  std::set<std::string, std::less<>> open_;
  std::string running_;
  std::vector<TrafficCall> calls_;
};

}  // namespace

std::string_view peek_allowing_truncation(Input& input, std::size_t least) {
  try {
    return input.peek(least);
  } catch (const CutShort&) {
    return input.peek(0);
  }
}

bool parse_monitor_line(std::string_view line, MonitorLine& parsed) {
  const std::size_t words = line.find("] \"");
  // The client's address may be in brackets too, so it takes a time and a database to find the
  // start.
  std::size_t bracket = 0;
  for (bool is_start = false; !is_start;) {
    bracket = line.find(" [", bracket);
    if (bracket++ >= words || words == std::string_view::npos) {
      return false;
    }
    const std::size_t time = line.substr(0, bracket - 1).find_last_not_of("+0123456789.") + 1;
    const std::size_t blank = line.find_first_not_of("0123456789", bracket + 1);
    is_start = time + 1 < bracket && blank > bracket + 1 && line[blank] == ' ' &&
               is_prefix(line.substr(0, time));
  }
  const char* end = line.data() + words;
  const auto [next, error] = std::from_chars(&line[bracket + 1], end, parsed.call.database);
  if (error != std::errc{} || next == end) {
    return false;
  }
  parsed.client = {next + 1, end};
  hll::Command& command = parsed.call.command;
  command.clear();
  for (line.remove_prefix(words + 1); line.starts_with(" \"");) {
    line.remove_prefix(1);
    std::optional<std::string> word = take_quoted(line);
    if (!word) {
      return false;
    }
    command.push_back(std::move(*word));
  }
  command[0] = upper_case(command[0]);
  return line.empty();
}

bool starts_as_capture(std::string_view start) {
  MonitorLine parsed;
  for (const std::string_view line : lines_of(start)) {
    // The line may go on beyond `start`.
    const std::string_view first_word = line.substr(0, line.find("\" \"")).substr(0, 300);
    if (trimmed(line) == "OK" || parse_monitor_line(trimmed(line), parsed) ||
        parse_monitor_line(std::string(trimmed(first_word)) + '"', parsed)) {
      return true;
    }
  }
  return false;
}

void read_capture(Input& input, Traffic& traffic) {
  Transactions transactions(traffic);
  MonitorLine parsed;
  std::uint64_t number = 0;
  std::uint64_t unread = 0;
  std::uint64_t first_unread = 0;
  while (const std::optional<std::string_view> line = peek_capture_line(input)) {
    ++number;
    const bool is_ended = input.peek(0).size() > line->size();
    if (parse_monitor_line(trimmed(*line), parsed)) {
      traffic.note_line(parsed.call.command, input.name(), number);
      parsed.client == "lua" ? traffic.note_call_by_script(parsed.call.command)
                             : transactions.take(parsed);
    } else if (!is_ended && !is_remark_of_client(trimmed(*line))) {
      traffic.remarks.add_note("The last line of " + input.name() +
                               " is truncated, so it was ignored.");
    } else if (!is_remark_of_client(trimmed(*line)) && unread++ == 0) {
      first_unread = number;
    }
    input.advance(line->size() + (is_ended ? 1 : 0));
  }
  transactions.release();
  if (unread > 0) {
    const std::string first = grouped(first_unread);
    traffic.remarks.add_gap({unread == 1
                                 ? fmt::format("Line {} of {}", first, input.name())
                                 : fmt::format("{} of {} (the first is line {})",
                                               counted(unread, "line"), input.name(), first),
                             "the text is not in the format of MONITOR output"});
  }
}

}  // namespace hllcheck::conformance
