// Random steps for any HyperLogLog, and the steps that check their result against the laws.
#pragma once

#include "harness/case/case.hpp"
#include "harness/case/sketch_commands.hpp"
#include "harness/generate/random.hpp"

namespace hllcheck::harness {

/// The elements PREFIX and a number, for `size` numbers from `first` up.
struct ElementRange {
  std::string prefix;
  std::uint64_t first = 1;
  std::uint64_t size = 0;
};

enum class AddOrder { upwards, downwards };

/// Short enough for any server to take.
inline constexpr std::uint64_t kMostInCommand = 10'000;

/// An empty range makes an empty sketch.
void add_range(Case& whole, const std::string& key, const ElementRange& range,
               AddOrder order = AddOrder::upwards, std::uint64_t most_in_command = kMostInCommand);

using Hashes = std::vector<std::uint64_t>;

void add_hashes(Case& whole, const std::string& key, std::span<const std::uint64_t> hashes);

inline Step new_sketch(const std::string& key, unsigned precision) {
  return {kNewSketch, key, std::to_string(precision)};
}

/// A library dumps one sketch and loads the other.
inline Step dump_and_load(const std::string& from, const std::string& to) {
  return {"COPY", from, to, "REPLACE"};
}

/// A range of up to `largest` elements that may overlap others, or one odd element.
Argument random_law_elements(Random& random, std::uint64_t largest);
/// An add, a count, a union, a merge, or a dump and a load, on a few keys.
Step random_law_step(Random& random, std::uint64_t largest);

/// One of the steps that only some libraries have: another precision, or a raw hash.
Step random_library_step(Random& random);

/// The case, and then for each key that it writes: a count, all of its elements again, a second
/// count, and the count of a new sketch of those elements.
Case with_law_checks(Case whole);

}  // namespace hllcheck::harness
