#include "conformance/laws/laws.hpp"
#include "harness/run/probes.hpp"

namespace hllcheck::conformance {
namespace {

struct SizeReading {
  std::uint64_t size = 0;
  /// The length of the dump, or the count.
  std::int64_t value = 0;
};
using SizeReadings = std::vector<SizeReading>;

/// The place of the first reading after a change; 0 if there is none.
using ChangeFinder = std::function<std::size_t(const SizeReadings&)>;

class SketchReader {
 public:
  SketchReader(Target& target, Duration timeout, const char* question)
      : target_(target), timeout_(timeout), question_(question) {}

  /// Empty if the target does not answer. A count or a dump may empty a buffer, and so put the
  /// change off or bring it about, so each size gets a sketch of its own.
  SizeReadings at_sizes(const TrueSizes& sizes) {
    SizeReadings readings;
    for (const std::uint64_t size : sizes) {
      Case alone;
      add_range(alone, "k", {kProbedPrefix, 1, size});
      alone.add({question_, "k"});
      const auto replies = replies_to(target_, alone, timeout_);
      if (!replies) {
        return {};
      }
      const hll::Reply& reply = replies->back();
      readings.push_back({size, reply.type == hll::Reply::Type::integer
                                    ? reply.number
                                    : static_cast<std::int64_t>(reply.text.size())});
    }
    return readings;
  }

  /// Narrows a change down to one size, between two sizes that enclose it.
  std::uint64_t narrow(std::uint64_t before, std::uint64_t after, const ChangeFinder& find) {
    constexpr std::uint64_t kParts = 8;
    while (after > before + 1) {
      TrueSizes sizes;
      for (std::uint64_t part = 0; part <= kParts; ++part) {
        sizes.insert(before + (after - before) * part / kParts);
      }
      const SizeReadings readings = at_sizes(sizes);
      const std::size_t place = find(readings);
      if (place == 0) {
        break;
      }
      before = readings[place - 1].size;
      after = readings[place].size;
    }
    return after;
  }

 private:
  Target& target_;
  Duration timeout_;
  const char* question_;
};

TrueSizes sizes_growing_to(std::uint64_t largest) {
  TrueSizes sizes;
  for (std::uint64_t size = 1; size <= largest; size += 1 + size / 12) {
    sizes.insert(size);
  }
  return sizes;
}

std::int64_t growth_before(const SizeReadings& readings, std::size_t place) {
  return readings[place].value - readings[place - 1].value;
}

std::size_t largest_step(const SizeReadings& readings) {
  std::size_t best = 0;
  std::int64_t largest = 0;
  for (std::size_t place = 1; place < readings.size(); ++place) {
    if (const std::int64_t step = std::abs(growth_before(readings, place));
        step > 0 && step >= largest) {
      best = place;
      largest = step;
    }
  }
  return best;
}

void add_changes_of_the_dump(TrueSizes& changes, SketchReader sketch, std::uint64_t largest) {
  constexpr std::size_t kMostChanges = 6;
  constexpr std::int64_t kMostBytesForAnElement = 16;
  constexpr std::size_t kSteadyReadings = 4;
  const SizeReadings readings = sketch.at_sizes(sizes_growing_to(largest));
  const auto keeps = [&](std::size_t from, std::size_t count, bool is_growing) {
    for (std::size_t place = from; place < from + count; ++place) {
      if (place >= readings.size() || (growth_before(readings, place) != 0) != is_growing) {
        return false;
      }
    }
    return true;
  };
  for (std::size_t place = 1; place < readings.size() && changes.size() < kMostChanges; ++place) {
    const auto added = static_cast<std::int64_t>(readings[place].size - readings[place - 1].size);
    const std::int64_t growth = growth_before(readings, place);
    const bool jumps =
        growth > kMostBytesForAnElement * (added + 1) || 4 * -growth > readings[place - 1].value;
    const bool stops_growing = place >= kSteadyReadings &&
                               keeps(place + 1 - kSteadyReadings, kSteadyReadings, true) &&
                               keeps(place + 1, kSteadyReadings, false);
    if (jumps || stops_growing) {
      changes.insert(sketch.narrow(readings[place - 1].size, readings[place].size, largest_step));
    }
  }
}

void add_end_of_exactness(TrueSizes& changes, SketchReader sketch, const LawTerms& terms) {
  const ChangeFinder first_inexact = [&](const SizeReadings& readings) {
    const auto found = std::ranges::find_if(readings, [&](const SizeReading& one) {
      const auto truth = static_cast<double>(one.size);
      return std::abs(static_cast<double>(one.value) - truth) > 1 + 5 * terms.fine_error * truth;
    });
    return found == readings.end() ? 0 : static_cast<std::size_t>(found - readings.begin());
  };
  const SizeReadings readings = sketch.at_sizes(sizes_growing_to(4 * terms.exact_up_to));
  if (const std::size_t place = first_inexact(readings); place > 0) {
    changes.insert(sketch.narrow(readings[place - 1].size, readings[place].size, first_inexact));
  }
}

}  // namespace

std::vector<std::uint64_t> changes_of_representation(const Subject& subject, Duration timeout) {
  const LawTerms& terms = subject.laws.value();
  TrueSizes changes;
  add_changes_of_the_dump(changes, {*subject.target, timeout, "GET"},
                          std::max<std::uint64_t>(2 * terms.registers(), 1000));
  const bool is_end_known = changes.lower_bound(terms.exact_up_to) != changes.end();
  if (terms.exact_up_to > 0 && !is_end_known) {
    add_end_of_exactness(changes, {*subject.target, timeout, "PFCOUNT"}, terms);
  }
  return {changes.begin(), changes.end()};
}

}  // namespace hllcheck::conformance
