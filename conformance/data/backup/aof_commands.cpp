#include "conformance/data/backup/aof_commands.hpp"

#include <fmt/format.h>

#include "conformance/data/backup/rdb.hpp"
#include "harness/base/text.hpp"
#include "harness/net/info.hpp"

namespace hllcheck::conformance {
namespace {

[[noreturn]] void refuse_log(const Input& input, bool is_truncated) {
  throw damaged_file(input.name(), fmt::format("{}, at byte {}",
                                               is_truncated ? "it ends in the middle of a command"
                                                            : "a command is malformed",
                                               grouped(input.offset())));
}

// Returns the next line without its CRLF.
std::string_view peek_line(Input& input) {
  constexpr std::size_t kLongestLine = 1024;
  const std::string_view ahead = input.peek(kLongestLine).substr(0, kLongestLine);
  const std::size_t end = ahead.find("\r\n");
  if (end == std::string_view::npos) {
    refuse_log(input, ahead.size() < kLongestLine);
  }
  return ahead.substr(0, end);
}

std::uint64_t take_length(Input& input, char mark) {
  const std::string_view line = peek_line(input);
  const auto length =
      line.starts_with(mark) ? parse_decimal<std::uint64_t>(line.substr(1)) : std::nullopt;
  if (!length) {
    refuse_log(input, false);
  }
  input.advance(line.size() + 2);
  return within_limit(*length, input);
}

// The word grows as bytes arrive, so that a false length cannot allocate much memory.
std::string take_word(Input& input) {
  std::string word;
  for (const std::uint64_t size = take_length(input, '$'); word.size() < size;) {
    const std::string_view piece = input.peek().substr(0, size - word.size());
    if (piece.empty()) {
      refuse_log(input, true);
    }
    word += piece;
    input.advance(piece.size());
  }
  if (!peek_line(input).empty()) {
    refuse_log(input, false);
  }
  input.advance(2);
  return word;
}

}  // namespace

bool starts_as_commands(std::string_view start) {
  return start.starts_with("#TS:") ||
         (start.size() >= 2 && start[0] == '*' && start[1] >= '1' && start[1] <= '9');
}

bool read_command(Input& input, hll::Command& command, std::optional<std::int64_t>* time) {
  while (input.peek().starts_with('#')) {
    const std::string_view line = peek_line(input);
    if (time != nullptr && line.starts_with("#TS:")) {
      *time = parse_decimal<std::uint32_t>(line.substr(4));
    }
    input.advance(line.size() + 2);
  }
  if (input.peek().empty()) {
    return false;
  }
  command.clear();
  for (std::uint64_t left = take_length(input, '*'); left > 0; --left) {
    command.push_back(take_word(input));
  }
  if (command.empty()) {
    refuse_log(input, false);
  }
  command[0] = upper_case(command[0]);
  return true;
}

}  // namespace hllcheck::conformance
