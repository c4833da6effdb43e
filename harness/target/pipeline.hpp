// Sends commands to a server, and notices when it does not give one reply to each.
#pragma once

#include <span>

#include "harness/case/plan.hpp"
#include "harness/judge/transcript.hpp"
#include "harness/net/connection.hpp"

namespace hllcheck {

using Exchanges = std::span<const Exchange>;

/// The usual time for a reply, or more if one of the commands is large or known to be slow.
Duration patience_for(Exchanges exchanges, Duration usual);

/// The commands that undo what a plan does to a server's settings.
std::vector<Exchange> settings_to_restore(const Plan& plan, std::uint64_t sparse_limit);

/// For any outcome but `done`. A closed connection is a disconnect: the server may yet be dead.
Failure failure_of(const Connection& connection, Connection::Outcome outcome, Duration patience);

/// For what UBSan has reported. It carries on, so that a crash that follows is still seen as one.
Failure undefined_behaviour_in(std::string_view report);

/// Sends both lists at once, and adds one reply for each command unless there is a failure.
std::optional<Failure> send_pipeline(Connection& connection, Exchanges first, Exchanges second,
                                     Duration patience, std::vector<hll::Reply>& replies,
                                     const ReplyFilter* filter = nullptr);

/// The same for commands that are already in `wire`, and get so many replies.
std::optional<Failure> send_marked(Connection& connection, std::string wire, std::size_t expected,
                                   Duration patience, std::vector<hll::Reply>& replies);

/// One command and its reply, with no check for a second one.
std::optional<Failure> send_alone(Connection& connection, const hll::Command& command,
                                  Duration patience, std::vector<hll::Reply>& replies);

}  // namespace hllcheck
