// Code that waits for certain values in certain registers. Only a new branch counts as progress, so
// the corpus stays small, and an input that has met some of the conditions gets many tries.
#include <map>

#include "fuzz/mutate/value_edits.hpp"
#include "fuzz/targets/fuzz_target.hpp"
#include "harness/case/case_writer.hpp"
#include "harness/generate/values.hpp"

namespace hllcheck::registers_target {

// A stale count means nothing to a server, so it is used to number the values as they are made.
static std::uint64_t& serial_of(hll::Value& value) { return value.header.cached_count; }

static bool is_sparse(const hll::Value& value) {
  return value.header.encoding == hll::Encoding::sparse;
}

static hll::Value value_in(const Step& set) {
  const bool is_short = set.size() == 3 && extent_of(set[2]).bytes < 3 * hll::kRegisterCount;
  const hll::Result<hll::Value> value = hll::parse(is_short ? set[2].bytes() : "");
  return value && value->header.stale ? *value : hll::Value{};
}

// Common branches are all met at once, so the newest values that the engine has kept are those that
// have come furthest. Its choice only shows what it has kept; the newer ones get more tries.
static hll::Value next_parent(hll::Value shown, Random& random) {
  static std::map<std::uint64_t, hll::Value> all{{0, {}}};
  static std::map<std::uint64_t, hll::Value> sparse{{0, {}}};
  all[serial_of(shown)] = shown;
  if (is_sparse(shown)) {
    sparse[serial_of(shown)] = shown;
  }
  // Sparse values this busy are slow. They also turn dense, as the next condition may want a
  // register higher than they can hold.
  const bool stays_sparse = random.one_in(6);
  const auto& kept = stays_sparse ? sparse : all;
  const auto age = static_cast<std::ptrdiff_t>(random.scaled(kept.size()) - 1);
  hll::Value parent = std::next(kept.rbegin(), age)->second;
  parent.header.encoding = stays_sparse ? hll::Encoding::sparse : hll::Encoding::dense;
  serial_of(parent) = all.rbegin()->first + 1;
  return parent;
}

static void edit(Case& whole, Random& random) {
  hll::Value value = next_parent(value_in(whole.steps[0]), random);
  set_some_registers(value.registers, is_sparse(value) ? hll::sparse::kMaxValue : hll::kMaxRank,
                     random);
  whole = {{Step{"SET", "a", Argument(fold(hll::serialize(value)))}, Step{"PFCOUNT", "a"},
            Step{"PFCOUNT", "a", "missing"}}};
  // Merging into a sparse value would take a walk for each register.
  if (!is_sparse(value)) {
    whole.add_all({{Step{"PFMERGE", "d", "a"}, Step{"PFADD", "a", "x"}}});
  }
}

constexpr SearchSpace kSpace{
    .start = "SET a x'48594c4c000000000000000000000080'+x'00'*12288\nPFCOUNT a\n",
    .most_steps = 5,
    .usual_cost = 128 << 10,
    .edit = edit,
    .counts_repeats = false};

const RegisteredTarget kTarget(case_target<kSpace>("registers"));

}  // namespace hllcheck::registers_target
