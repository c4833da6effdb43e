// A list of known findings, so that only new ones need action. It needs only the harness's core.
#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <vector>

namespace hllcheck::harness {

struct BaselineEntry {
  /// The id of a finding or of a requirement.
  std::string id;
  /// A target's name, in which * stands for any text.
  std::string target = "*";
  std::string reason;
  /// If it is not empty, the entry accepts only the crash with this error and these functions.
  std::string crash;

  [[nodiscard]] bool is_for(std::string_view target_name) const;
  auto operator<=>(const BaselineEntry&) const = default;
};

using Baseline = std::vector<BaselineEntry>;

/// Throws InputError, whose message starts with `origin` and gives the line.
Baseline read_baseline(std::string_view text, std::string_view origin);
/// Uses the oldest version of the format that can hold the entries.
std::string to_text(const Baseline& baseline);

/// `first`, and then those entries of `second` that it lacks.
Baseline merged_baselines(Baseline first, const Baseline& second);

}  // namespace hllcheck::harness
