// A list of known findings, so that only new ones need action. It needs only the harness's core.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hllcheck {

struct BaselineEntry {
  /// Of a finding or a requirement.
  std::string id;
  /// A target's name, in which * stands for any text.
  std::string target = "*";
  std::string reason;

  [[nodiscard]] bool is_for(std::string_view target_name) const;
  bool operator==(const BaselineEntry&) const = default;
};

using Baseline = std::vector<BaselineEntry>;

/// Throws InputError, whose message starts with `origin` and gives the line.
Baseline read_baseline(std::string_view text, std::string_view origin);
std::string to_text(const Baseline& baseline);

}  // namespace hllcheck
