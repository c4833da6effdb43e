// What passes between a campaign and the fuzz targets that it starts.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>

namespace hllcheck::fuzz::channel {

/// An input that takes longer than this in a fuzzer's own process is a hang.
inline constexpr int kSecondsPerInput = 10;

// Variables of the environment. Without them a target runs alone, and aborts at its first finding.

/// A folder. Cases that show a finding are saved there, and fuzzing goes on.
inline constexpr const char* kWork = "HLLCHECK_WORK";
inline constexpr const char* kProfile = "HLLCHECK_PROFILE";
/// LawTerms::text(), to judge by the laws and not by a profile.
inline constexpr const char* kLaws = "HLLCHECK_LAWS";
/// The crashes that are known, one a line. Inputs that could only repeat one are skipped.
inline constexpr const char* kSkip = "HLLCHECK_SKIP";
/// Inputs that it has crashed on, which are skipped: the input_hash() of each, with spaces between.
inline constexpr const char* kSkipInputs = "HLLCHECK_SKIP_INPUTS";
/// These two let a target that runs alone ignore a tree's old bugs. The first lists ids of
/// findings, with spaces between. Inputs that set hll-sparse-max-bytes below the second are
/// skipped.
inline constexpr const char* kKnownIds = "HLLCHECK_KNOWN";
inline constexpr const char* kLeastLimit = "HLLCHECK_LEAST_LIMIT";
/// Set to look for crashes only.
inline constexpr const char* kUnjudged = "HLLCHECK_UNJUDGED";
/// More flags for the server in the target's process, with a space between words.
inline constexpr const char* kServerFlags = "HLLCHECK_SERVER_FLAGS";

inline std::size_t input_hash(std::string_view input) {
  return std::hash<std::string_view>{}(input);
}

/// The start of the name of a saved case whose commands seem not to propagate or signal as they
/// should.
inline constexpr std::string_view kEffectsCase = "effects-";

/// A file in the work folder that holds a Tally, and stays true if the target crashes.
inline constexpr const char* kTallyFile = "tally";
/// A plain replay adds a byte to this file, in the folder that it runs in, after each input.
inline constexpr const char* kReplayedFile = "replayed";

struct Tally {
  std::uint64_t inputs = 0;
  /// Counts and stored values that were compared with the oracle, or inputs that a reader accepted.
  std::uint64_t compared = 0;
  std::uint64_t skipped = 0;
  std::uint64_t peak_kilobytes = 0;
};

/// A socket in the target's working folder. It takes a case's text, and gives an Outcome.
inline constexpr const char* kBridgeSocket = "bridge";
inline constexpr std::size_t kReplyKinds = 1024;

struct Outcome {
  std::uint32_t compared = 0;
  bool skipped = false;
  /// It was run, and no server failed on it.
  bool is_worth_keeping = false;
  /// The kinds of reply that it got, by their hashes.
  std::array<bool, kReplyKinds> reply_kinds{};
};

}  // namespace hllcheck::fuzz::channel
