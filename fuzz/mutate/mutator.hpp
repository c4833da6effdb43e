// The structure-aware mutator that both engines use. Inputs are cases in their text form.
#pragma once

#include "fuzz/mutate/edits.hpp"
#include "fuzz/mutate/search_space.hpp"

namespace hllcheck::fuzz {

struct Mutation {
  std::string_view input;
  /// Another input, from which it may take parts; it may be empty.
  std::string_view other;
  std::size_t longest = kLongestInput;
  std::uint64_t seed = 0;
  ByteMutator engine = nullptr;
  /// The caller offers another input in only one of this many mutations. The mutator then takes
  /// more of the offers, so that all callers splice at the same rate.
  std::uint64_t one_in_offered = 1;
};

/// The text of a case that the search space admits. An input that is no such case counts as its
/// start.
std::string mutate(const SearchSpace& space, const Mutation& mutation);

/// Roughly what it takes to run a case, in bytes of a sparse value.
std::uint64_t cost_of(const Case& whole);

}  // namespace hllcheck::fuzz
