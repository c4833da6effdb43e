#include "harness/generate/sweep.hpp"
#include "hll/dense.hpp"

namespace hllcheck::harness {

static const Case& count_and_merge() {
  static const Case kSteps = parse_steps("PFCOUNT k; PFCOUNT k missing; PFMERGE d k; PFCOUNT d");
  return kSteps;
}

// Four neighbours sit in the four ways that a dense register can straddle bytes.
static void sweep_ranks(Cases& cases) {
  for (std::uint8_t rank = 1; rank <= hll::kMaxRank; ++rank) {
    for (const bool dense : {false, true}) {
      Case whole = dense ? with_value(dense_value(all_registers_at(rank - 1)), {}) : Case{};
      whole.add({"PFADD", "k", Argument::element({0, rank})});
      whole.add({"PFADD", "k", Argument::element({kLastRegister, rank})});
      whole.add({"PFADD", "k", Argument::elements(1000, 1004, rank)});
      whole.add({"PFCOUNT", "k"});
      whole.add({"PFADD", "k", Argument::elements(1000, 1004, rank)});
      // The hash's other bits all set, where element() leaves them clear.
      whole.add({"PFADD", "k", hll::element_for({2000, rank}, ~std::uint64_t{0})});
      whole.add_all(count_and_merge());
      cases.push_back(std::move(whole));
    }
  }
}

// Every pair of ranks is compared in some register, by adding and by merging.
void sweep_rank_pairs(Cases& cases) {
  for (const hll::Encoding encoding : {hll::Encoding::sparse, hll::Encoding::dense}) {
    const std::size_t ranks =
        1U + (encoding == hll::Encoding::dense ? hll::kMaxRank : hll::sparse::kMaxValue);
    hll::Value held{{encoding}};
    hll::Value brought{{encoding}};
    for (std::size_t index = 0; index < ranks * ranks; ++index) {
      held.registers[index] = static_cast<std::uint8_t>(index % ranks);
      brought.registers[index] = static_cast<std::uint8_t>(index / ranks);
    }
    Step add{"PFADD", "k"};
    for (std::uint8_t rank = 1; rank < static_cast<std::uint8_t>(ranks); ++rank) {
      add.push_back(Argument::elements(rank * ranks, (rank + 1U) * ranks - 1, rank));
    }
    cases.push_back(with_value(hll::serialize(held), Case{{add}}));
    cases.push_back(
        with_value(hll::serialize(held), Case{{Step{"SET", "s", hll::serialize(brought)}}}));
    cases.back().add_all(parse_steps("PFMERGE d s k; PFCOUNT k s; PFMERGE k s"));
  }
}

static void sweep_every_register(Cases& cases) {
  const auto add = [&](const std::string& steps) {
    cases.emplace_back(parse_steps(steps)).add_all(count_and_merge());
  };
  for (const std::string all : {"0..16383,1", "16383..0,32", "0..16383,49", "16383..0,50"}) {
    add("PFADD k element(" + all + ")");
  }
  add("CONFIG SET hll-sparse-max-bytes 100000; PFADD k element(16383..0,2)");
  for (const int last : {9, 999, 1682, 1683, 9999, 44999, 99999}) {
    add("PFADD k 'e'+number(0.." + std::to_string(last) + ")");
  }
}

// `run` stands at the start or the end of a value, and is edited at and near each of its ends.
static void sweep_run(Cases& cases, Opcode run) {
  for (const bool at_end : {false, true}) {
    Opcodes opcodes{run};
    pad_with_zeros(opcodes);
    if (at_end) {
      std::swap(opcodes.front(), opcodes.back());
    }
    const std::size_t start = at_end ? hll::kRegisterCount - run.run : 0;
    Case whole = with_value(sparse_value(opcodes), count_and_merge());
    for (const std::uint32_t into : {0U, 1U, run.run / 2, run.run - 2, run.run - 1}) {
      if (into < run.run) {
        const auto rank = static_cast<std::uint8_t>(run.value + 1);
        whole.add({"SET", "k", sparse_value(opcodes)});
        whole.add({"PFADD", "k", Argument::element({start + into, rank})});
      }
    }
    whole.add({"SET", "k", sparse_value(opcodes)});
    whole.add({"PFADD", "k", Argument::element({9000, 40})});
    cases.push_back(std::move(whole));
  }
}

void sweep_runs(Cases& cases) {
  for (const std::uint32_t run : kEdgeRuns) {
    sweep_run(cases, {OpcodeKind::xzero, 0, run});
    if (run <= hll::sparse::kMaxZeroRun) {
      sweep_run(cases, {OpcodeKind::zero, 0, run});
    }
  }
  for (std::uint32_t run = 1; run <= hll::sparse::kMaxValRun; ++run) {
    for (const int value : {1, 16, 17, 31, 32}) {
      sweep_run(cases, {OpcodeKind::val, static_cast<std::uint8_t>(value), run});
    }
  }
}

static void sweep_longest_spellings(Cases& cases) {
  for (const Opcode single :
       Opcodes{{OpcodeKind::xzero, 0, 1}, {OpcodeKind::zero, 0, 1}, {OpcodeKind::val, 1, 1}}) {
    for (const Case& path : all_paths()) {
      // A server walks its destination once for each register that is set, which takes a second.
      const Step& last = path.steps.back();
      if (single.value == 0 || last[0] != Argument("PFMERGE") || last[1] != Argument("k")) {
        cases.push_back(with_value(repeated_opcode(single, hll::kRegisterCount), path));
      }
    }
  }
}

// A sparse value may be as long as a dense one.
static void sweep_dense_length(Cases& cases) {
  const Opcode single{OpcodeKind::val, 1, 1};
  const std::uint32_t singles = hll::dense::kBodySize - 2;
  const Opcodes rest{opcode_for(0, hll::sparse::kMaxXzeroRun - singles)};
  add_with_each_path(cases, repeated_opcode(single, singles, rest), whole_walks());
}

// Edits of each kind of zero run that change the length of a value of `size` bytes by -1 to 3.
static void sweep_edits_of_size(Cases& cases, std::uint32_t size, const Case& setting) {
  const std::uint32_t singles = size - 22;
  const Argument value = repeated_opcode({OpcodeKind::zero, 0, 1}, singles,
                                         {{OpcodeKind::xzero, 0, 1},
                                          opcode_for(0, 65),
                                          opcode_for(0, hll::sparse::kMaxXzeroRun - singles - 66)});
  const std::array<std::size_t, 6> indexes{0,   singles, singles + 1, singles + 66, singles + 67,
                                           9000};
  for (const bool by_merging : {false, true}) {
    Case whole;
    for (const std::size_t index : indexes) {
      whole.add({"PFADD", "s" + std::to_string(index), Argument::element({index, 1})});
    }
    whole.add_all(setting);
    for (const std::size_t index : indexes) {
      whole.add({"SET", "k", value});
      whole.add(by_merging ? Step{"PFMERGE", "k", "s" + std::to_string(index)}
                           : Step{"PFADD", "k", Argument::element({index, 1})});
    }
    cases.push_back(std::move(whole));
  }
}

// Sixteen sizes in a row cover every way in which an allocator rounds a small value up.
void sweep_limits(Cases& cases) {
  for (std::uint32_t size = 2995; size <= 3002; ++size) {
    sweep_edits_of_size(cases, size, {});
  }
  for (const std::uint32_t size : {std::uint32_t{hll::kDenseSize}, 16300U}) {
    sweep_edits_of_size(cases, size, Case{{set_sparse_limit(size + 1)}});
  }
  const Argument longest = repeated_opcode({OpcodeKind::xzero, 0, 1}, 16380, {opcode_for(0, 4)});
  for (const std::uint64_t limit : {1ULL << 16U, 1ULL << 31U, 1ULL << 32U}) {
    cases.push_back(with_value(longest, Case{{set_sparse_limit(limit)}}));
    cases.back().add({"PFADD", "k", Argument::element({16381, 1})});
  }
  for (std::uint32_t size = 23; size < 23 + 16; ++size) {
    for (std::uint32_t limit = size - 2; limit <= size + 3; ++limit) {
      sweep_edits_of_size(cases, size, Case{{set_sparse_limit(limit)}});
    }
  }
}

void sweep_cached_counts(Cases& cases) {
  const Case uses = parse_steps("PFCOUNT k; PFCOUNT k k; PFADD k; PFADD k a; PFCOUNT k; PFCOUNT k");
  for (unsigned bit = 0; bit < 63; ++bit) {
    const hll::Header header{.cached_count = std::uint64_t{1} << bit, .stale = false};
    const Argument value = bit % 2 == 0 ? hll::serialize({header}) : dense_value({}, header);
    cases.push_back(with_value(value, uses));
  }
}

// A cached count of 0, or one that equals that of the other key, may trigger a wrong shortcut.
static void sweep_misleading_caches(Cases& cases) {
  hll::Registers registers{};
  std::fill_n(&registers[100], 9, 3);
  for (const hll::Encoding encoding : {hll::Encoding::sparse, hll::Encoding::dense}) {
    for (const std::uint64_t count : {0U, 2U}) {
      const hll::Header header{.encoding = encoding, .cached_count = count, .stale = false};
      for (const Case& path : all_paths()) {
        Case whole = with_value(hll::serialize({header, registers}), path);
        if (whole.steps.size() == 3 && path.steps[0][0] == Argument("PFADD")) {
          whole.steps.insert(whole.steps.begin() + 2, {"PFCOUNT", "s"});
        }
        cases.push_back(std::move(whole));
      }
    }
  }
}

// Each register is alone in its block, for code that skips blocks or treats their ends apart.
static void sweep_lone_registers(Cases& cases) {
  for (std::size_t offset = 0; offset < 64; ++offset) {
    hll::Registers registers{};
    for (const std::size_t index : {offset, 8192 + offset, kLastRegister - offset}) {
      registers[index] = static_cast<std::uint8_t>(1 + index % hll::kMaxRank);
    }
    cases.push_back(with_value(dense_value(registers), count_and_merge()));
  }
  hll::Registers mixed{};
  for (std::size_t index = 0; index < mixed.size(); ++index) {
    mixed[index] = static_cast<std::uint8_t>((index + index / 52) % 52);
  }
  cases.push_back(with_value(dense_value(mixed), Case{{Step{"PFDEBUG", "GETREG", "k"}}}));
  for (const char* vector_code : {"OFF", "ON"}) {
    cases.push_back({{Step{"PFDEBUG", "SIMD", vector_code}}});
    cases.back().add_all(with_value(dense_value(mixed), count_and_merge()));
  }
}

static void sweep_estimates(Cases& cases) {
  Random random(0);
  for (int halves = 0; halves <= 134; ++halves) {
    const hll::Registers registers = registers_of_magnitude(random, halves / 2.0);
    cases.push_back(with_value(dense_value(registers), count_and_merge()));
  }
  // Few or nearly all registers at zero, or at the top rank: the two ends that the estimator
  // corrects.
  for (const std::uint32_t count : kEdgeRuns) {
    for (const auto& [most, few] : {std::pair{0, 1}, {20, 0}, {47, 51}, {51, 36}}) {
      hll::Registers registers = all_registers_at(static_cast<std::uint8_t>(most));
      std::fill_n(registers.begin(), count, few);
      cases.push_back(with_value(dense_value(registers), Case{{Step{"PFCOUNT", "k"}}}));
    }
  }
}

static void sweep_keys(Cases& cases) {
  for (const Case& path : all_paths()) {
    cases.push_back(path);
    for (const std::string& value : {hll::serialize({}), dense_value(all_registers_at(1))}) {
      Case whole = with_value(value, parse_steps("EXPIRE k 100000"));
      whole.add_all(path);
      whole.add_all(parse_steps("PERSIST k; PERSIST d; PERSIST s"));
      cases.push_back(std::move(whole));
    }
  }
  for (const std::string& key :
       {std::string(), std::string("a\0b\xff\r\n", 6), std::string(1000, 'k')}) {
    cases.push_back(
        Case{{Step{"pfadd", key, "a"}, Step{"PfMerge", "d", key}, Step{"pfcount", key, "d"}}});
  }
  // Keys named like the other words of a command show an index that is off by one.
  for (const Case& path : all_paths()) {
    Case whole{{Step{"PFADD", "k", "b"}}};
    for (const Argument& word : path.steps.back()) {
      whole.add({"PFADD", word.series ? "x" : word, "in", word});
    }
    whole.add_all(path);
    cases.push_back(std::move(whole));
  }
  cases.push_back(Case{{Step{"PFSELFTEST"}}});
}

Cases sweep_of_valid_data() {
  Cases cases;
  for (const auto sweep :
       {sweep_ranks, sweep_rank_pairs, sweep_every_register, sweep_runs, sweep_longest_spellings,
        sweep_dense_length, sweep_limits, sweep_cached_counts, sweep_misleading_caches,
        sweep_lone_registers, sweep_estimates, sweep_stairs, sweep_change_counts, sweep_elements,
        sweep_key_counts, sweep_keys}) {
    sweep(cases);
  }
  return cases;
}

}  // namespace hllcheck::harness
