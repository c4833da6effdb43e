// The kinds of input that a command can meet. Findings are told apart by them.
#pragma once

#include <string_view>

namespace hll {

/// Ordered: from `wrong_type` on, current Redis refuses the input when it reads all of it.
enum class InputClass {
  missing_key,
  sparse,
  dense,
  /// A valid sparse value that the command converts to dense.
  promotion,
  /// A valid sparse value, already longer than the sparse limit, that the command may edit.
  over_limit,
  /// Valid registers whose estimate is 2^63 or more.
  saturated,
  /// A dense value with a register above 51.
  forged_registers,
  /// Complete except for the second byte of a final XZERO.
  cut_opcode,
  wrong_type,
  bad_header,
  short_body,
  /// The runs pass the last register, in neither of the two ways below.
  long_body,
  /// Exactly 16,384 registers, then a VAL.
  surplus_val,
  /// Zero runs whose total passes 2^31 before any VAL is past the end.
  wrapping_total,
  bad_arguments,
  /// The oracle does not know what the key holds.
  unknown,
  // The last two are for a HyperLogLog of any format. The oracle itself never gives them.
  /// What adds, merges and its own dumps have made.
  sketch,
  /// Bytes that it may not have dumped.
  altered_dump,
};

/// The class of a string value.
[[nodiscard]] InputClass classify(std::string_view value);

/// Whether PF commands alone can bring a server to this input.
[[nodiscard]] bool is_valid_data(InputClass input);

/// A stable name, such as "surplus-val".
[[nodiscard]] std::string_view name(InputClass input);
/// A phrase for people, such as "a valid dense value".
[[nodiscard]] std::string_view describe(InputClass input);

}  // namespace hll
