#include "hll/input_class.hpp"

#include <array>

#include "hll/dense.hpp"
#include "hll/header.hpp"
#include "hll/sparse.hpp"
#include "hll/walk.hpp"

namespace hll {
namespace {

struct ClassWords {
  std::string_view name;
  std::string_view phrase;
};

constexpr std::array<ClassWords, 18> kClassWords{{
    {"missing-key", "a missing key"},
    {"sparse", "a valid sparse value"},
    {"dense", "a valid dense value"},
    {"promotion", "a valid sparse value that converts to dense"},
    {"over-limit", "a valid sparse value that is longer than hll-sparse-max-bytes"},
    {"saturated", "a value whose estimated count is 2^63 or more"},
    {"forged-registers", "a dense value with a register above 51"},
    {"cut-opcode", "a sparse value whose last opcode is truncated"},
    {"wrong-type", "a key that is not a string"},
    {"bad-header", "a string without a valid HyperLogLog header"},
    {"short-body", "a sparse value with too few registers"},
    {"long-body", "a sparse value with too many registers"},
    {"surplus-val", "a sparse value with a VAL opcode after its last register"},
    {"wrapping-total", "a sparse value whose run lengths add up to 2^31 or more"},
    {"bad-arguments", "invalid arguments"},
    {"unknown", "an input that the oracle does not model"},
    {"sketch", "a sketch"},
    {"altered-dump", "a modified dump"},
}};

// Older builds treat each kind of over-long body differently.
InputClass classify_too_long(std::string_view body) {
  Registers ignored{};
  const Walked walked = copy_walk(body, Walks::fixed_2019, ignored);
  if (walked == Walked::refused) {
    return InputClass::long_body;
  }
  return walked == Walked::accepted ? InputClass::surplus_val : InputClass::wrapping_total;
}

InputClass classify_sparse(std::string_view body) {
  const std::optional<Error> error = sparse::check(body);
  if (!error) {
    return InputClass::sparse;
  }
  if (error->damage == Damage::too_many_registers) {
    return classify_too_long(body);
  }
  Histogram ignored{};
  const bool whole = count_walk(body, Walks::fixed_2025, ignored) == Walked::accepted;
  return whole ? InputClass::cut_opcode : InputClass::short_body;
}

}  // namespace

InputClass classify(std::string_view value) {
  const Result<Header> header = read_header(value);
  if (!header) {
    return InputClass::bad_header;
  }
  if (header->encoding == Encoding::sparse) {
    return classify_sparse(body_of(value));
  }
  const bool forged = highest(dense::decode(body_of(value))) > kMaxRank;
  return forged ? InputClass::forged_registers : InputClass::dense;
}

bool is_valid_data(InputClass input) {
  return input <= InputClass::saturated || input == InputClass::sketch;
}

std::string_view name(InputClass input) {
  return kClassWords.at(static_cast<std::size_t>(input)).name;
}

std::string_view describe(InputClass input) {
  return kClassWords.at(static_cast<std::size_t>(input)).phrase;
}

}  // namespace hll
