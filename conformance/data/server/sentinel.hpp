// From a Sentinel to the primaries that it watches.
#pragma once

#include "conformance/data/server/session.hpp"

namespace hllcheck::conformance {

/// The names of all, or just the one that the address asks for. Throws InputError if it watches no
/// such primary, and CheckError.
std::vector<std::string> watched_primaries(Session& sentinel, const Address& address);

/// Where one of them is now. Throws CheckError.
Node primary_of(Sessions& sessions, const Address& sentinel, const std::string& name);

}  // namespace hllcheck::conformance
