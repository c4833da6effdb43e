// An audit as JSON, and for a terminal.
#pragma once

#include "conformance/audit/audit.hpp"

namespace hllcheck {

Json audit_json(const Audit& audit);
void print_audit(Page& page, const Report& report);

}  // namespace hllcheck
