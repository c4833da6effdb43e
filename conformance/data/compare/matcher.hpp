// Pairs the keys of two sides, and reads those that differ again.
#pragma once

#include "conformance/data/compare/spool.hpp"
#include "conformance/data/compare/tally.hpp"
#include "conformance/data/source/source.hpp"

namespace hllcheck {

struct MoveSide {
  explicit MoveSide(Source& of) : source(of), spool(!of.is_live()) {}

  Source& source;
  Spool spool;
  Reading reading;
  std::uint64_t values = 0;
  /// Keys that it holds twice, with different values.
  std::uint64_t conflicts = 0;
};

class Matcher {
 public:
  /// `rate` is as for a scan.
  Matcher(MoveSide& old_side, MoveSide& new_side, MoveTally& tally, std::uint64_t rate)
      : old_(old_side), new_(new_side), tally_(tally), rate_(rate) {}

  void run(Progress& progress);

  /// Keys of OLD in other databases than the one that NEW's address names.
  [[nodiscard]] std::uint64_t out_of_scope() const { return out_of_scope_; }

 private:
  struct Suspect {
    std::string key;
    std::uint32_t old_database = 0;
    std::uint32_t new_database = 0;
    std::optional<Fingerprint> old_print;
    std::optional<Fingerprint> new_print;
    /// Empty until it has been read.
    KeyPair pair;
    /// What OLD held when it was first seen to differ.
    std::optional<Lookup> earlier;
  };

  void match_part(std::size_t number);
  /// Gives the one of its namesakes in NEW that it is paired with, if any.
  const SpooledKey* match(const SpooledKey& before, std::span<const SpooledKey> namesakes);
  void suspect(Suspect one);
  std::vector<Lookup> fetch(MoveSide& side, std::span<const Suspect> suspects);
  /// Counts those that prove harmless and removes them. Says whether NEW changed for any other.
  bool read_and_judge(std::vector<Suspect>& suspects);
  void examine_queue();
  void confirm_differences();

  MoveSide& old_;
  MoveSide& new_;
  MoveTally& tally_;
  std::uint64_t rate_;
  std::uint64_t out_of_scope_ = 0;
  std::vector<Suspect> queue_;
  std::vector<Suspect> differing_;
};

}  // namespace hllcheck
