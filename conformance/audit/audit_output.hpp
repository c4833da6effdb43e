// An audit as JSON, and for a terminal.
#pragma once

#include "conformance/audit/audit.hpp"

namespace hllcheck {

Json audit_json(const Audit& audit);
/// The decision and what to do; if `is_verbose`, the evidence too.
void print_audit(Page& page, const Report& report, bool is_verbose);

}  // namespace hllcheck
