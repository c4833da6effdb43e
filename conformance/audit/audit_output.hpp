// An audit as JSON, and for a terminal.
#pragma once

#include "conformance/audit/move.hpp"

namespace hllcheck {

Json audit_json(const Move& move);
void print_audit(Page& page, const Report& report);

}  // namespace hllcheck
