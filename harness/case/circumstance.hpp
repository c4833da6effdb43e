// The circumstances in which a case can run. None of them may change what a PF command does.
//
// Each is one record in harness/circumstances, which lists its facts here when the program starts.
// A fuzz target is built without those, and knows of none.
#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/containers.hpp"

namespace hllcheck::harness {

/// An index into all_circumstances(), which is the order in which they are set up.
enum class Circumstance : std::uint8_t {};

/// What generating, judging and shrinking must know of a circumstance.
enum class Trait {
  /// It hides bugs that need other circumstances. For example, a script's commands do not see the
  /// state of the connection.
  masks,
  /// Lua makes the call. It rounds large numbers, and refuses wrong arguments in its own words.
  through_lua,
  hides_replies_to_writes,
  adds_expiries,
  /// hllcheck creates the ACL user and allows it every key of the case, so NOPERM from a PF command
  /// is a wrong reply.
  grants_access,
  waits_for_the_disk,
  /// It takes seconds, most of them idle.
  slow,
  /// It is never combined with others, and runs only the fixed cases.
  apart,
  /// It is an event that happens once in a case, after the keys are written and before they are
  /// used.
  pauses,
};

struct CircumstanceFacts {
  /// Case files and the ids of requirements hold it, so it never changes.
  std::string_view name;
  /// It can end a sentence about a command: "in a cluster".
  std::string_view phrase;
  /// What else is checked in it, as a sentence.
  std::string_view effect;
  /// The simpler circumstance of which this is a special form. A bug that shows in both is reported
  /// with the simpler one.
  std::string_view simpler;
  std::vector<Trait> traits;

  // Each of these three is a list of words with spaces between.

  /// Resources that only one circumstance at a time can use, such as a "peer".
  std::string_view takes;
  /// The circumstances, or their resources, that cannot be combined with it; * for all.
  std::string_view conflicts;
  /// Those with which each case would be many times as slow.
  std::string_view slowed_by;

  /// For each of these lists of names, it gets a fixed combination. This is for circumstances that
  /// conflict with most others.
  std::vector<std::string_view> leads;
  /// The number of combinations that have it. With half of all, two circumstances are likeliest to
  /// be tested both together and apart.
  std::size_t share = 6;
  /// The command that a client must be allowed, and the setting that a server needs, to get into
  /// it.
  std::string_view command;
  std::string_view setting;

  [[nodiscard]] bool has(Trait trait) const { return contains(traits, trait); }
};

class Circumstances {
 public:
  Circumstances() = default;
  Circumstances(std::initializer_list<Circumstance> all) {
    for (const Circumstance one : all) {
      add(one);
    }
  }

  void add(Circumstance one) { bits_.set(static_cast<std::size_t>(one)); }
  void remove(Circumstance one) { bits_.reset(static_cast<std::size_t>(one)); }
  [[nodiscard]] bool has(Circumstance one) const { return bits_[static_cast<std::size_t>(one)]; }
  [[nodiscard]] bool has(Trait trait) const;
  [[nodiscard]] bool has_any(Circumstances others) const { return (bits_ & others.bits_).any(); }
  [[nodiscard]] Circumstances shared_with(Circumstances others) const {
    others.bits_ &= bits_;
    return others;
  }
  [[nodiscard]] bool empty() const { return bits_.none(); }
  [[nodiscard]] std::vector<Circumstance> list() const;
  bool operator==(const Circumstances&) const = default;

 private:
  std::bitset<128> bits_;
};

void list_circumstances(std::vector<CircumstanceFacts> all);

std::span<const Circumstance> all_circumstances();
const CircumstanceFacts& facts_of(Circumstance circumstance);
std::optional<Circumstance> circumstance_named(std::string_view name);
/// The circumstances whose name, or one of whose resources, is among the words.
Circumstances circumstances_named(std::string_view words);

/// One of `others` that cannot hold together with `one`, if there is any.
std::optional<Circumstance> conflict_of(Circumstance one, Circumstances others);
bool is_slowed_by(Circumstance one, Circumstances others);

/// "cluster script"
std::string names_of(Circumstances circumstances);
/// "in a cluster and from a script"
std::string phrase_of(Circumstances circumstances);

}  // namespace hllcheck::harness
