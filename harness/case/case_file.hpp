// A case as it is saved.
#pragma once

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/case/case.hpp"

namespace hllcheck::harness {

/// Version 2 adds circumstances. A case without any is written as version 1, which every release
/// reads.
inline constexpr std::uint64_t kCaseFormatVersion = 2;

/// The profile of a case that is judged by the laws, and the precisions that it can have.
inline constexpr std::string_view kGenericProfile = "generic";
inline constexpr unsigned kLowestPrecision = 4;
inline constexpr unsigned kUsualPrecision = 14;
inline constexpr unsigned kHighestPrecision = 20;

inline constexpr std::size_t kLargestCaseFile = std::size_t{256} << 20;

struct CaseFile {
  Case content;
  /// The finding that it shows, if any.
  std::string id;
  /// The profile whose behaviour the finding departs from, if any.
  std::string profile;

  /// For a case that fails a requirement: the aspect that is judged, or the seed that generated it.
  std::string aspect;
  std::optional<std::uint64_t> seed;
  /// Under the generic profile: the target has 2^precision registers.
  std::optional<unsigned> precision;
  /// For a case that loads another version's sketch: its count in that version.
  std::optional<std::uint64_t> stored_count;

  bool operator==(const CaseFile&) const = default;
};

/// Reads the text form of a case. docs/reference.md describes it.
/// Throws InputError, whose message starts with `origin` and gives the line.
CaseFile read_case(std::string_view text, std::string_view origin);

/// The same for a case that is written in the code, with a semicolon between its steps.
Case parse_steps(std::string text);

/// Calls `read` with each trimmed line that is not empty. If that throws InputError, `origin` and
/// the number of the line are added to the message.
template <typename Read>
void read_lines(std::string_view text, std::string_view origin, Read read) {
  std::size_t number = 0;
  try {
    for (const std::string_view line : lines_of(text)) {
      ++number;
      if (!trimmed(line).empty()) {
        read(trimmed(line));
      }
    }
  } catch (const InputError& error) {
    throw InputError(std::string(origin) + ", line " + std::to_string(number) + ": " +
                     error.what());
  }
}

// The functions below write the text form of a case.

std::string to_text(const Argument& argument);
std::string to_text(const Step& step);
/// One line a step, after one for its circumstances if it has any.
std::string to_text(const Case& whole);
/// With the version line and the file's notes.
std::string to_text(const CaseFile& file);

/// Expanded, for `redis-cli < script`.
std::string to_redis_cli_script(const Case& whole);

/// The same bytes, with long repetitions as repeats.
std::vector<Piece> fold(std::string_view bytes);

}  // namespace hllcheck::harness
