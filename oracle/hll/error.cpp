#include "hll/error.hpp"

#include <array>

namespace hll {
namespace {

struct DamageWords {
  std::string_view name;
  std::string_view reason;
};

constexpr std::array<DamageWords, 7> kDamageWords{{
    {"too-short", "the value is shorter than the 16-byte header"},
    {"bad-magic", "the value does not start with HYLL"},
    {"bad-encoding", "the encoding byte is neither 0 (dense) nor 1 (sparse)"},
    {"bad-dense-length", "a dense value must be exactly 12,304 bytes long"},
    {"too-few-registers", "the opcodes cover fewer than 16,384 registers"},
    {"too-many-registers", "an opcode goes past the last of the 16,384 registers"},
    {"cut-opcode", "the value ends in the middle of a two-byte XZERO opcode"},
}};

}  // namespace

std::string_view name(Damage damage) {
  return kDamageWords.at(static_cast<std::size_t>(damage)).name;
}

std::string_view describe(Damage damage) {
  return kDamageWords.at(static_cast<std::size_t>(damage)).reason;
}

}  // namespace hll
