// Counts many independent sets, and holds their errors against the theory.
#pragma once

#include "conformance/laws/error_sample.hpp"
#include "conformance/laws/laws.hpp"

namespace hllcheck::conformance {

/// A case whose counts are known.
struct CountedCase {
  struct Count {
    std::size_t step = 0;
    std::uint64_t truth = 0;
    /// For people: "1,000 UUIDs".
    std::string of;
  };

  Case whole;
  std::vector<Count> counts;

  void count(Step step, std::uint64_t truth, std::string of) {
    counts.push_back({whole.steps.size(), truth, std::move(of)});
    whole.add(std::move(step));
  }
};

/// The case of each set, by its number. All have the same counts.
using SetMaker = std::function<CountedCase(std::uint64_t set)>;

struct MeasuredSize {
  std::uint64_t truth = 0;
  /// Each is the logarithm of a count over the truth: nearer to normal than the relative error if
  /// there are few registers, and the same otherwise.
  ErrorSample errors;
};

double error_of_count(std::int64_t count, std::uint64_t truth);

/// Of as many sets as hold about so many elements in all. Throws Mismatch, with the worst set as
/// its case, for a bias or a spread that a sound HyperLogLog does not have. `take` sees them first.
void measure_errors(CheckContext& context, std::uint64_t elements, const SetMaker& make,
                    const std::function<void(std::span<const MeasuredSize>)>& take);

}  // namespace hllcheck::conformance
