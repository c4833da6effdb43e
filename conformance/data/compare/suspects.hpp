// Keys that seem to differ between the two sides, and are read again before they count.
#pragma once

#include "conformance/data/compare/tally.hpp"

namespace hllcheck::conformance {

struct Suspect {
  /// The key's name in NEW.
  std::string key;
  std::string old_key;
  std::uint32_t old_database = 0;
  std::optional<Fingerprint> old_fingerprint;
  /// Its copies in NEW. There is one, unless several sources have the key.
  std::vector<Fingerprint> new_fingerprints;
  /// Empty until it has been read.
  KeyPair pair;
  /// What OLD held when it was first seen to differ.
  std::optional<Lookup> earlier;
};

class Suspects {
 public:
  /// `settle` gets each suspect once its `pair` is final.
  Suspects(ComparedSide& old_side, ComparedSide& new_side, const ComparisonTally& tally,
           const CompareOptions& options, std::function<void(const Suspect&)> settle)
      : old_(old_side),
        new_(new_side),
        tally_(tally),
        options_(options),
        settle_(std::move(settle)) {}

  void add(Suspect one);
  /// Settles all that are left.
  void finish();

 private:
  /// What one source of NEW holds.
  struct Copy {
    Source* source = nullptr;
    Lookup lookup;
  };

  std::vector<Lookup> fetch(ComparedSide& side, std::uint32_t number,
                            std::span<const Suspect> suspects);
  [[nodiscard]] KeyPair judge(const Suspect& one, const Lookup& old_now,
                              std::vector<Copy> copies) const;
  [[nodiscard]] KeyDifference judge_copy(const Suspect& one, const Lookup& old_now,
                                         const Lookup& copy) const;
  bool read_and_judge(std::vector<Suspect>& suspects);
  void examine_queue();
  void confirm_differences();

  ComparedSide& old_;
  ComparedSide& new_;
  const ComparisonTally& tally_;
  const CompareOptions& options_;
  std::function<void(const Suspect&)> settle_;
  std::vector<Suspect> queue_;
  std::vector<Suspect> differing_;
};

}  // namespace hllcheck::conformance
