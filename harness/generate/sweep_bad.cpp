#include "harness/generate/sweep.hpp"

namespace hllcheck::harness {

void sweep_header_bytes(Cases& cases) {
  const Case uses = parse_steps(
      "PFCOUNT k k; PFMERGE d k; PFCOUNT k; PFADD k a; PFMERGE k d; PFADD k element(1,33)");
  for (const std::string& valid : {hll::serialize({}), dense_value({})}) {
    for (std::size_t at = 0; at < hll::kHeaderSize; ++at) {
      for (const int flip : {0x01, 0x02, 0x20, 0x80, 0xff}) {
        std::string value = valid;
        value[at] = static_cast<char>(value[at] ^ flip);
        cases.push_back(with_value(value, uses));
      }
    }
  }
}

void sweep_strings(Cases& cases) {
  const std::string sparse = hll::serialize({});
  const std::string dense = dense_value({});
  for (std::size_t length = 0; length < sparse.size(); ++length) {
    add_with_each_path(cases, sparse.substr(0, length), whole_walks());
  }
  const std::string fresh = dense_value({}, {.cached_count = 7, .stale = false});
  for (const std::string& value :
       {std::string(), std::string("7"), std::string("9223372036854775807"), std::string("HYLL"),
        dense.substr(0, hll::kHeaderSize), dense.substr(0, hll::kDenseSize - 1), dense + '\0',
        fresh + '\0'}) {
    add_with_each_path(cases, value, all_paths());
  }
}

void sweep_types(Cases& cases) {
  for (const char* maker :
       {"LPUSH k a", "SADD k a", "SADD k 1", "HSET k a b", "ZADD k 1 a", "XADD k 1 a b"}) {
    for (const Case& path : all_paths()) {
      cases.push_back(parse_steps(maker + (";" + to_text(path)) + "TYPE k"));
    }
  }
}

// Two keys in every state: the reply must name the right key's error, and the keys before it must
// be left in the right state.
static void sweep_key_orders(Cases& cases) {
  const std::string valid = hll::serialize({});
  const std::vector<Step> makers{{"DEL", "k"},
                                 {"PFADD", "k", "a"},
                                 {"PFADD", "k", Argument::element({1, 33})},
                                 {"SADD", "k", "a"},
                                 {"SET", "k", "text"},
                                 {"SET", "k", valid.substr(0, hll::kHeaderSize) + '\x83'},
                                 {"SET", "k", valid + '\0'}};
  const Case uses = parse_steps("PFCOUNT k j; PFCOUNT m n; PFMERGE d k j; PFMERGE e; PFMERGE k j");
  for (const Step& first : makers) {
    for (Step second : makers) {
      second[1] = "j";
      cases.emplace_back(Case{{first, second}}).add_all(uses);
    }
  }
}

static void sweep_arguments(Cases& cases) {
  extend(cases,
         mapped(std::array{"PFADD", "PFCOUNT", "PFMERGE", "PFDEBUG", "PFSELFTEST k"}, parse_steps));
  for (const char* action : {"encoding", "decode", "todense", "getreg", "simd", "nonsense", ""}) {
    for (const Step& step : {Step{"PFDEBUG", action}, Step{"PFDEBUG", action, "k"},
                             Step{"PFDEBUG", action, "k", "k"}}) {
      cases.push_back(with_value(hll::serialize({}), Case{{step}}));
    }
  }
}

static Opcodes zeros_then(std::uint64_t zeros, const Opcodes& rest) {
  Opcodes opcodes;
  pad_with_zeros(opcodes, zeros);
  extend(opcodes, rest);
  return opcodes;
}

// Each kind of opcode ends just before, at, and just after the last register.
void sweep_bodies(Cases& cases) {
  constexpr std::uint64_t kAll = hll::kRegisterCount;
  for (const Opcode last : {opcode_for(0, 1), opcode_for(0, 64), opcode_for(0, 65),
                            opcode_for(1, 1), opcode_for(32, 4)}) {
    for (const std::uint64_t end : {kAll - 1, kAll + 1, kAll + last.run, kAll + last.run + 1}) {
      add_with_each_path(cases, sparse_value(zeros_then(end - last.run, {last})), all_paths());
    }
  }
  for (const std::uint64_t zeros : {kAll - 2, kAll - 1, kAll}) {
    add_with_each_path(cases, sparse_value(zeros_then(zeros, {})) + '\x40', all_paths());
  }
  add_with_each_path(cases, sparse_value({}), all_paths());
  add_with_each_path(cases, sparse_value({}, {.cached_count = 7, .stale = false}), all_paths());
  add_with_each_path(
      cases, sparse_value(zeros_then(kAll - 1, {opcode_for(0, 1), opcode_for(3, 1)})), all_paths());
  for (const int forged : {52, 62, 63}) {
    hll::Registers registers = all_registers_at(40);
    std::fill_n(registers.begin(), 9000, forged);
    add_with_each_path(cases, dense_value(registers), all_paths());
  }
}

// Totals that overflow a narrow integer to 16,384, or to an index far outside the registers.
void sweep_totals(Cases& cases) {
  const Opcode xzero = opcode_for(0, hll::sparse::kMaxXzeroRun);
  const Opcode zero = opcode_for(0, hll::sparse::kMaxZeroRun);
  const Opcode val = opcode_for(1, hll::sparse::kMaxValRun);
  const auto sweep_total = [&](Opcode opcode, unsigned bits) {
    const std::uint64_t total = std::uint64_t{1} << bits;
    add_with_each_path(cases, repeated_opcode(opcode, total / opcode.run, {val}), whole_walks());
    add_with_each_path(cases, repeated_opcode(opcode, (total + hll::kRegisterCount) / opcode.run),
                       whole_walks());
  };
  for (const unsigned bits : {15U, 16U, 20U}) {
    for (const Opcode opcode : {xzero, zero, val}) {
      sweep_total(opcode, bits);
    }
  }
  sweep_total(xzero, 31);
  sweep_total(xzero, 32);
  // Six times 2^31 is 0 again in 32 bits, so a dense offset is far out only for other totals.
  add_with_each_path(cases, repeated_opcode(xzero, hll::kWrappingTotal / xzero.run * 9 / 8, {val}),
                     whole_walks());
  const std::uint64_t just_under = hll::kWrappingTotal / xzero.run - 1;
  add_with_each_path(cases, repeated_opcode(xzero, just_under, {opcode_for(0, xzero.run - 1), val}),
                     whole_walks());
}

void sweep_totals_of_short_runs(Cases& cases) {
  const Opcode zero = opcode_for(0, hll::sparse::kMaxZeroRun);
  const Opcode val = opcode_for(1, hll::sparse::kMaxValRun);
  add_with_each_path(cases, repeated_opcode(zero, hll::kWrappingTotal / zero.run, {val}),
                     distinct_walks());
}

Cases sweep_of_bad_input() {
  Cases cases;
  for (const auto sweep : {sweep_header_bytes, sweep_strings, sweep_types, sweep_key_orders,
                           sweep_arguments, sweep_bodies, sweep_totals}) {
    sweep(cases);
  }
  return cases;
}

}  // namespace hllcheck::harness
