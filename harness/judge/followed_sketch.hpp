// What the judge of the laws knows of one sketch: what went into it, and how.
#pragma once

#include <optional>

#include "harness/judge/element_set.hpp"
#include "harness/judge/laws.hpp"

namespace hllcheck::harness {

struct FollowedSketch;

/// How a sketch came to hold its elements.
struct Making {
  /// Of every element that was added, in order.
  std::uint64_t sequence = 0;
  /// Of the sets that were merged, in any order.
  std::uint64_t parts = 0;
  std::size_t part_count = 0;
  bool was_loaded = false;
  bool was_a_source = false;
  bool was_counted_between = false;
  bool is_a_union = false;

  [[nodiscard]] bool was_merged() const { return part_count > 0; }
  /// Notes one more sketch that went into a merge.
  void take_part(const FollowedSketch& part);
};

struct SeenCount {
  std::int64_t count = 0;
  std::size_t step = 0;
  Making making;
};

struct FollowedSketch {
  /// The lowest and the highest precision among the sketches that went into it.
  unsigned precision = 0;
  unsigned highest_precision = 0;
  /// If false, it may have any precision in between: a small set of a low precision can go into a
  /// finer sketch without loss, so a library need not lower the precision for it.
  bool is_precision_known = true;
  ElementSet elements;
  Making making;
  /// Its elements are no random sample, so its count can be far from their number.
  bool has_aimed_elements = false;
  bool has_raw_hashes = false;
  /// Some libraries pass over the empty element by design.
  bool has_empty_element = false;
  bool was_counted = false;
  /// An add has reported a change, although it added nothing new.
  bool has_claimed_a_change = false;
  /// It holds foreign bytes, or has broken a law.
  bool is_unknown = false;
  /// The count that it must still have, and the law that says so.
  std::optional<SeenCount> held;
  Law holding_law = Law::count_again;
  /// It was counted twice in a row, so it is not the count that makes it leave its exact form.
  bool is_settled = false;

  /// Notes that something was done that must not change the count. Of several such steps, the one
  /// most likely to break it takes the blame.
  void hold_by(Law law) {
    if (holding_law == Law::count_again || law != Law::sources_alone) {
      holding_law = law;
    }
  }

  [[nodiscard]] Law law_of_adding_again() const {
    if (making.was_loaded || making.was_merged()) {
      return making.was_loaded ? Law::load_keeps_all : Law::merge_keeps_all;
    }
    return making.was_a_source ? Law::sources_alone : Law::add_again;
  }

  [[nodiscard]] Setting setting(unsigned usual_precision) const {
    if (precision != highest_precision || has_raw_hashes) {
      return precision != highest_precision ? Setting::mixed_precisions : Setting::high_ranks;
    }
    return precision == usual_precision ? Setting::usual : Setting::each_precision;
  }

  [[nodiscard]] bool has_the_precision_of(const FollowedSketch& other) const {
    return is_precision_known && other.is_precision_known && precision == other.precision;
  }

  /// For a merge with `other`. Only a sketch that keeps registers forces its precision on the
  /// result.
  void mix_precision_with(const FollowedSketch& other, bool keeps_registers,
                          bool other_keeps_registers) {
    const unsigned lowest = std::min(precision, other.precision);
    is_precision_known =
        (is_precision_known && precision == lowest && keeps_registers) ||
        (other.is_precision_known && other.precision == lowest && other_keeps_registers);
    precision = lowest;
  }

  void take_in(const FollowedSketch& source) {
    elements.insert_all(source.elements);
    highest_precision = std::max(highest_precision, source.highest_precision);
    has_aimed_elements |= source.has_aimed_elements;
    has_raw_hashes |= source.has_raw_hashes;
    has_empty_element |= source.has_empty_element;
    is_unknown |= source.is_unknown;
  }
};

inline void Making::take_part(const FollowedSketch& part) {
  const bool is_whole = !part.making.was_merged() && part.elements.size() > 0;
  parts += is_whole ? part.elements.fingerprint() : part.making.parts;
  part_count += is_whole ? 1 : part.making.part_count;
  was_loaded |= part.making.was_loaded;
}

/// The law by which two sketches of the same elements count alike.
inline Law law_between(const Making& first, const Making& second) {
  if (first.is_a_union || second.is_a_union) {
    return Law::union_count;
  }
  if (first.was_loaded || second.was_loaded) {
    return Law::load_keeps_count;
  }
  if (first.was_merged() && first.parts == second.parts) {
    return first.part_count <= 2 ? Law::commutative : Law::associative;
  }
  if (first.was_merged() || second.was_merged()) {
    return Law::merge_equals_adding;
  }
  if (first.sequence != second.sequence) {
    return Law::order;
  }
  if (first.was_a_source || second.was_a_source) {
    return Law::sources_alone;
  }
  return first.was_counted_between || second.was_counted_between ? Law::counting_between
                                                                 : Law::count_again;
}

}  // namespace hllcheck::harness
