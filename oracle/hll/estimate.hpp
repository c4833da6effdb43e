// The three estimators that Redis has had.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "hll/registers.hpp"

namespace hll {

enum class Estimator {
  /// Redis 2.8.9 to 3.2: linear counting below 40,960, and a bias polynomial.
  classic,
  /// Redis 4.0: LogLog-Beta (Qin, Kim and Tung, arXiv:1612.02284).
  beta,
  /// Redis from 5.0, and Valkey (Ertl, arXiv:1702.01284).
  ertl,
};

inline constexpr std::array kEstimators{Estimator::classic, Estimator::beta, Estimator::ertl};

[[nodiscard]] std::string_view name(Estimator estimator);

/// What PFCOUNT replies. Nothing if the estimate is 2^63 or more: Redis's reply is then not
/// defined. Throws std::invalid_argument for a histogram that does not count every register once.
[[nodiscard]] std::optional<std::int64_t> estimate(const Histogram& counts,
                                                   Estimator estimator = Estimator::ertl);
[[nodiscard]] std::optional<std::int64_t> estimate(const Registers& registers,
                                                   Estimator estimator = Estimator::ertl);

}  // namespace hll
