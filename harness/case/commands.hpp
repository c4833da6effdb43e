// What the harness needs to know about a command without running it.
#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <span>
#include <string>

#include "hll/reply.hpp"

namespace hllcheck {

/// What not every target can do.
enum class Feature { sparse_limit, pfdebug, copy };

inline constexpr std::array kFeatures{Feature::sparse_limit, Feature::pfdebug, Feature::copy};

/// The command that it stands for, such as "PFDEBUG".
std::string_view name(Feature feature);

class Features {
 public:
  void add(Feature feature) { bits_.set(static_cast<std::size_t>(feature)); }
  [[nodiscard]] bool has(Feature feature) const { return bits_[static_cast<std::size_t>(feature)]; }
  /// One of `needed` that is not among these, if there is one.
  [[nodiscard]] std::optional<Feature> first_missing(Features needed) const;

 private:
  std::bitset<kFeatures.size()> bits_;
};

std::optional<Feature> feature_needed(const hll::Command& command);

/// The arguments that are keys, or nothing for a command that may touch any key or setting.
std::optional<std::span<const std::string>> keys_of(const hll::Command& command);

/// One of the five PF commands.
bool is_pf_command(const hll::Command& command);

/// The name in upper case. PFCOUNT of several keys runs other code, and is "PFCOUNT union".
std::string label_of(const hll::Command& command);

/// Why no case may hold a command of this name, or nothing if one may.
std::optional<std::string_view> why_forbidden(std::string_view name);

}  // namespace hllcheck
