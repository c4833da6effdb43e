// The requirements, for conform --list.
#pragma once

#include "conformance/spec/catalogue.hpp"
#include "harness/report/json.hpp"
#include "harness/report/page.hpp"

namespace hllcheck {

void print_listing(Page& page, std::span<const Requirement* const> requirements);
Json listing_json(std::span<const Requirement* const> requirements);

}  // namespace hllcheck
