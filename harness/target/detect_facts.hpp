// Learns what a server can do by asking it.
#pragma once

#include "harness/net/info.hpp"
#include "harness/target/target.hpp"

namespace hllcheck::harness {

/// `facts` are those of `target`, and are filled in as it goes: they decide how it is spoken to.
/// If hllcheck started the server, its failures are added to `runs`. Throws CheckError.
void detect_facts(const HostSource& target, TargetFacts& facts, std::vector<SetUpRun>& runs);

}  // namespace hllcheck::harness
