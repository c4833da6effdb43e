#include "hll/estimate.hpp"

#include <fmt/format.h>

#include "conformance/spec/requirements/probes.hpp"
#include "conformance/spec/requirements/topics.hpp"

namespace hllcheck::conformance {
namespace {

void check_decimal_strings(CheckContext& context) {
  Case whole;
  std::uint64_t added = 0;
  for (const std::uint64_t size : {10U, 1000U, 10000U, 40000U, 45000U, 60000U, 100000U, 1000000U}) {
    for (; added < size; added = std::min(added + 100000, size)) {
      whole.add({"PFADD", "k", Argument::numbers("", added, std::min(added + 100000, size) - 1)});
    }
    whole.add({"PFCOUNT", "k"});
    if (size == 1000 || size >= 100000) {  // a small example, if there is one
      context.judge(Aspect::replies, whole);
    }
  }
}

void check_small_counts(CheckContext& context) {
  for (const int rank : {1, 2, 20}) {
    for (const int registers : {1, 16, 127, 128, 129, 300, 1000, 5000, 12000, 16000}) {
      context.judge(Aspect::replies,
                    fmt::format("PFADD k element(0..{},{}); PFCOUNT k", registers - 1, rank));
    }
  }
}

// The estimate depends on the histogram alone, and sorted registers make a short case.
void count_registers(CheckContext& context, hll::Registers registers) {
  if (!hll::estimate(registers, context.profile().estimator)) {
    return;
  }
  std::sort(registers.begin(), registers.end());
  context.judge(Aspect::replies, Case{{raising_to("k", registers), Step{"PFCOUNT", "k"}}});
}

void check_magnitudes(CheckContext& context) {
  const double step = context.is_thorough() ? 0.25 : 1.5;
  for (int steps = 0; 8 + steps * step < 62.5; ++steps) {
    count_registers(context, registers_of_magnitude(context.random(), 8 + steps * step));
  }
}

void check_estimator_ends(CheckContext& context) {
  for (const auto& [most, few] : {std::pair{20, 0}, {47, 51}, {51, 36}}) {
    for (const int count : {1, 2, 300, 8000}) {
      hll::Registers registers = all_registers_at(static_cast<std::uint8_t>(most));
      std::fill_n(registers.begin(), count, few);
      count_registers(context, registers);
    }
  }
}

// Sparse and dense on either side, and runs of every length up to that of a vector register.
Checker on_pairs(const char* uses) {
  return [uses](CheckContext& context) {
    const auto striped = [&](std::size_t width, std::uint8_t top) {
      hll::Registers registers{};
      for (std::size_t index = 0; index < registers.size(); ++index) {
        registers[index] = index % width == 0
                               ? static_cast<std::uint8_t>(context.random().between(0, top))
                               : registers[index - 1];
      }
      return registers;
    };
    const auto unite = [&](Step first, Step second) {
      Case whole{{std::move(first), std::move(second)}};
      whole.add_all(case_of(uses));
      context.judge(Aspect::replies, whole);
    };
    const Argument dense = Argument::element({9000, 33});
    for (const std::size_t start : {0U, 8U, 8184U, 16368U}) {
      const Argument run = Argument::elements(start, start + 15, 1);
      unite({"PFADD", "a", run}, {"PFADD", "b", Argument::elements(start, start + 7, 2)});
      unite({"PFADD", "a", run, dense}, {"PFADD", "b", "x"});
      unite({"PFADD", "a", "x"}, {"PFADD", "b", run, dense});
    }
    for (const std::size_t width : {257U, 33U, 3U}) {
      Step first = raising_to("a", striped(width, 40));
      unite(std::move(first), raising_to("b", striped(width + 2, 47)));
    }
  };
}

}  // namespace

Topic estimate_topic() {
  return {
      "estimate",
      Level::estimates,
      "The estimate",
      {
          {"decimal-strings",
           "The counts of the strings 0 to n-1 are those of Redis, from n = 10 to a million.",
           check_decimal_strings,
           {},
           "Ertl from 5.0; LogLog-Beta in 4.0; the classic one before"},
          {"small-counts",
           "Small counts come from the same estimator as large ones, not from linear counting.",
           check_small_counts,
           {},
           "Ertl from 5.0; LogLog-Beta in 4.0; the classic one before"},
          {"every-magnitude",
           "The estimator is Ertl's, in doubles and rounded to nearest, for every count below "
           "2^63.",
           check_magnitudes,
           {},
           "Ertl from 5.0; LogLog-Beta in 4.0; the classic one before"},
          {"ends",
           "Registers at 0 and at 51 enter the estimate through its two corrections.",
           check_estimator_ends,
           {},
           "Ertl from 5.0; LogLog-Beta in 4.0; the classic one before"},
          {"union",
           "A union is estimated from the highest rank of each register, with none dropped.",
           on_pairs("PFCOUNT a b; PFCOUNT b a missing; PFCOUNT a missing"),
           {Feature::union_count},
           "Ertl from 5.0; LogLog-Beta in 4.0; the classic one before"},
          {"merge",
           "PFMERGE leaves each register at its highest rank, in its own place.",
           on_pairs("PFMERGE d a; PFMERGE d b; PFCOUNT d; PFCOUNT d a b; PFMERGE a b; PFCOUNT a"),
           {},
           "Ertl from 5.0; LogLog-Beta in 4.0; the classic one before"},
          {"sequences",
           "Any sequence of adds, counts and merges gets Redis's replies.",
           sequences_of(Aspect::replies),
           {},
           "Ertl from 5.0; LogLog-Beta in 4.0; the classic one before"},
      }};
}

}  // namespace hllcheck::conformance
