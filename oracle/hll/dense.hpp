// The dense body: six bits a register, least significant bit first.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "hll/header.hpp"
#include "hll/registers.hpp"

namespace hll::dense {

inline constexpr std::size_t kBodySize = kDenseSize - kHeaderSize;

/// Throws std::length_error unless the body is kBodySize long.
[[nodiscard]] Registers decode(std::string_view body);

/// Only the low six bits of each register are written.
[[nodiscard]] std::string encode(const Registers& registers);

/// Raises one register in place, and says whether the rank was higher.
/// Throws std::length_error for a wrong body, and std::out_of_range for a wrong placement.
bool raise(std::span<char> body, Placement placement);

}  // namespace hll::dense
