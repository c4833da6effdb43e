// What the harness needs to know about a command without running it.
#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <span>
#include <string>

#include "harness/base/containers.hpp"
#include "hll/reply.hpp"

namespace hllcheck::harness {

/// What not every target can do.
enum class Feature {
  sparse_limit,
  pfdebug,
  copy,
  /// GET shows a HyperLogLog in Redis's format.
  dump,
  /// SET takes one.
  load,
  /// It aims at the very bytes that Redis stores.
  identical,
  /// Adding says whether anything changed.
  changed,
  /// It has keys, types and expiry, as a server has and a library has not.
  keyspace,
  /// It counts a union itself, as every server does. Otherwise hllcheck merges, and counts that.
  union_count,
  /// Its count depends on the order in which elements came.
  history,
};
inline constexpr std::array kFeatures{
    Feature::sparse_limit, Feature::pfdebug,   Feature::copy,    Feature::dump,
    Feature::load,         Feature::identical, Feature::changed, Feature::keyspace,
    Feature::union_count,  Feature::history};

/// For people, such as "PFDEBUG".
std::string_view name(Feature feature);

class Features {
 public:
  Features() = default;
  Features(std::initializer_list<Feature> features) {
    for (const Feature feature : features) {
      add(feature);
    }
  }

  void add(Feature feature) {
    bits_.set(static_cast<std::size_t>(feature));
    if (feature == Feature::keyspace) {
      bits_.set(static_cast<std::size_t>(Feature::union_count));
    }
  }
  [[nodiscard]] bool has(Feature feature) const { return bits_[static_cast<std::size_t>(feature)]; }
  /// One of `needed` that is not among these, if there is one.
  [[nodiscard]] std::optional<Feature> first_missing(Features needed) const;

 private:
  std::bitset<kFeatures.size()> bits_;
};

std::optional<Feature> feature_needed(const hll::Command& command);

/// The arguments that are keys, or nothing for a command that may touch any key or setting.
std::optional<std::span<const std::string>> keys_of(const hll::Command& command);

/// For a command whose keys are known.
hll::Command with_key_prefix(hll::Command command, const std::string& prefix);

/// One of the five PF commands.
bool is_pf_command(const hll::Command& command);

/// PFADD or PFMERGE, with a key.
bool is_pf_write(const hll::Command& command);

/// DEL, PFADD, PFCOUNT or PFMERGE, with a key. hllcheck needs no other command of a server.
bool is_sure_to_be_served(const hll::Command& command);
/// The name in upper case. PFCOUNT of several keys runs other code, and is "PFCOUNT union".
std::string label_of(const hll::Command& command);

/// Why no case may hold a command of this name, or nothing if one may.
std::optional<std::string_view> why_forbidden(std::string_view name);

}  // namespace hllcheck::harness
