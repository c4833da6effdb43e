// A crash that a campaign has found. Each repeat would cost a restart, so inputs that could only
// repeat it are skipped.
#pragma once

#include <bit>
#include <cstdlib>
#include <sstream>

#include "harness/judge/judge.hpp"

namespace hllcheck::fuzz {

/// The lowest hll-sparse-max-bytes that a plan runs under.
inline std::uint64_t lowest_sparse_limit(const Plan& plan) {
  std::uint64_t lowest = hll::kDefaultSparseLimit;
  for (const Exchange& exchange : plan.exchanges) {
    const hll::Command& command = exchange.command;
    if (command.size() == 4 && hll::same_word(command[2], "hll-sparse-max-bytes")) {
      lowest = std::min<std::uint64_t>(lowest, std::strtoull(command[3].c_str(), nullptr, 10));
    }
  }
  return lowest;
}

struct KnownCrash {
  Signature signature;
  /// It has been seen only under limits up to this, so the same step is still tried under others.
  std::uint64_t sparse_limit = 0;

  /// The limit is rounded up, so that a few crashes are enough to find where they end.
  static KnownCrash of(const Plan& plan, Signature signature) {
    return {std::move(signature), std::bit_ceil(lowest_sparse_limit(plan) + 1) - 1};
  }

  [[nodiscard]] bool needs_a_low_limit() const { return sparse_limit < hll::kDefaultSparseLimit; }

  /// A line of channel::kSkip.
  [[nodiscard]] std::string line() const {
    return std::to_string(static_cast<int>(signature.input)) + " " + std::to_string(sparse_limit) +
           " " + signature.command + "\n";
  }
};

inline std::vector<KnownCrash> known_crashes_in(std::string_view lines) {
  std::vector<KnownCrash> crashes;
  std::istringstream text{std::string(lines)};
  int input = 0;
  std::uint64_t limit = 0;
  for (std::string command; std::getline(text >> input >> limit >> std::ws, command);) {
    crashes.push_back({{Kind::crash, command, static_cast<hll::InputClass>(input)}, limit});
  }
  return crashes;
}

inline bool would_repeat(const std::vector<KnownCrash>& crashes, const Plan& plan,
                         const CasePrediction& prediction) {
  const std::uint64_t limit = lowest_sparse_limit(plan);
  return std::ranges::any_of(crashes, [&](const KnownCrash& crash) {
    return limit <= crash.sparse_limit && could_show(plan, prediction, crash.signature);
  });
}

}  // namespace hllcheck::fuzz
