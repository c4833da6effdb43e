// Pairs the keys of two sides, and reads those that differ again.
#pragma once

#include "conformance/data/compare/compare.hpp"
#include "conformance/data/compare/sides.hpp"
#include "conformance/data/compare/tally.hpp"
#include "conformance/data/source/count_check.hpp"

namespace hllcheck::conformance {

class Matcher {
 public:
  Matcher(MoveSide& old_side, MoveSide& new_side, const Renames& renames, MoveTally& tally,
          const CompareOptions& options);

  void run(Progress& progress);

  /// Adds the gaps and the notes of the matching.
  void finish(Report& report);
  /// The options that would pair keys that are missing with keys that are new; empty if none would.
  std::string suggest_renames();

 private:
  struct Suspect {
    /// In NEW.
    std::string key;
    std::string old_key;
    std::uint32_t old_database = 0;
    std::optional<Fingerprint> old_print;
    /// Those of its name in NEW that it is paired with: one, unless several sources have it.
    std::vector<Fingerprint> new_prints;
    /// Empty until it has been read.
    KeyPair pair;
    /// What OLD held when it was first seen to differ.
    std::optional<Lookup> earlier;
  };
  /// What one source of NEW holds.
  struct Copy {
    Source* source = nullptr;
    Lookup lookup;
  };

  /// Where a source of NEW should have the keys of a database of OLD; nothing if it is not for
  /// them.
  [[nodiscard]] std::optional<std::uint32_t> database_in(const Source& source,
                                                         std::uint32_t old_database) const;
  void match_part(std::size_t number);
  /// Marks those of its namesakes in NEW that it is paired with.
  void match(const SpooledKey& before, std::span<SpooledKey> namesakes);
  void match_unpaired(const SpooledKey& arrived);
  void suspect(Suspect one);

  /// One for each suspect; nothing where the source is not for its database.
  std::vector<std::optional<Lookup>> fetch(MoveSide& side, std::uint32_t number,
                                           std::span<const Suspect> suspects);
  /// By the worst of its copies.
  [[nodiscard]] KeyPair judge(const Suspect& one, const Lookup& old_now,
                              std::vector<Copy> copies) const;
  [[nodiscard]] KeyDifference judge_copy(const Suspect& one, const Lookup& old_now,
                                         const Lookup& copy) const;
  /// Counts those that prove harmless and removes them. Says whether NEW changed for any other.
  bool read_and_judge(std::vector<Suspect>& suspects);
  void settle(const Suspect& one);
  void examine_queue();
  void confirm_differences();

  MoveSide& old_;
  MoveSide& new_;
  const Renames& renames_;
  MoveTally& tally_;
  const CompareOptions& options_;
  CountCheck count_check_;
  RenameGuesser guesser_;
  /// Keys of OLD in other databases than those that NEW's names give.
  std::uint64_t out_of_scope_ = 0;
  std::uint64_t in_several_sources_ = 0;
  std::vector<Suspect> queue_;
  std::vector<Suspect> differing_;
};

}  // namespace hllcheck::conformance
