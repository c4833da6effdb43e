// The level `estimates`: the hash and the estimator.
#include <fmt/format.h>

#include "conformance/spec/requirements/probes.hpp"
#include "conformance/spec/requirements/topics.hpp"
#include "harness/base/text.hpp"
#include "harness/generate/text_elements.hpp"
#include "hll/estimate.hpp"

namespace hllcheck::conformance {
namespace {

void check_hashes(CheckContext& context) {
  std::vector<std::string> elements{"", "a", "12345678", "user:1001"};
  for (std::size_t length = 1; length <= 33; ++length) {
    elements.emplace_back(length, '\xff');
    elements.push_back(context.random().bytes(length));
  }
  if (context.target().facts().takes_only_text) {  // each length, with high bytes in the tail
    std::erase_if(elements, [](const std::string& element) { return !is_text(element); });
    for (std::size_t length = 0; length <= 33; ++length) {
      elements.push_back(std::string(length, 'x') + "\xc3\xa9");
    }
  }
  for (const std::size_t length : {127U, 128U, 255U, 256U, 4099U, 65535U, 65543U}) {
    const std::string bytes = context.random().bytes(length);
    elements.push_back(context.target().facts().takes_only_text ? to_hex(bytes).substr(length)
                                                                : bytes);
  }
  for (const std::string& element : elements) {
    const hll::Placement placement = hll::place(element);
    // A high rank in a different register converts the key to dense.
    for (Case whole :
         {Case{}, Case{{Step{"PFADD", "k", Argument::element({placement.index ^ 1U, 33})}}}}) {
      whole.add({"PFADD", "k", element});
      add_probe(whole, "k", placement);
      context.judge(Aspect::replies, whole);
    }
  }
}

// One element of each index that has one bit set; then others that differ only in higher bits.
void check_index_bits(CheckContext& context) {
  Case whole;
  for (const std::uint64_t variant :
       {std::uint64_t{0}, ~std::uint64_t{0}, context.random().bits()}) {
    for (std::size_t index = 1; index <= hll::kRegisterCount; index *= 2) {
      whole.add({"PFADD", "k", hll::element_for({index % hll::kRegisterCount, 1}, variant)});
    }
  }
  context.judge(Aspect::replies, whole);
}

void check_ranks(CheckContext& context) {
  for (const std::size_t index : {0U, 5U, 16383U}) {
    Case whole;
    for (std::uint8_t rank = 1; rank < hll::kMaxRank; ++rank) {
      whole.add({"PFADD", "k", hll::element_for({index, rank}, context.random().bits())});
      whole.add({"PFADD", "k", Argument::element({index, rank})});
    }
    context.judge(Aspect::replies, whole);
  }
}

void check_keeps_highest(CheckContext& context) {
  for (const int rank : {2, 32, 33, 50}) {
    context.judge(Aspect::replies,
                  fmt::format("PFADD k element(9,{0}); PFADD k element(9,1); PFADD k "
                              "element(9,{1}); PFADD k element(9,{0}); PFCOUNT k",
                              rank, rank - 1));
  }
}

// Each register of a block is raised by one, so a write that spills into a neighbour is found too.
void check_placements(CheckContext& context) {
  const std::size_t block = context.is_thorough() ? 512 : 8;
  for (std::uint8_t rank = 1; rank <= context.profile().max_rank; ++rank) {
    std::vector<std::size_t> starts{0, context.random().below(hll::kRegisterCount - block),
                                    hll::kRegisterCount - block};
    if (context.is_thorough()) {
      starts.resize(hll::kRegisterCount / block);
      std::generate(starts.begin(), starts.end(),
                    [next = std::size_t{0}, block]() mutable { return block * next++; });
    }
    for (const std::size_t start : starts) {
      Case whole;
      if (rank > 1) {
        whole.add({"PFADD", "k", Argument::elements(start, start + block - 1, rank - 1)});
      }
      for (std::size_t index = start; index < start + block; ++index) {
        whole.add({"PFADD", "k", hll::element_for({index, rank}, ~std::uint64_t{0})});
      }
      whole.add({"PFADD", "k", Argument::elements(start, start + block - 1, rank)});
      context.judge(Aspect::replies, whole);
    }
  }
}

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

Requirements hash_requirements() {
  return {
      {"murmur",
       "PFADD hashes an element with MurmurHash64A and the seed 0xadc83b19, reading unsigned bytes "
       "as little-endian words.",
       check_hashes},
      {"index", "PFADD uses the low 14 bits of an element's hash as the register index.",
       check_index_bits},
      {"rank",
       "PFADD computes an element's rank as 1 plus the number of trailing zeros in the upper 50 "
       "bits of its hash.",
       check_ranks},
      {"top-rank",
       "PFADD can raise a register to the maximum rank of 51.",
       same_replies("PFADD k element(7,50); PFADD k element(7,51); PFADD k element(7,51)"),
       {},
       "Redis 5.0 and later; the maximum is 50 in older versions"},
      {"keeps-highest",
       "PFADD never lowers a register, and replies 0 for a new element whose rank is not higher "
       "than its register.",
       check_keeps_highest},
      {"placements",
       "PFADD can store every rank in a register without changing its neighbours (--thorough tests "
       "all 835,584 combinations).",
       check_placements},
  };
}

Requirements estimate_requirements() {
  Requirements all{
      {"decimal-strings",
       "PFCOUNT returns the same count as Redis for the strings 0 to n-1, for n from 10 to "
       "1,000,000.",
       check_decimal_strings},
      {"small-counts",
       "PFCOUNT uses the same estimator for small counts as for large ones, and does not switch to "
       "linear counting.",
       check_small_counts},
      {"every-magnitude",
       "PFCOUNT uses Ertl's estimator, in double precision and rounded to the nearest integer, for "
       "counts of every size below 2^63.",
       check_magnitudes},
      {"ends",
       "PFCOUNT applies the estimator's two corrections, for registers with rank 0 and for "
       "registers with rank 51.",
       check_estimator_ends},
      {"union",
       "PFCOUNT of several keys estimates the union from the highest rank in each register, and "
       "skips no register.",
       on_pairs("PFCOUNT a b; PFCOUNT b a missing; PFCOUNT a missing"),
       {Feature::union_count}},
      {"merge",
       "PFMERGE keeps the highest rank of each register, so the merged key has the same count as "
       "in Redis.",
       on_pairs("PFMERGE d a; PFMERGE d b; PFCOUNT d; PFCOUNT d a b; PFMERGE a b; PFCOUNT a")},
      {"sequences",
       "Random sequences of PFADD, PFCOUNT and PFMERGE return the same replies as in Redis.",
       sequences_of(Aspect::replies)},
  };
  for (Check& check : all) {
    check.versions = kEstimatorVersions;
  }
  return all;
}

}  // namespace hllcheck::conformance
