#include "harness/generate/sweep.hpp"
#include "harness/generate/values.hpp"

namespace hllcheck::harness {

using hll::sparse::opcode_for;

static void on_each(Cases& cases, const Argument& value, const std::vector<Case>& paths) {
  for (const Case& path : paths) {
    cases.push_back(with_value(value, path));
  }
}

void sweep_header_bytes(Cases& cases) {
  const Case uses{{Step{"PFCOUNT", "k", "k"}, Step{"PFMERGE", "d", "k"}, Step{"PFCOUNT", "k"},
                   Step{"PFADD", "k", "a"}, Step{"PFMERGE", "k", "d"},
                   Step{"PFADD", "k", Argument::element({1, 33})}}};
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
    on_each(cases, sparse.substr(0, length), whole_walks());
  }
  const std::string fresh = dense_value({}, {.cached_count = 7, .stale = false});
  for (const std::string& value :
       {std::string(), std::string("7"), std::string("9223372036854775807"), std::string("HYLL"),
        dense.substr(0, hll::kHeaderSize), dense.substr(0, hll::kDenseSize - 1), dense + '\0',
        fresh + '\0'}) {
    on_each(cases, value, all_paths());
  }
}

void sweep_types(Cases& cases) {
  for (const Step& maker : {Step{"LPUSH", "k", "a"}, Step{"SADD", "k", "a"}, Step{"SADD", "k", "1"},
                            Step{"HSET", "k", "a", "b"}, Step{"ZADD", "k", "1", "a"},
                            Step{"XADD", "k", "1", "a", "b"}}) {
    for (const Case& path : all_paths()) {
      Case whole{{maker}};
      whole.add_all(path);
      whole.add({"TYPE", "k"});
      cases.push_back(std::move(whole));
    }
  }
}

// Which key's error is the reply, and what the keys before it leave behind.
static void sweep_key_orders(Cases& cases) {
  const std::string valid = hll::serialize({});
  const std::vector<Step> makers{{"DEL", "k"},
                                 {"PFADD", "k", "a"},
                                 {"PFADD", "k", Argument::element({1, 33})},
                                 {"SADD", "k", "a"},
                                 {"SET", "k", "text"},
                                 {"SET", "k", valid.substr(0, hll::kHeaderSize) + '\x83'},
                                 {"SET", "k", valid + '\0'}};
  for (const Step& first : makers) {
    for (Step second : makers) {
      second[1] = "j";
      cases.push_back(
          Case{{first, second, Step{"PFCOUNT", "k", "j"}, Step{"PFCOUNT", "m", "n"},
                Step{"PFMERGE", "d", "k", "j"}, Step{"PFMERGE", "e"}, Step{"PFMERGE", "k", "j"}}});
    }
  }
}

static void sweep_arguments(Cases& cases) {
  for (const Step& step : {Step{"PFADD"}, Step{"PFCOUNT"}, Step{"PFMERGE"}, Step{"PFDEBUG"},
                           Step{"PFSELFTEST", "k"}}) {
    cases.push_back(Case{{step}});
  }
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
  for (const hll::sparse::Opcode last : {opcode_for(0, 1), opcode_for(0, 64), opcode_for(0, 65),
                                         opcode_for(1, 1), opcode_for(32, 4)}) {
    for (const std::uint64_t end : {kAll - 1, kAll + 1, kAll + last.run, kAll + last.run + 1}) {
      on_each(cases, sparse_value(zeros_then(end - last.run, {last})), all_paths());
    }
  }
  for (const std::uint64_t zeros : {kAll - 2, kAll - 1, kAll}) {
    on_each(cases, sparse_value(zeros_then(zeros, {})) + '\x40', all_paths());
  }
  on_each(cases, sparse_value({}), all_paths());
  on_each(cases, sparse_value({}, {.cached_count = 7, .stale = false}), all_paths());
  on_each(cases, sparse_value(zeros_then(kAll - 1, {opcode_for(0, 1), opcode_for(3, 1)})),
          all_paths());
  for (const int forged : {52, 62, 63}) {
    hll::Registers registers = all_registers_at(40);
    std::fill_n(registers.begin(), 9000, forged);
    on_each(cases, dense_value(registers), all_paths());
  }
}

// A total that a narrow integer takes for 16,384, or for a place far outside the registers.
void sweep_totals(Cases& cases) {
  const hll::sparse::Opcode xzero = opcode_for(0, hll::sparse::kMaxXzeroRun);
  const hll::sparse::Opcode zero = opcode_for(0, hll::sparse::kMaxZeroRun);
  const hll::sparse::Opcode val = opcode_for(1, hll::sparse::kMaxValRun);
  const auto sweep_total = [&](hll::sparse::Opcode opcode, unsigned bits) {
    const std::uint64_t total = std::uint64_t{1} << bits;
    on_each(cases, repeated_opcode(opcode, total / opcode.run, {val}), whole_walks());
    on_each(cases, repeated_opcode(opcode, (total + hll::kRegisterCount) / opcode.run),
            whole_walks());
  };
  for (const unsigned bits : {15U, 16U, 20U}) {
    for (const hll::sparse::Opcode opcode : {xzero, zero, val}) {
      sweep_total(opcode, bits);
    }
  }
  sweep_total(xzero, 31);
  sweep_total(xzero, 32);
  // Six times 2^31 is 0 again in 32 bits, so a dense offset is far out only for other totals.
  on_each(cases, repeated_opcode(xzero, hll::kWrappingTotal / xzero.run * 9 / 8, {val}),
          whole_walks());
  const std::uint64_t just_under = hll::kWrappingTotal / xzero.run - 1;
  on_each(cases, repeated_opcode(xzero, just_under, {opcode_for(0, xzero.run - 1), val}),
          whole_walks());
  // 32 MiB each, so only once for each of the three loops that a server has.
  const Argument small_steps = repeated_opcode(zero, hll::kWrappingTotal / zero.run, {val});
  for (const std::size_t walk : {0U, 2U, 3U}) {
    cases.push_back(with_value(small_steps, whole_walks().at(walk)));
  }
}

std::vector<Case> sweep_of_bad_input() {
  std::vector<Case> cases;
  for (const auto sweep : {sweep_header_bytes, sweep_strings, sweep_types, sweep_key_orders,
                           sweep_arguments, sweep_bodies, sweep_totals}) {
    sweep(cases);
  }
  return cases;
}

}  // namespace hllcheck::harness
