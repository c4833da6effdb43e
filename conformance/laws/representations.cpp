#include <algorithm>
#include <cmath>
#include <set>

#include "conformance/laws/laws.hpp"
#include "harness/generate/law_steps.hpp"
#include "harness/run/probes.hpp"

namespace hllcheck::conformance {
namespace {

struct Gauged {
  std::uint64_t size = 0;
  /// The length of the dump, or the count.
  std::int64_t value = 0;
};
using Gauging = std::vector<Gauged>;

/// The place of the first reading after a change; 0 if there is none.
using ChangeFinder = std::function<std::size_t(const Gauging&)>;

class GrowingSketch {
 public:
  GrowingSketch(Target& target, Duration timeout, const char* question)
      : target_(target), timeout_(timeout), question_(question) {}

  /// Empty if the target does not answer.
  Gauging at_sizes(const std::set<std::uint64_t>& sizes) {
    Case whole;
    std::vector<std::size_t> asked_at;
    std::uint64_t added = 0;
    for (const std::uint64_t size : sizes) {
      add_range(whole, "k", {kProbedPrefix, added + 1, size - added});
      added = size;
      asked_at.push_back(whole.steps.size());
      whole.add({question_, "k"});
    }
    Gauging readings;
    if (const auto replies = replies_to(target_, whole, timeout_)) {
      for (const std::uint64_t size : sizes) {
        const hll::Reply& reply = (*replies)[asked_at[readings.size()]];
        readings.push_back({size, reply.type == hll::Reply::Type::integer
                                      ? reply.number
                                      : static_cast<std::int64_t>(reply.text.size())});
      }
    }
    return readings;
  }

  /// Looks ever closer between two sizes.
  std::uint64_t narrow(std::uint64_t before, std::uint64_t after, const ChangeFinder& find) {
    constexpr std::uint64_t kParts = 24;
    while (after > before + 1) {
      std::set<std::uint64_t> sizes;
      for (std::uint64_t part = 0; part <= kParts; ++part) {
        sizes.insert(before + (after - before) * part / kParts);
      }
      const Gauging readings = at_sizes(sizes);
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

std::set<std::uint64_t> sizes_growing_to(std::uint64_t largest) {
  std::set<std::uint64_t> sizes;
  for (std::uint64_t size = 1; size <= largest; size += 1 + size / 12) {
    sizes.insert(size);
  }
  return sizes;
}

std::int64_t growth_before(const Gauging& readings, std::size_t place) {
  return readings[place].value - readings[place - 1].value;
}

std::size_t largest_step(const Gauging& readings) {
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

void add_changes_of_the_dump(std::set<std::uint64_t>& changes, GrowingSketch sketch,
                             std::uint64_t largest) {
  constexpr std::size_t kMostChanges = 6;
  constexpr std::int64_t kMostBytesForAnElement = 16;
  constexpr std::size_t kSteadyReadings = 4;
  const Gauging readings = sketch.at_sizes(sizes_growing_to(largest));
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

void add_end_of_exactness(std::set<std::uint64_t>& changes, GrowingSketch sketch,
                          const LawTerms& terms) {
  const ChangeFinder first_inexact = [&](const Gauging& readings) {
    const auto found = std::ranges::find_if(readings, [&](const Gauged& one) {
      const auto truth = static_cast<double>(one.size);
      return std::abs(static_cast<double>(one.value) - truth) > 1 + 5 * terms.fine_error * truth;
    });
    return found == readings.end() ? 0 : static_cast<std::size_t>(found - readings.begin());
  };
  const Gauging readings = sketch.at_sizes(sizes_growing_to(4 * terms.exact_up_to));
  if (const std::size_t place = first_inexact(readings); place > 0) {
    changes.insert(sketch.narrow(readings[place - 1].size, readings[place].size, first_inexact));
  }
}

}  // namespace

std::vector<std::uint64_t> changes_of_representation(const Subject& subject, Duration timeout) {
  const LawTerms& terms = subject.laws.value();
  std::set<std::uint64_t> changes;
  add_changes_of_the_dump(changes, {*subject.target, timeout, "GET"},
                          std::max<std::uint64_t>(2 * terms.registers(), 1000));
  const bool is_end_known = changes.lower_bound(terms.exact_up_to) != changes.end();
  if (terms.exact_up_to > 0 && !is_end_known) {
    add_end_of_exactness(changes, {*subject.target, timeout, "PFCOUNT"}, terms);
  }
  return {changes.begin(), changes.end()};
}

}  // namespace hllcheck::conformance
