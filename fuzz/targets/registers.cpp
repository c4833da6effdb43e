// Code that waits for certain values in certain registers. Only a new branch counts as progress, so
// the corpus stays small, and an input that passes some of the conditions gets many tries.
#include <map>

#include "fuzz/mutate/edits.hpp"
#include "fuzz/targets/fuzz_target.hpp"
#include "harness/case/case_file.hpp"
#include "harness/case/indirect.hpp"
#include "harness/generate/values.hpp"

namespace hllcheck::fuzz::registers_target {

// An input that the engine has kept. It has one command, the one that passed its conditions.
struct Parent {
  hll::Value value;
  Step command{"PFCOUNT", "a"};
  std::uint64_t children = 0;
};

// A server ignores a stale cached count, so that field numbers the values in the order in which
// they were made, and is their key here.
using Parents = std::map<std::uint64_t, Parent>;

// The engine's input is not mutated itself. It only tells us which values the engine has kept.
static void take_in(Parents& parents, const Case& shown) {
  const Step& set = shown.steps[0];
  if (shown.steps.size() < 2 || set.size() != 3 ||
      extent_of(set[2]).bytes >= 3 * hll::kRegisterCount) {
    return;
  }
  if (const hll::Result<hll::Value> value = hll::parse(set[2].bytes());
      value && value->header.stale) {
    Parent& parent = parents[value->header.cached_count];
    parent.value = *value;
    parent.command = shown.steps[1];
  }
}

// Common branches are all reached early, so the newest inputs have usually passed most conditions.
// But an early input may have passed the first one, so every input gets some tries.
static Parent& next_parent(Parents& parents, Random& random) {
  if (random.one_in(2)) {
    const auto age = static_cast<std::ptrdiff_t>(random.scaled(parents.size()) - 1);
    return std::next(parents.rbegin(), age)->second;
  }
  return std::ranges::min_element(parents, {}, [](const auto& one) { return one.second.children; })
      ->second;
}

static Step any_command(Random& random) {
  return random.pick({Step{"PFCOUNT", "a"}, Step{"PFCOUNT", "a", "missing"},
                      Step{"PFMERGE", "d", "a"}, Step{"PFADD", "a", "x"}});
}

static void edit(Case& whole, Random& random) {
  static Parents parents{{0, {}}};
  // Reading an input costs as much as running one.
  if (random.one_in(4)) {
    take_in(parents, whole);
  }
  Parent& parent = next_parent(parents, random);
  ++parent.children;
  const Step command = random.one_in(8) ? any_command(random) : parent.command;
  // Sparse values this busy are slow, and a merge into one rescans it for each register. They
  // also convert to dense because the next condition may want a register higher than they can hold.
  const bool is_sparse = parent.value.header.encoding == hll::Encoding::sparse &&
                         !is_word(command[0], "PFMERGE") && random.one_in(4);
  hll::Value value = parent.value;
  value.header.encoding = is_sparse ? hll::Encoding::sparse : hll::Encoding::dense;
  value.header.cached_count = parents.rbegin()->first + 1;
  set_some_registers(value.registers, is_sparse ? hll::sparse::kMaxValue : hll::kMaxRank, random);
  whole = {{Step{"SET", "a", Argument(fold(hll::serialize(value)))}, command}};
}

constexpr SearchSpace kSpace{
    .start = "SET a x'48594c4c000000000000000000000080'+x'00'*12288\nPFCOUNT a\n",
    .most_steps = 5,
    .usual_cost = 128 << 10,
    .edit = edit,
    .counts_repeats = false};

const RegisteredTarget kTarget(case_target<kSpace>("registers"));

}  // namespace hllcheck::fuzz::registers_target
