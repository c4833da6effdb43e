#include "hll/sparse.hpp"

#include <algorithm>
#include <stdexcept>

#include "hll/header.hpp"

namespace hll::sparse {
namespace {

bool fits_its_kind(Opcode opcode) {
  if (opcode.kind == Kind::val) {
    return opcode.value >= 1 && opcode.value <= kMaxValue && opcode.run <= kMaxValRun;
  }
  return opcode.value == 0 &&
         opcode.run <= (opcode.kind == Kind::zero ? kMaxZeroRun : kMaxXzeroRun);
}

}  // namespace

std::string_view name(Kind kind) {
  if (kind == Kind::val) {
    return "VAL";
  }
  return kind == Kind::zero ? "ZERO" : "XZERO";
}

void append(std::string& body, Opcode opcode) {
  if (opcode.run == 0 || !fits_its_kind(opcode)) {
    throw std::out_of_range("the run or value does not fit this kind of opcode");
  }
  const std::uint32_t stored_run = opcode.run - 1;
  switch (opcode.kind) {
    case Kind::zero:
      body += static_cast<char>(stored_run);
      break;
    case Kind::xzero:
      body += static_cast<char>(0x40U | stored_run >> 8U);
      body += static_cast<char>(stored_run & 0xffU);
      break;
    case Kind::val:
      body += static_cast<char>(0x80U | (opcode.value - 1U) << 2U | stored_run);
      break;
  }
}

std::vector<Opcode> opcodes(std::string_view body) {
  std::vector<Opcode> all(body.size());
  std::size_t count = 0;
  for (std::size_t offset = 0; offset < body.size(); ++count) {
    all[count] = opcode_at(body, offset);
    offset += all[count].size();
  }
  all.resize(count);
  return all;
}

std::string spell(std::span<const Opcode> opcodes) {
  std::string body;
  for (const Opcode opcode : opcodes) {
    append(body, opcode);
  }
  return body;
}

std::optional<Error> check(std::string_view body) {
  std::size_t covered = 0;
  for (std::size_t offset = 0; offset < body.size();) {
    const Opcode opcode = opcode_at(body, offset);
    covered += opcode.run;
    if (covered > kRegisterCount) {
      return Error{Damage::too_many_registers, kHeaderSize + offset};
    }
    if (offset + opcode.size() > body.size()) {
      return Error{Damage::cut_opcode, kHeaderSize + offset};
    }
    offset += opcode.size();
  }
  if (covered < kRegisterCount) {
    return Error{Damage::too_few_registers, kHeaderSize + body.size()};
  }
  return std::nullopt;
}

Result<Registers> decode(std::string_view body) {
  if (const auto error = check(body)) {
    return *error;
  }
  Registers registers{};
  for (std::size_t offset = 0, index = 0; offset < body.size();) {
    const Opcode opcode = opcode_at(body, offset);
    // A fixed length is one store. The next opcode overwrites a surplus, and a longer run is of
    // zeros.
    if (index + kMaxValRun <= kRegisterCount) {
      std::fill_n(&registers[index], kMaxValRun, opcode.value);
    } else {
      std::fill_n(&registers[index], opcode.run, opcode.value);
    }
    index += opcode.run;
    offset += opcode.size();
  }
  return registers;
}

std::optional<std::string> encode(const Registers& registers) {
  if (highest(registers) > kMaxValue) {
    return std::nullopt;
  }
  std::string body;
  for (std::size_t index = 0; index < kRegisterCount;) {
    const std::uint8_t value = registers[index];
    const std::uint32_t longest = value == 0 ? kMaxXzeroRun : kMaxValRun;
    std::uint32_t run = 1;
    while (run < longest && index + run < kRegisterCount && registers[index + run] == value) {
      ++run;
    }
    append(body, opcode_for(value, run));
    index += run;
  }
  return body;
}

std::string to_text(std::string_view body) {
  std::string text;
  for (std::size_t offset = 0; offset < body.size();) {
    const Opcode opcode = opcode_at(body, offset);
    text += offset == 0 ? "" : " ";
    if (opcode.kind == Kind::val) {
      text += "v:" + std::to_string(opcode.value) + ",";
    } else {
      text += opcode.kind == Kind::zero ? "z:" : "Z:";
    }
    text += std::to_string(opcode.run);
    offset += opcode.size();
  }
  return text;
}

}  // namespace hll::sparse
