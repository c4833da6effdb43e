// Each law as a property of three sets, which RapidCheck draws and shrinks.
#pragma once

#include "conformance/laws/generic_context.hpp"

namespace hllcheck {

/// What breaks a law goes to the target's log. Throws Untestable if the law is not for this target,
/// and CheckError if it was never put to the test.
void check_property(GenericContext& context, Law law);

}  // namespace hllcheck
