#include "harness/triage/triggers.hpp"

#include <span>

#include "harness/generate/paths.hpp"
#include "harness/generate/values.hpp"
#include "hll/hll.hpp"

namespace hllcheck {
namespace {

std::vector<Case> on_every_walk(const std::vector<Argument>& values) {
  std::vector<Case> triggers;
  for (const Argument& value : values) {
    for (const Case& walk : whole_walks()) {
      triggers.push_back(with_value(value, walk));
    }
  }
  return triggers;
}

}  // namespace

// A quarter of a million registers past the end is more than any stack or block has to spare.
std::vector<Case> val_past_end_triggers() {
  return on_every_walk({repeated_opcode(hll::sparse::opcode_for(32, 4), 1 << 16),
                        repeated_opcode(hll::sparse::opcode_for(32, 3), 1 << 17)});
}

// Each number above 51 has a place of its own past the end of the histogram.
std::vector<Case> forged_register_triggers() {
  hll::Registers registers = all_registers_at(1);
  for (std::size_t index = 0; index < registers.size(); index += 2) {
    registers[index] = static_cast<std::uint8_t>(hll::kMaxRank + 1 +
                                                 index / 2 % (hll::kMaxRegister - hll::kMaxRank));
  }
  return on_every_walk({dense_value(registers)});
}

std::vector<Case> short_body_triggers() {
  std::vector<Case> triggers;
  for (const hll::sparse::Opcode only :
       {hll::sparse::opcode_for(0, 1), hll::sparse::opcode_for(0, 16000),
        hll::sparse::opcode_for(1, 4)}) {
    for (const std::size_t index : {std::size_t{only.run}, hll::kRegisterCount - 1}) {
      triggers.push_back(with_value(repeated_opcode(only, 1),
                                    {{Step{"PFADD", "k", Argument::element({index, 2})}}}));
    }
  }
  return triggers;
}

// Half of the fix passes a small probe, so each kind of zero run is tried on each walk. A total a
// little over 2^31 sends the next VAL far outside the registers; 2^32 + 16,384 passes for whole.
std::vector<Case> wrapping_triggers() {
  std::vector<Case> triggers;
  for (const std::uint32_t run : {hll::sparse::kMaxXzeroRun, hll::sparse::kMaxZeroRun}) {
    const hll::sparse::Opcode zeros = hll::sparse::opcode_for(0, run);
    const Argument negative =
        repeated_opcode(zeros, hll::kWrappingTotal / run * 9 / 8, {hll::sparse::opcode_for(1, 1)});
    const Argument whole =
        repeated_opcode(zeros, (2 * hll::kWrappingTotal + hll::kRegisterCount) / run);
    // The first walk only counts. It writes no register, so only what it accepts gives it away.
    for (const Case& walk : std::span(whole_walks()).subspan(1)) {
      triggers.push_back(with_value(negative, walk));
    }
    for (const Case& walk :
         std::span(whole_walks())
             .first(run == hll::sparse::kMaxZeroRun ? 1 : whole_walks().size())) {
      triggers.push_back(with_value(whole, walk));
    }
  }
  return triggers;
}

}  // namespace hllcheck
