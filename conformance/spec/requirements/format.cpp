#include <fmt/format.h>

#include <cmath>
#include <set>

#include "conformance/spec/requirements/probes.hpp"
#include "conformance/spec/requirements/topics.hpp"
#include "harness/case/case_file.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

// The value is loaded, written again, and then read through PFADD at these registers.
void read_value(CheckContext& context, const std::string& value, std::vector<std::size_t> indexes) {
  const hll::Registers registers = hll::parse(value)->registers;
  indexes.insert(indexes.end(), {0, hll::kRegisterCount - 1});
  Case whole{{Step{"SET", "k", Argument(fold(value))}, Step{"PFADD", "k"}}};
  for (const std::size_t index : std::set(indexes.begin(), indexes.end())) {
    add_probe(whole, "k", {index, registers[index]});
  }
  if (!context.has(Feature::dump) && !context.has(Feature::changed)) {
    throw Unsupported(
        "hllcheck cannot read the registers back, because the target can neither dump a value nor "
        "report whether an add changed it");
  }
  context.judge(Aspect::registers, whole);
}

void check_small_writes(CheckContext& context) {
  for (const std::uint32_t run : kEdgeRuns) {
    context.judge(
        Aspect::registers,
        fmt::format("PFADD k element({},32); PFADD k element(0..4,1); PFADD k element(16383,17)",
                    run - 1));
  }
  for (int rank = 1; rank <= hll::kMaxRank; ++rank) {
    context.judge(Aspect::registers, fmt::format("PFADD k element(100..105,{})", rank));
  }
}

// A different estimator may cache a slightly different number. A cached count that was not updated
// is far outside the tolerance, because it covers only half of the elements.
void check_written_cache(CheckContext& context) {
  for (const char* text : {"PFADD k number(1..20); PFCOUNT k; PFADD k number(21..40)",
                           "PFADD k number(1..9000); PFCOUNT k; PFADD k number(9001..18000)",
                           "PFADD k number(1..20); PFCOUNT k; PFADD s number(21..40); PFMERGE k s",
                           "PFADD k number(1..500); PFCOUNT k"}) {
    Case whole = case_of(std::string(text) + "; GET k");
    if (!context.admits(whole)) {
      continue;
    }
    const hll::Result<hll::Value> value = hll::parse(context.observe(whole).back().text);
    if (!value) {
      context.fail(whole,
                   {Kind::state, "a valid value", std::string(describe(value.error().damage))});
    }
    const auto count = static_cast<double>(hll::estimate(value->registers).value_or(0));
    if (!value->header.stale &&
        std::abs(static_cast<double>(value->header.cached_count) - count) > 1 + count / 20) {
      context.fail(whole, {Kind::estimate,
                           fmt::format("a cached count that is marked stale or is about {}", count),
                           fmt::format("a cached count of {} that is not marked stale",
                                       value->header.cached_count)});
    }
  }
}

void check_dense_reads(CheckContext& context) {
  for (std::uint8_t rank = 1; rank <= hll::kMaxRank; ++rank) {
    hll::Registers registers{};
    for (const std::size_t index : {0U, 5U, 10U, 15U, 16383U}) {
      registers[index] = rank;
    }
    read_value(context, dense_value(registers), {1, 4, 5, 10, 15, 16});
  }
  for (int round = 0; round < 20; ++round) {
    const std::size_t index = random_index(context.random());
    read_value(context, dense_value(random_registers(context.random(), 48)), {index});
  }
}

void check_sparse_reads(CheckContext& context) {
  for (const std::uint32_t run : kEdgeRuns) {
    hll::Value value;
    const auto rank = static_cast<std::uint8_t>(1 + run % hll::sparse::kMaxValue);
    std::fill_n(value.registers.begin() + run % hll::kRegisterCount,
                std::min<std::size_t>(1 + run % 6, hll::kRegisterCount - run), rank);
    const std::string bytes = hll::serialize(value);
    read_value(context, bytes, opcode_edges(bytes));
  }
  for (std::uint8_t rank = 1; rank <= hll::sparse::kMaxValue; ++rank) {
    Opcodes opcodes{hll::sparse::opcode_for(rank, 1 + rank % 4U)};
    pad_with_zeros(opcodes);
    read_value(context, sparse_value(opcodes), {1, 2, 3, 4});
  }
}

void check_longer_forms(CheckContext& context) {
  read_value(context,
             sparse_value(Opcodes{{hll::sparse::Kind::xzero, 0, 3},
                                  hll::sparse::opcode_for(2, 1),
                                  hll::sparse::opcode_for(2, 1),
                                  hll::sparse::opcode_for(0, 1),
                                  hll::sparse::opcode_for(0, 16378)}),
             {2, 3, 4, 5});
  for (int round = 0; round < 60; ++round) {
    const std::string value = sparse_value(random_opcodes(context.random(), 12));
    read_value(context, value, opcode_edges(value));
  }
}

