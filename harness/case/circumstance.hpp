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

/// A place in all_circumstances(), which is the order in which they are set up.
enum class Circumstance : std::uint8_t {};

/// What generating, judging and shrinking must know of a circumstance.
enum class Trait {
  /// It keeps some bugs of others from showing: a script's commands do not see the connection.
  masks,
  /// Lua makes the call. It rounds large numbers, and refuses wrong arguments in its own words.
  through_lua,
  hides_replies_to_writes,
  adds_expiries,
  waits_for_the_disk,
  /// It takes seconds, most of them idle.
  slow,
  /// It is drawn into no combination, and gets only the fixed cases.
  apart,
  /// It comes about once in a case, between the writing of keys and their use.
  pauses,
};

struct CircumstanceFacts {
  /// Case files and the ids of requirements hold it, so it never changes.
  std::string_view name;
  /// It can end a sentence about a command: "in a cluster".
  std::string_view phrase;
  /// What else is checked in it, as a sentence.
  std::string_view effect;
  /// One that this is a special form of. A bug that shows in both is said to need that one.
  std::string_view plainer;
  std::vector<Trait> traits;

  // Each of these three is a list of words with spaces between.

  /// What only one circumstance at a time can have, such as a "peer".
  std::string_view takes;
  /// Circumstances, or what they take, that cannot hold with it; * for all.
  std::string_view conflicts;
  /// Those with which each case would be many times as slow.
  std::string_view slowed_by;

  /// It leads a combination with each of these lists of names. For one that fits few others.
  std::vector<std::string_view> leads;
  /// In how many combinations it is. With half of them, two are likeliest to meet and to be apart.
  std::size_t share = 6;
  /// What a client must be allowed, or a server must be set to, to get into it.
  std::string_view command;
  std::string_view setting;

  [[nodiscard]] bool has(Trait trait) const;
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
/// Those that one of the words names, or that take what it names.
Circumstances circumstances_named(std::string_view words);

/// One of `others` that cannot hold together with `one`, if there is any.
std::optional<Circumstance> conflict_of(Circumstance one, Circumstances others);
bool is_slowed_by(Circumstance one, Circumstances others);

/// "cluster script"
std::string names_of(Circumstances circumstances);
/// "in a cluster and from a script"
std::string phrase_of(Circumstances circumstances);

}  // namespace hllcheck::harness
