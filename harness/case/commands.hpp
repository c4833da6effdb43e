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

/// A capability that some targets lack.
enum class Feature {
  sparse_limit,
  pfdebug,
  copy,
  /// GET shows a HyperLogLog in Redis's format.
  dump,
  /// SET takes one.
  load,
  /// It is meant to store exactly the bytes that Redis stores.
  identical,
  /// Adding says whether anything changed.
  changed,
  /// It has keys, types and expiry, as a server has and a library has not.
  keyspace,
  /// It counts a union itself, as every server does. Otherwise hllcheck merges, and counts that.
  union_count,
  /// Its count depends on the order in which elements came.
  history,
  /// It is a library that makes sketches of several precisions.
  precisions,
  /// It is a library that takes an element's hash in place of the element.
  raw_hashes,
};
inline constexpr std::size_t kFeatureCount = static_cast<std::size_t>(Feature::raw_hashes) + 1;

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
  std::bitset<kFeatureCount> bits_;
};

/// The arguments of a command that are keys: at most `count`, from the place `first`.
struct KeyRange {
  std::size_t first = 0;
  std::size_t count = 0;
};

/// A row of the command table.
struct CommandSpec {
  enum class Role : std::uint8_t {
    pf_write,
    pf_count,
    pf_debug,
    deletes,
    renames,
    /// It only asks about the server, so any server may be sent it outside a case.
    query,
    /// After it, the server may no longer give one RESP2 reply to each command.
    changes_replies,
    contacts_a_peer,
    other
  };
  /// Whether a case may hold it on a server that hllcheck did not start, or else why not.
  enum class Safety : std::uint8_t {
    allowed,
    changes_expiry,
    not_for_hyperloglogs,
    administrative
  };

  std::string_view name;
  /// Nothing if it may touch any key or setting.
  std::optional<KeyRange> keys;
  Role role = Role::other;
  Safety safety = Safety::administrative;
  std::optional<Feature> needs;
  /// With one of these as its second word, it is a query.
  std::array<std::string_view, 2> query_subcommands{};
};

/// The name may be in any case. A command that is not in the table gets the defaults above.
const CommandSpec& spec_of(std::string_view name);

std::optional<Feature> feature_needed(const hll::Command& command);

/// The arguments that are keys, or nothing for a command that may touch any key or setting.
std::optional<std::span<const std::string>> keys_of(const hll::Command& command);

/// Puts the prefix before each key. The keys of the command must be known.
hll::Command with_key_prefix(hll::Command command, const std::string& prefix);

/// One of the five PF commands.
inline bool is_pf_command(const hll::Command& command) {
  return spec_of(command[0]).role <= CommandSpec::Role::pf_debug;
}

/// PFADD, PFCOUNT or PFMERGE.
inline bool is_under_test(const hll::Command& command) {
  return spec_of(command[0]).role <= CommandSpec::Role::pf_count;
}

/// PFADD or PFMERGE, with a key.
inline bool is_pf_write(const hll::Command& command) {
  return command.size() > 1 && spec_of(command[0]).role == CommandSpec::Role::pf_write;
}

/// DEL, PFADD, PFCOUNT or PFMERGE, with a key. These are the only commands that a server must have.
inline bool is_essential(const hll::Command& command) {
  return command.size() > 1 &&
         (is_under_test(command) || spec_of(command[0]).role == CommandSpec::Role::deletes);
}

/// Whether it only asks about the server, as INFO and CONFIG GET do.
bool is_query(const hll::Command& command);

/// The name in upper case. PFCOUNT of several keys runs other code, and is "PFCOUNT union".
std::string label_of(const hll::Command& command);

/// Why no case may hold a command of this name, or nothing if one may.
std::optional<std::string_view> why_forbidden(std::string_view name);

}  // namespace hllcheck::harness
