// Costs, for people.
#pragma once

#include "harness/report/report.hpp"

namespace hllcheck::harness {

/// "0.42", "31" or "12,304"
std::string amount_text(double amount);

Table cost_table(std::span<const Cost> costs, const std::string& from = "before",
                 const std::string& to = "now");

}  // namespace hllcheck::harness
