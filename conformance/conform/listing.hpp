// The requirements, for conform --list.
#pragma once

#include "conformance/laws/catalogue.hpp"
#include "conformance/spec/catalogue.hpp"
#include "harness/report/json.hpp"
#include "harness/report/page.hpp"

namespace hllcheck {

void print_listing(Page& page, std::span<const Requirement* const> requirements);
Json listing_json(std::span<const Requirement* const> requirements);

void print_listing(Page& page, std::span<const GenericCheck* const> checks);
Json listing_json(std::span<const GenericCheck* const> checks);

}  // namespace hllcheck