void check_long_sparse(CheckContext& context) {
  for (const hll::sparse::Opcode single : Opcodes{{hll::sparse::Kind::xzero, 0, 1},
                                                  hll::sparse::opcode_for(0, 4),
                                                  hll::sparse::opcode_for(3, 1)}) {
    read_value(context, repeated_opcode(single, hll::kRegisterCount / single.run).bytes(), {9000});
  }
}

void check_reserved_ignored(CheckContext& context) {
  const hll::Header header{.reserved = {0x01, 0x80, 0xff}};
  read_value(context, hll::serialize({header}), {});
  read_value(context, dense_value(all_registers_at(2), header), {});
}

void check_loaded_merges(CheckContext& context) {
  const auto any_value = [&](bool dense) {
    return dense ? dense_value(random_registers(context.random(), 48))
                 : sparse_value(random_opcodes(context.random(), 40));
  };
  for (int round = 0; round < 40; ++round) {
    Case whole{
        {Step{"SET", "a", any_value(round % 2 == 0)}, Step{"SET", "b", any_value(round % 4 < 2)}}};
    whole.add_all(case_of("PFMERGE d a; PFMERGE e a b; PFMERGE a b; PFADD a element(0..15,1)"));
    context.judge(Aspect::registers, whole);
  }
}

void check_get_and_set(CheckContext& context) {
  for (const std::string& value : {sparse_value(random_opcodes(context.random(), 300)),
                                   dense_value(random_registers(context.random(), 48))}) {
    context.judge(Aspect::registers, with_value(value, case_of("GET k; STRLEN k; PFMERGE d k")));
  }
}

}  // namespace

Requirements format_requirements() {
  const Requirements writing{
      {"writes-header",
       "A stored value starts with HYLL, an encoding byte (0 for dense, 1 for sparse), three "
       "reserved bytes and the cached count.",
       judged(Aspect::registers, "PFADD k; PFADD k a")},
      {"writes-small",
       "After PFADD of a few elements, Redis can read the stored value and finds the correct "
       "registers in it.",
       check_small_writes},
      {"writes-large",
       "After PFADD of up to 100,000 elements, Redis can read the stored value and finds the "
       "correct registers in it.",
       judged(Aspect::registers,
              "PFADD k number(1..1000); PFADD k number(1001..3000); PFADD k number(3001..100000); "
              "PFADD k element(0..16383,31); PFADD k element(0..16383,50)")},
      {"writes-merges",
       "After PFMERGE, Redis can read the stored value and finds the correct registers in it.",
       judged(Aspect::registers,
              "PFADD a number(1..50); PFADD b number(40..90); PFADD c number(1..20000); "
              "PFMERGE d a b; PFMERGE e c; PFMERGE a c; PFMERGE c b; PFMERGE f")},
      {"writes-true-cache",
       "After PFADD, PFCOUNT or PFMERGE, the cached count is either marked stale or within about "
       "5% of the registers' estimate.",
       check_written_cache},
  };
  const Requirements reading{
      {"reads-dense",
       "PF commands can read a dense value: 12,304 bytes, in which register i is bits 6i to 6i+5 "
       "after the header, low bit first.",
       check_dense_reads},
      {"reads-sparse",
       "PF commands can read a sparse value: ZERO, XZERO and VAL opcodes whose runs total 16,384 "
       "registers.",
       check_sparse_reads},
      {"reads-any-spelling",
       "PF commands can read sparse values that are not in their shortest form, such as an XZERO "
       "of 3 registers or a run split in two.",
       check_longer_forms},
      {"reads-long-sparse",
       "PF commands can read a sparse value that is longer than hll-sparse-max-bytes.",
       check_long_sparse},
      {"ignores-reserved", "PF commands accept any content in the reserved header bytes 5 to 7.",
       check_reserved_ignored},
      {"ignores-stale-count",
       "PFCOUNT ignores a cached count that is marked stale (its top bit is set).",
       same_replies("SET k x'48594c4c01000000e703000000000080'+x'60f38050b1844bfb80425a'; "
                    "PFCOUNT k")},
      {"merges-loaded",
       "PFMERGE computes the correct registers from sparse and dense values that were stored with "
       "SET.",
       check_loaded_merges},
  };
  Requirements all = needing(Feature::dump, writing);
  extend(all, needing(Feature::load, reading));
  extend(all, {
                  {"carried-by-get-and-set",
                   "GET returns exactly the bytes of a HyperLogLog that SET stored, including "
                   "non-ASCII bytes, and PFMERGE can use the value.",
                   check_get_and_set,
                   {Feature::dump, Feature::keyspace}},
                  {"sequences",
                   "Random sequences of PFADD, PFCOUNT and PFMERGE store values with the same "
                   "registers as in Redis.",
                   sequences_of(Aspect::registers),
                   {Feature::dump}},
              });
  return all;
}

}  // namespace hllcheck::conformance
