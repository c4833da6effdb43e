// What passes between a campaign and the fuzz targets that it starts.
#pragma once

#include <array>
#include <cstdint>

namespace hllcheck::channel {

// Variables of the environment. Without them a target runs alone, and aborts at its first finding.

/// A folder. Cases that show a finding are saved there, and fuzzing goes on.
inline constexpr const char* kWork = "HLLCHECK_WORK";
inline constexpr const char* kProfile = "HLLCHECK_PROFILE";
/// The deaths that are known, one a line. Inputs that could only repeat one are skipped.
inline constexpr const char* kSkip = "HLLCHECK_SKIP";
/// Set to look for crashes only.
inline constexpr const char* kUnjudged = "HLLCHECK_UNJUDGED";
/// More flags for the server in the target's process, with a space between words.
inline constexpr const char* kServerFlags = "HLLCHECK_SERVER_FLAGS";

/// A file in the work folder that holds a Tally, and stays true if the target dies.
inline constexpr const char* kTallyFile = "tally";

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

}  // namespace hllcheck::channel
