// Several clients that send at once, judged against the same commands sent one after another.
#pragma once

#include "harness/fixture/fixture.hpp"

namespace hllcheck::conformance {

/// The PF commands of each client. Their writes must end in the same registers in any order.
using Round = std::vector<std::vector<hll::Command>>;

/// Registers only rise and unions commute. So one client that sends a round's writes to keys of its
/// own gets the exact final state, and its counts before and after bound every count on the way.
/// That holds whatever the server's hash and estimator, which other requirements judge.
///
/// Throws Mismatch. `serial` is that one client, and `clients` share its server.
void play_round(Client& serial, std::span<Client* const> clients, const Round& round);

}  // namespace hllcheck::conformance
