#include "harness/generate/generator.hpp"
#include "harness/generate/steps.hpp"
#include "harness/generate/sweep.hpp"

namespace hllcheck::harness {
namespace {

Case mixed_session(Random& random) {
  Case whole;
  std::vector<std::size_t> aims{random_index(random)};
  for (const char* key : {"b", "a"}) {
    if (!random.one_in(3)) {
      const std::string value =
          random.one_in(8) ? random_malformed_value(random) : random_valid_value(random);
      store(random, whole, key, value);
      aims = opcode_edges(value);
    }
  }
  for (std::uint64_t steps = random.between(4, 16); steps > 0; --steps) {
    whole.add(random_step(random, aims));
  }
  return whole;
}

// Small edits at the borders of opcodes, which make the server split and join them.
Case sparse_edits(Random& random) {
  Case whole;
  const std::string value = random_sparse_value(random);
  const std::vector<std::size_t> aims = opcode_edges(value);
  store(random, whole, "k", value);
  const std::uint8_t top = random.pick<std::uint8_t>({1, 2, 4, hll::sparse::kMaxValue});
  for (std::uint64_t edits = random.between(3, 20); edits > 0; --edits) {
    whole.add({"PFADD", "k", aimed_element(random, aims, top)});
    if (random.one_in(6)) {
      whole.add({"PFCOUNT", "k"});
    }
  }
  return whole;
}

// The limit is set to about the length that the value will have after one of the edits.
Case promotion(Random& random) {
  const std::string value = random_sparse_value(random);
  const std::vector<std::size_t> aims = opcode_edges(value);
  hll::Model model(hll::newest_profile(), hll::kWrappingTotal);
  model.run({"SET", "k", value});
  const bool by_merging = random.one_in(3);
  Case edits;
  std::vector<std::size_t> lengths{value.size()};
  for (std::uint64_t count = random.between(1, 6); count > 0; --count) {
    const Argument element = aimed_element(random, aims, hll::sparse::kMaxValue);
    edits.add({"PFADD", by_merging ? "s" : "k", element});
    model.run(expand({"PFADD", "k", element}));
    lengths.push_back(model.stored("k").value_or("").size());
  }
  const Step limit = set_sparse_limit(random.near(random.pick(lengths), 2, hll::kWrappingTotal));
  Case whole;
  store(random, whole, "k", value);
  whole.add_all(by_merging ? edits : Case{{limit}});
  whole.add_all(by_merging ? Case{{limit, Step{"PFMERGE", "k", "s"}}} : edits);
  whole.add({"PFCOUNT", "k"});
  return whole;
}

// One key grows as it does in production, while it is merged and copied and the limit changes.
Case growth(Random& random) {
  Case whole{{set_sparse_limit(random_limit(random))}};
  std::uint64_t next = random.scaled(std::uint64_t{1} << 32U);
  for (std::uint64_t batches = random.between(2, 8); batches > 0; --batches) {
    const std::uint64_t count = random.scaled(random.one_in(8) ? 3000 : 200);
    whole.add({"PFADD", "k", Argument::numbers("", next, next + count - 1)});
    next += count;
    whole.add(
        random.pick({Step{"PFCOUNT", "k"}, Step{"PFMERGE", "d", "k"}, Step{"PFMERGE", "k", "d"},
                     Step{"COPY", "d", "k", "REPLACE"}, set_sparse_limit(random_limit(random))}));
  }
  return whole;
}

Case unions(Random& random) {
  Case whole;
  if (random.one_in(6)) {
    whole.add(random.one_in(2) ? Step{"PFDEBUG", "SIMD", "OFF"}
                               : set_sparse_limit(random_limit(random)));
  }
  const std::uint64_t keys = random.scaled(6);
  const bool all_sparse = random.one_in(2);
  for (std::uint64_t key = 0; key < keys; ++key) {
    whole.add({"SET", "k" + std::to_string(key),
               all_sparse ? random_sparse_value(random) : random_valid_value(random)});
  }
  for (const char* name : {"PFCOUNT", "PFMERGE", "PFMERGE", "PFCOUNT"}) {
    Step step{name};
    for (std::uint64_t count = random.scaled(random.one_in(30) ? 300 : 6); count > 0; --count) {
      step.emplace_back("k" + std::to_string(random.below(keys + 2)));
    }
    whole.add(std::move(step));
  }
  return whole;
}

Case estimates(Random& random) {
  const hll::Registers registers = random_registers(random);
  const hll::Encoding encoding = random.one_in(4) ? hll::Encoding::sparse : hll::Encoding::dense;
  return with_value(
      hll::serialize({{encoding}, registers}),
      Case{{Step{"PFCOUNT", "k"}, Step{"PFCOUNT", "k", "k"},
            Step{"PFADD", "k", aimed_element(random, {}, hll::kMaxRank)}, Step{"PFCOUNT", "k"}}});
}

Case malformed(Random& random) {
  Case whole;
  const std::string value = random_malformed_value(random);
  const std::vector<std::size_t> aims = opcode_edges(value);
  store(random, whole, "k", value);
  if (random.one_in(4)) {
    whole.add(set_sparse_limit(random.near(value.size(), 4, hll::kWrappingTotal)));
  }
  for (std::uint64_t edits = random.below(4); edits > 0; --edits) {
    whole.add({"PFADD", random.pick({"k", "k", "s"}), aimed_element(random, aims, 4)});
  }
  for (std::uint64_t paths = random.between(1, 3); paths > 0; --paths) {
    whole.add_all(random.pick(random.one_in(2) ? whole_walks() : all_paths()));
  }
  return whole;
}

Case huge_total(Random& random) {
  const auto run = static_cast<std::uint32_t>(hll::sparse::kMaxXzeroRun + 1 - random.scaled(8192));
  const std::uint64_t total = (std::uint64_t{1} << random.pick({31U, 32U, 33U})) +
                              random.pick({0UL, hll::kRegisterCount, random.scaled(1U << 30U)});
  Opcodes tail;
  pad_with_zeros(tail, total % run);
  const Opcodes more = random_opcodes(random, random.scaled(4));
  tail.insert(tail.end(), more.begin(),
              more.begin() + static_cast<std::ptrdiff_t>(random.below(more.size() + 1)));
  return with_value(repeated_opcode(opcode_for(0, run), total / run, tail),
                    random.pick(whole_walks()));
}

}  // namespace

Case random_case(Random& random) {
  std::uint64_t draw = random.below(1000);
  // Each kind has its share of all cases, in thousandths.
  for (const auto& [share, make] : {std::pair{250U, &mixed_session},
                                    {200, sparse_edits},
                                    {160, promotion},
                                    {50, growth},
                                    {110, unions},
                                    {70, estimates},
                                    {159, malformed}}) {
    if (draw < share) {
      return make(random);
    }
    draw -= share;
  }
  return huge_total(random);
}

}  // namespace hllcheck::harness
