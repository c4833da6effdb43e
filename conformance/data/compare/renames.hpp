// Keys that have a different prefix after a migration.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace hllcheck::conformance {

class Renames {
 public:
  /// Each rule is OLD=NEW, where \= stands for a = in a prefix. Throws InputError.
  explicit Renames(std::span<const std::string> rules);

  [[nodiscard]] bool empty() const { return rules_.size() == 1; }

  /// The number of the rule with the longest prefix that fits a key of OLD; 0 keeps the name.
  [[nodiscard]] std::uint32_t rule_for(std::string_view old_key) const;
  [[nodiscard]] std::string new_name(std::string_view old_key, std::uint32_t rule) const;
  [[nodiscard]] std::string old_name(std::string_view new_key, std::uint32_t rule) const;
  /// A name that a key of NEW may have had.
  [[nodiscard]] std::string likely_old_name(std::string_view new_key) const;

 private:
  std::vector<std::pair<std::string, std::string>> rules_{{"", ""}};
};

/// Guesses rules from some keys that are missing, and all the keys of NEW.
class RenameGuesser {
 public:
  /// `digest` is the digest of the key's value. Only the first few keys are kept as samples.
  void add_missing(const std::string& old_key, std::string_view digest);
  /// Call this only after all calls of add_missing().
  void add_new(const std::string& key, std::string_view digest);

  /// Such as "--rename a:=b:", as it is typed in a shell; empty if no rule fits many of them.
  [[nodiscard]] std::string suggestion() const;

 private:
  struct Sample {
    std::string key;
    std::string digest;
    std::string best;
    /// Whether `best` has the same value, and the length of the end that the names share.
    std::pair<bool, std::size_t> likeness;
  };

  std::vector<Sample> samples_;
};

}  // namespace hllcheck::conformance
