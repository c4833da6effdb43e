#include "harness/generate/steps.hpp"

#include "harness/generate/values.hpp"

namespace hllcheck::harness {
namespace {

Argument random_key(Random& random) { return random.pick({"a", "a", "a", "b", "b", "c", "d"}); }

std::size_t aimed_index(Random& random, std::span<const std::size_t> aims) {
  if (aims.empty() || random.one_in(10)) {
    return random_index(random);
  }
  const std::size_t aim = random.pick(aims);
  return random.one_in(3) ? random.near(aim, 3, kLastRegister) : aim;
}

Step with_keys(Random& random, const char* name, std::uint64_t count) {
  Step step{name};
  while (count-- > 0) {
    step.push_back(random_key(random));
  }
  return step;
}

Step random_pfadd(Random& random, std::span<const std::size_t> aims) {
  Step step{"PFADD", random_key(random)};
  for (std::uint64_t count = random.one_in(20) ? 0 : random.scaled(6); count > 0; --count) {
    step.push_back(random_elements(random, aims));
  }
  return step;
}

Step random_pfdebug(Random& random) {
  if (random.one_in(8)) {
    return {"PFDEBUG", "SIMD", random.pick({"ON", "OFF"})};
  }
  // The reply to GETREG costs as much as a hundred other commands.
  const char* action =
      random.one_in(40) ? "GETREG" : random.pick({"ENCODING", "DECODE", "TODENSE"});
  return {"PFDEBUG", action, random_key(random)};
}

Step random_key_step(Random& random) {
  switch (random.below(10)) {
    case 0:
      return {"DEL", random_key(random)};
    case 1:
      return {"COPY", random_key(random), random_key(random), "REPLACE"};
    case 2:
      return {"RENAME", random_key(random), random_key(random)};
    case 3:
      return {"EXPIRE", random_key(random), "100000"};
    case 4:
      return {"PERSIST", random_key(random)};
    case 5:
      return random.one_in(2) ? Step{"APPEND", random_key(random), random.bytes(1)}
                              : Step{"SADD", random_key(random), "m"};
    case 6:
      return {"SETRANGE", random_key(random), std::to_string(random.between(4, 20)),
              random.bytes(1)};
    default:
      return set_sparse_limit(random_limit(random));
  }
}

}  // namespace

Argument aimed_element(Random& random, std::span<const std::size_t> aims, std::uint8_t top_rank) {
  const hll::Placement placement{aimed_index(random, aims), random_rank(random, top_rank)};
  return random.one_in(4) ? hll::element_for(placement, random.bits())
                          : Argument::element(placement);
}

Argument random_elements(Random& random, std::span<const std::size_t> aims) {
  switch (random.below(12)) {
    case 0:
      return random.bytes(random.scaled(random.one_in(10) ? 5000 : 40) - 1);
    case 1: {
      const std::uint64_t first = random.scaled(std::uint64_t{1} << 40U);
      const std::uint64_t count = random.scaled(random.one_in(10) ? 4000 : 60);
      return Argument::numbers(random.pick({"", "e", "user:"}), first, first + count - 1);
    }
    case 2: {
      const std::size_t first = aimed_index(random, aims);
      const std::size_t last = random.near(first, random.pick({4U, 8U, 70U}), kLastRegister);
      return Argument::elements(first, last, random_rank(random, hll::sparse::kMaxValue));
    }
    case 3:
      return aimed_element(random, aims, hll::kMaxRank);
    default:
      return aimed_element(random, aims, hll::sparse::kMaxValue);
  }
}

std::uint64_t random_limit(Random& random) {
  return random.pick({random.below(48), random.scaled(512), random.scaled(20000),
                      random.near(std::uint64_t{1} << random.between(5, 16), 2, 1U << 17U),
                      random.pick({std::uint64_t{hll::kDenseSize}, hll::kDefaultSparseLimit,
                                   std::uint64_t{1} << 31U, std::uint64_t{1} << 32U})});
}

void store(Random& random, Case& whole, const std::string& key, const std::string& value) {
  const std::size_t cut = random.below(value.size());
  switch (random.below(12)) {
    case 0:
      whole.add({"SET", key, value.substr(0, cut)});
      whole.add({"APPEND", key, value.substr(cut)});
      break;
    case 1:
      whole.add({"DEL", key});
      whole.add({"SETRANGE", key, "0", value});
      break;
    case 2:
      whole.add({"SET", "original", value});
      whole.add({"COPY", "original", key, "REPLACE"});
      break;
    default:
      whole.add({"SET", key, value});
  }
}

Step random_step(Random& random, std::span<const std::size_t> aims) {
  const std::uint64_t choice = random.below(20);
  if (choice < 8) {
    return random_pfadd(random, aims);
  }
  if (choice < 13) {
    return with_keys(random, "PFCOUNT", random.one_in(2) ? 1 : random.between(2, 5));
  }
  if (choice < 16) {
    return with_keys(random, "PFMERGE", random.between(1, 4));
  }
  return choice < 17 ? random_pfdebug(random) : random_key_step(random);
}

}  // namespace hllcheck::harness
