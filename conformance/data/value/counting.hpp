// What hll::parse(), hll::histogram() and hll::estimate() give, but fast enough for every key of a
// backup. diagnosis_fuzz holds the two against each other.
#pragma once

#include <optional>

#include "hll/header.hpp"
#include "hll/registers.hpp"

namespace hllcheck::conformance {

/// The header of a valid value, whose histogram then is in `counts`.
hll::Result<hll::Header> count_registers(std::string_view value, hll::Histogram& counts);

std::optional<std::int64_t> remembered_estimate(const hll::Histogram& counts);

}  // namespace hllcheck::conformance
