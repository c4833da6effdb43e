// Whether two addresses lead to one server, found without writing to it.
#pragma once

#include "conformance/data/server/session.hpp"

namespace hllcheck::conformance {

enum class Identity { same, different, unknown };

/// A proxy is the same as each server behind it. Throws NodeLost.
Identity identity_of(Session& one, Session& other);

}  // namespace hllcheck::conformance
