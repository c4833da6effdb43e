// The cases that run in every circumstance: each class of input through each command, and commands
// of each size.
#include <set>

#include "harness/case/indirect.hpp"
#include "harness/generate/sweep.hpp"

namespace hllcheck::harness {
namespace {

// These use no SET, so that they also suit a server with a format of its own.
std::string sparse_key(const std::string& key, std::size_t at) {
  return to_text(Step{"PFADD", key, Argument::elements(at, at + 5, 2),
                      Argument::element({at + 70, 32}), Argument::numbers(key, 1, 20)});
}

std::string dense_key(const std::string& key, std::size_t at) {
  return sparse_key(key, at) + " " +
         to_text(Step{Argument::element({at + 9, 33}), Argument::element({at + 10, 51})});
}

// Each part is the text of one or more steps.
void add_case(Cases& cases, const std::vector<std::string>& parts) {
  cases.push_back(parse_steps(joined(parts, ";")));
}

void add_growth(Cases& cases) {
  add_case(cases, {"PFCOUNT k; PFCOUNT k s; PFADD k; PFADD k; PFCOUNT k",
                   "PFMERGE d; PFMERGE e s; PFADD f ''"});
  for (const auto make : {sparse_key, dense_key}) {
    add_case(cases, {make("k", 0), "PFCOUNT k; PFCOUNT k", make("k", 0), "PFCOUNT k; PFADD k",
                     "PFADD k a; PFCOUNT k; PFADD k b a; PFCOUNT k; PFADD k a element(16383,7)",
                     "PFCOUNT k k; PFADD k element(0,40) c; PFCOUNT k"});
    add_case(cases, {make("k", 100)});
    for (const std::uint64_t length : {0U, 7U, 8U, 45U, 300U, 5000U, 70000U}) {
      cases.back().add({"PFADD", "k", Argument(std::vector<Piece>{{"\xff", length}})});
    }
    cases.back().add({"PFADD", "k", std::string("a\0b\r\n", 5), "-1", "007", "1.5", "A b"});
  }
  Case& batches = cases.emplace_back();
  std::uint64_t next = 1;
  for (const std::uint64_t size : {2U, 17U, 130U, 1100U, 4200U}) {
    batches.add({"PFADD", "k", Argument::numbers("", next, next + size - 1)});
    batches.add({"PFCOUNT", "k"});
    next += size;
  }
  // Two sparse values whose union is too long to stay sparse.
  add_case(cases, {"PFADD k 'k'+number(1..950); PFADD s 's'+number(1..950)",
                   "PFCOUNT k s; PFMERGE d k; PFMERGE k s; PFCOUNT k"});
}

void add_merges(Cases& cases) {
  for (const auto make_source : {sparse_key, dense_key}) {
    add_case(cases, {make_source("s", 16300), "PFMERGE k s missing; PFCOUNT k; PFMERGE k",
                     "PFCOUNT missing s; PFCOUNT s; PFMERGE d s; PFCOUNT d"});
    for (const auto make : {sparse_key, dense_key}) {
      add_case(cases, {make("k", 0), make_source("s", 3), "PFCOUNT k s; PFCOUNT k; PFCOUNT s",
                       "PFCOUNT s k; PFMERGE d k s; PFMERGE k s; PFCOUNT k; PFMERGE s k s"});
    }
  }
}

// Each key has a register of its own, so none can be left out unseen.
Case many_keys(std::size_t keys, std::size_t dense_ones, bool by_set = false) {
  constexpr std::uint8_t kSparseRank = 3;
  constexpr std::uint8_t kDenseRank = 34;
  Case whole;
  for (std::size_t key = 1; key <= keys; ++key) {
    const bool is_dense = key + dense_ones > keys;
    const hll::Placement own{key * 37 % hll::kRegisterCount, is_dense ? kDenseRank : kSparseRank};
    hll::Value value{{is_dense ? hll::Encoding::dense : hll::Encoding::sparse}};
    value.registers[own.index] = own.rank;
    const std::string name = "k" + std::to_string(key);
    whole.add(by_set ? Step{"SET", name, hll::serialize(value)}
                     : Step{"PFADD", name, Argument::element(own)});
  }
  whole.add({"PFCOUNT", Argument::numbers("k", 1, keys)});
  whole.add({"PFMERGE", "d", Argument::numbers("k", keys, 1)});
  return whole;
}

void add_uses_of(Cases& cases, const Argument& value) {
  add_with_each_path(
      cases, value,
      {parse_steps(sparse_key("s", 0) + "; PFCOUNT s k; PFMERGE d s k; PFCOUNT k; PFMERGE k s"),
       parse_steps("PFADD k element(2,5); PFADD k element(16383,50)")});
}

void add_stored_values(Cases& cases) {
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
  cases.push_back(with_value(hll::serialize({{.cached_count = 77, .stale = false}}),
                             parse_steps("PFCOUNT k; PFCOUNT k k; PFADD k a")));
}

// After a pause, only the first command on a key finds it in the state that the pause left.
void add_first_uses(Cases& cases) {
  for (const auto make : {sparse_key, dense_key}) {
    for (const std::string& use :
         std::vector<std::string>{"PFADD k a element(3,9)", sparse_key("k", 0), dense_key("k", 40),
                                  "PFADD k number(1..2000)", "PFCOUNT k"}) {
      add_case(cases, {make("k", 0), use, "PFCOUNT k"});
    }
    for (const auto make_source : {sparse_key, dense_key}) {
      for (const char* use : {"PFCOUNT k s", "PFMERGE k s", "PFMERGE d s k"}) {
        add_case(cases, {make("k", 0), make_source("s", 3), use});
      }
    }
  }
}

// Each case gets keys of its own. The steps that create the first keys come before all others.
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
  // These are a case of their own, since not every target accepts SET of a HyperLogLog. That case
  // is left out if the pause takes seconds.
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
  add_case(cases, {"RPUSH k a; PFADD k a; PFCOUNT k; PFCOUNT s k; PFMERGE d k; PFMERGE k"});
  add_case(cases, {"PFADD; PFCOUNT; PFMERGE"});
  add_case(cases,
           {"CONFIG SET hll-sparse-max-bytes 40; PFADD s a", sparse_key("k", 0), "PFMERGE s k"});
  // This value can corrupt a server's memory, so the server is not used again and it comes last.
  add_with_each_path(cases, repeated_opcode(opcode_for(0, 16384), 1U << 17U),
                     {parse_steps("PFCOUNT k")});
}

void sweep_large_commands(Cases& cases, bool may_set) {
  cases.push_back(many_keys(270, 1, may_set));
  add_case(cases, {"PFADD k a; PFADD k1 b; PFADD k1100 c",
                   "PFCOUNT 'k'+number(1..1100); PFMERGE k 'k'+number(1..1100)"});
  // The key turns dense at once. Sparse growth is slow, and add_growth() has it.
  add_case(cases, {"PFADD k element(0,33) number(1..17000); PFCOUNT k"});
}

}  // namespace hllcheck::harness
