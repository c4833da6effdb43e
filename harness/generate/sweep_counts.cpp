// Bugs that show only for some count: of elements, of changes, of keys or in an estimate.

#include "harness/generate/sweep.hpp"
#include "harness/generate/values.hpp"

namespace hllcheck::harness {

static Argument sparse_stair(std::uint32_t raised) {
  constexpr std::uint32_t kRun = hll::sparse::kMaxValRun;
  Opcodes tail(raised % kRun, hll::sparse::opcode_for(2, 1));
  tail.push_back(hll::sparse::opcode_for(0, hll::sparse::kMaxXzeroRun - raised));
  return repeated_opcode(hll::sparse::opcode_for(1, kRun), raised / kRun, tail);
}

// The first `groups` of four registers are one higher than the rest.
static Argument dense_stair(std::uint8_t rank, std::uint32_t groups) {
  const auto group_at = [](unsigned value) {
    const unsigned bits = value * 0b1'000001'000001'000001;
    return std::string{static_cast<char>(bits), static_cast<char>(bits >> 8U),
                       static_cast<char>(bits >> 16U)};
  };
  std::string header;
  hll::write_header({hll::Encoding::dense}, header);
  return Argument({{header},
                   {group_at(rank + 1U), groups},
                   {group_at(rank), hll::kRegisterCount / 4 - groups}});
}

// Every count up to 2,000, then steps of about 1% to a billion, and of about 9% to the end.
void sweep_stairs(Cases& cases) {
  constexpr std::size_t kStepsInCase = 64;
  cases.emplace_back();
  const auto count = [&](Argument value) {
    if (cases.back().steps.size() >= kStepsInCase) {
      cases.emplace_back();
    }
    cases.back().add({"SET", "k", std::move(value)});
    const bool as_union = cases.back().steps.size() % 16 == 1;
    cases.back().add(as_union ? Step{"PFCOUNT", "k", "missing"} : Step{"PFCOUNT", "k"});
  };
  for (std::uint32_t raised = 1; raised < hll::kRegisterCount;
       raised += raised < 2000 ? 1 : raised / 200) {
    count(sparse_stair(raised));
  }
  for (std::uint8_t rank = 1; rank < 48; ++rank) {
    for (std::uint32_t groups = 1; groups < hll::kRegisterCount / 4;
         groups += rank < 16 ? 64 : 512) {
      count(dense_stair(rank, groups));
    }
  }
}

// A narrow tally of changes is zero again after 256 or 65,536 of them, a new key included.
void sweep_change_counts(Cases& cases) {
  for (const std::size_t changes : {127U, 128U, 255U, 256U}) {
    const Step add{"PFADD", "k", Argument::elements(1, changes, 1)};
    cases.push_back(Case{{add}});
    cases.push_back(with_value(hll::serialize({}), Case{{add}}));
    cases.push_back(with_value(dense_value({}, {.stale = false}), Case{{add}}));
  }
  for (const std::uint8_t top : {std::uint8_t{2}, std::uint8_t{4}}) {
    Step add{"PFADD", "k"};
    for (std::uint8_t rank = 1; rank <= top; ++rank) {
      add.push_back(Argument::elements(0, hll::kRegisterCount - 1, rank));
    }
    cases.push_back(with_value(dense_value({}, {.stale = false}), Case{{add}}));
  }
  // One change, before or after a long row of elements that make none.
  const Argument change = Argument::element({0, 2});
  const Argument idle = Argument::elements(1, 1100, 1);
  for (const Step& add : {Step{"PFADD", "k", change, idle}, Step{"PFADD", "k", idle, change}}) {
    cases.push_back(Case{{Step{"PFADD", "k", idle}, Step{"PFCOUNT", "k"}, add}});
    cases.push_back(with_value(dense_value(all_registers_at(1), {.stale = false}), Case{{add}}));
  }
}

// Every key has a register of its own, so each one that is dropped shows.
void sweep_key_counts(Cases& cases) {
  for (const std::size_t keys : {1U, 2U, 3U, 4U, 5U, 8U, 9U, 16U, 17U, 32U, 33U, 64U, 65U, 128U,
                                 129U, 256U, 257U, 600U, 1025U}) {
    for (const bool last_is_dense : {false, true}) {
      Case whole;
      for (std::size_t key = 1; key <= keys; ++key) {
        const std::uint8_t rank = last_is_dense && key == keys ? 33 : 1;
        whole.add({"PFADD", "k" + std::to_string(key), Argument::element({key * 15, rank})});
      }
      const Argument all = Argument::numbers("k", 1, keys);
      whole.add({"PFCOUNT", all});
      whole.add({"PFMERGE", "d", all});
      whole.add({"PFCOUNT", "missing", "k1", all, "missing"});
      whole.add({"PFMERGE", "k1", "missing", all});
      cases.push_back(std::move(whole));
    }
  }
}

}  // namespace hllcheck::harness
