// The cases that run in every circumstance: each class of input through each command, and commands
// of each size.
#include <set>

#include "harness/case/indirect.hpp"
#include "harness/generate/sweep.hpp"
#include "harness/generate/values.hpp"

namespace hllcheck::harness {
namespace {

// These use no SET, so that they also suit a server with a format of its own.
Step sparse_key(const std::string& key, std::size_t at) {
  return {"PFADD", key, Argument::elements(at, at + 5, 2), Argument::element({at + 70, 32}),
          Argument::numbers(key, 1, 20)};
}

Step dense_key(const std::string& key, std::size_t at) {
  Step step = sparse_key(key, at);
  step.insert(step.end(), {Argument::element({at + 9, 33}), Argument::element({at + 10, 51})});
  return step;
}

void add_growth(Cases& cases) {
  const Step count{"PFCOUNT", "k"};
  cases.push_back({{count, Step{"PFCOUNT", "k", "s"}, Step{"PFADD", "k"}, Step{"PFADD", "k"}, count,
                    Step{"PFMERGE", "d"}, Step{"PFMERGE", "e", "s"}, Step{"PFADD", "f", ""}}});
  for (const auto make : {sparse_key, dense_key}) {
    cases.push_back(
        {{make("k", 0), count, count, make("k", 0), count, Step{"PFADD", "k"},
          Step{"PFADD", "k", "a"}, count, Step{"PFADD", "k", "b", "a"}, count,
          Step{"PFADD", "k", "a", Argument::element({16383, 7})}, Step{"PFCOUNT", "k", "k"},
          Step{"PFADD", "k", Argument::element({0, 40}), "c"}, count}});
    Case lengths{{make("k", 100)}};
    for (const std::uint64_t length : {0U, 7U, 8U, 45U, 300U, 5000U, 70000U}) {
      lengths.add({"PFADD", "k", Argument(std::vector<Piece>{{"\xff", length}})});
    }
    lengths.add({"PFADD", "k", std::string("a\0b\r\n", 5), "-1", "007", "1.5", "A b"});
    cases.push_back(lengths);
  }
  Case batches;
  std::uint64_t next = 1;
  for (const std::uint64_t size : {2U, 17U, 130U, 1100U, 4200U}) {
    batches.add({"PFADD", "k", Argument::numbers("", next, next + size - 1)});
    batches.add(count);
    next += size;
  }
  cases.push_back(batches);
  // Two sparse values whose union is too long to stay sparse.
  cases.push_back({{Step{"PFADD", "k", Argument::numbers("k", 1, 950)},
                    Step{"PFADD", "s", Argument::numbers("s", 1, 950)}, Step{"PFCOUNT", "k", "s"},
                    Step{"PFMERGE", "d", "k"}, Step{"PFMERGE", "k", "s"}, count}});
}

void add_merges(Cases& cases) {
  for (const auto make_source : {sparse_key, dense_key}) {
    cases.push_back({{make_source("s", 16300), Step{"PFMERGE", "k", "s", "missing"},
                      Step{"PFCOUNT", "k"}, Step{"PFMERGE", "k"}, Step{"PFCOUNT", "missing", "s"},
                      Step{"PFCOUNT", "s"}, Step{"PFMERGE", "d", "s"}, Step{"PFCOUNT", "d"}}});
    for (const auto make : {sparse_key, dense_key}) {
      cases.push_back(
          {{make("k", 0), make_source("s", 3), Step{"PFCOUNT", "k", "s"}, Step{"PFCOUNT", "k"},
            Step{"PFCOUNT", "s"}, Step{"PFCOUNT", "s", "k"}, Step{"PFMERGE", "d", "k", "s"},
            Step{"PFMERGE", "k", "s"}, Step{"PFCOUNT", "k"}, Step{"PFMERGE", "s", "k", "s"}}});
    }
  }
}

// Each key has a register of its own, so none can be left out unseen.
Case many_keys(std::size_t keys, std::size_t dense_ones) {
  Case whole;
  for (std::size_t key = 1; key <= keys; ++key) {
    const std::uint8_t rank = key + dense_ones > keys ? 34 : 3;
    whole.add({"PFADD", "k" + std::to_string(key), Argument::element({key * 37 % 16384, rank})});
  }
  whole.add({"PFCOUNT", Argument::numbers("k", 1, keys)});
  whole.add({"PFMERGE", "d", Argument::numbers("k", keys, 1)});
  return whole;
}

void add_uses_of(Cases& cases, const Argument& value) {
  const Step set{"SET", "k", value};
  cases.push_back(
      {{set, sparse_key("s", 0), Step{"PFCOUNT", "s", "k"}, Step{"PFMERGE", "d", "s", "k"},
        Step{"PFCOUNT", "k"}, Step{"PFMERGE", "k", "s"}}});
  cases.push_back({{set, Step{"PFADD", "k", Argument::element({2, 5})},
                    Step{"PFADD", "k", Argument::element({16383, 50})}}});
}

void add_stored_values(Cases& cases) {
  using hll::sparse::opcode_for;
  Random random(1);
  const std::string whole_sparse = sparse_value(random_opcodes(random, 60));
  for (const double magnitude : {17.0, 33.0}) {
    add_uses_of(cases, dense_value(registers_of_magnitude(random, magnitude)));
  }
  add_uses_of(cases, whole_sparse);
  add_uses_of(cases, dense_value(all_registers_at(hll::kMaxRank)));
  hll::Registers forged = all_registers_at(1);
  forged[5] = 63;
  add_uses_of(cases, dense_value(forged));
  add_uses_of(cases, repeated_opcode(opcode_for(0, 4), 4095, {opcode_for(3, 4)}));
  add_uses_of(cases, repeated_opcode(opcode_for(0, 13000), 1));
  add_uses_of(cases, repeated_opcode(opcode_for(0, 13000), 2));
  add_uses_of(cases, repeated_opcode(opcode_for(0, 16384), 1, {opcode_for(1, 1)}));
  add_uses_of(cases, repeated_opcode(opcode_for(0, 16383), 1).bytes() + '\x40');
  add_uses_of(cases, "plain");
  add_uses_of(cases, dense_value(forged).substr(0, 100));
  cases.push_back({{Step{"SET", "k", hll::serialize({{.cached_count = 77, .stale = false}})},
                    Step{"PFCOUNT", "k"}, Step{"PFCOUNT", "k", "k"}, Step{"PFADD", "k", "a"}}});
}

// After a pause, only the first use of a key meets it as the pause left it.
void add_first_uses(Cases& cases) {
  for (const auto make : {sparse_key, dense_key}) {
    for (const Step& use : {Step{"PFADD", "k", "a", Argument::element({3, 9})}, sparse_key("k", 0),
                            dense_key("k", 40), Step{"PFADD", "k", Argument::numbers("", 1, 2000)},
                            Step{"PFCOUNT", "k"}}) {
      cases.push_back({{make("k", 0), use, Step{"PFCOUNT", "k"}}});
    }
    for (const auto make_source : {sparse_key, dense_key}) {
      for (const Step& use :
           {Step{"PFCOUNT", "k", "s"}, Step{"PFMERGE", "k", "s"}, Step{"PFMERGE", "d", "s", "k"}}) {
        cases.push_back({{make("k", 0), make_source("s", 3), use}});
      }
    }
  }
}

// Each gets keys of its own. The steps that make their first keys come before all others.
Case joined_for_one_pause(Cases cases) {
  Case making;
  Case uses;
  for (std::size_t number = 0; number < cases.size(); ++number) {
    std::set<std::string> made;
    bool is_making = true;
    for (Step& step : cases[number].steps) {
      const bool names_only_keys = is_word(step[0], "PFCOUNT") || is_word(step[0], "PFMERGE");
      is_making = is_making && !names_only_keys && made.insert(step[1].bytes()).second;
      for (std::size_t at = 1; at < step.size() && (at == 1 || names_only_keys); ++at) {
        step[at].pieces.front().bytes.insert(0, std::to_string(number) + ":");
      }
      (is_making ? making : uses).add(std::move(step));
    }
  }
  making.add_all(uses);
  return making;
}

}  // namespace

Cases fixed_cases_for(Circumstances circumstances) {
  Cases cases;
  if (!circumstances.has(Trait::pauses)) {
    sweep_for_circumstances(cases);
    return cases;
  }
  add_first_uses(cases);
  add_growth(cases);
  add_merges(cases);
  cases.push_back(many_keys(18, 9));
  // Apart, since not every target takes them. A wait of seconds is not worth a second case.
  Cases stored;
  add_stored_values(stored);
  Cases both{joined_for_one_pause(std::move(cases)), joined_for_one_pause(std::move(stored))};
  both.resize(circumstances.has(Trait::slow) ? 1 : 2);
  return both;
}

void sweep_for_circumstances(Cases& cases) {
  add_growth(cases);
  add_merges(cases);
  cases.insert(cases.end(), {many_keys(5, 2), many_keys(18, 18), many_keys(70, 0)});
  add_stored_values(cases);
  cases.push_back({{Step{"RPUSH", "k", "a"}, Step{"PFADD", "k", "a"}, Step{"PFCOUNT", "k"},
                    Step{"PFCOUNT", "s", "k"}, Step{"PFMERGE", "d", "k"}, Step{"PFMERGE", "k"}}});
  cases.push_back({{Step{"PFADD"}, Step{"PFCOUNT"}, Step{"PFMERGE"}}});
  cases.push_back({{set_sparse_limit(40), Step{"PFADD", "s", "a"}, sparse_key("k", 0),
                    Step{"PFMERGE", "s", "k"}}});
  // Last, since a server is not used again after it.
  cases.push_back({{Step{"SET", "k", repeated_opcode(hll::sparse::opcode_for(0, 16384), 1U << 17U)},
                    Step{"PFCOUNT", "k"}}});
}

void sweep_large_commands(Cases& cases) {
  cases.push_back(many_keys(270, 1));
  cases.push_back({{Step{"PFADD", "k", "a"}, Step{"PFADD", "k1", "b"}, Step{"PFADD", "k1100", "c"},
                    Step{"PFCOUNT", Argument::numbers("k", 1, 1100)},
                    Step{"PFMERGE", "k", Argument::numbers("k", 1, 1100)}}});
  cases.push_back({{Step{"PFADD", "k", Argument::numbers("", 1, 17000)}, Step{"PFCOUNT", "k"}}});
}

}  // namespace hllcheck::harness
