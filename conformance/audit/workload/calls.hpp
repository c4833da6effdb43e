// What an audit must know of the commands in a user's traffic. Their names are in capitals.
#pragma once

#include <span>
#include <string>

#include "hll/reply.hpp"

namespace hllcheck::conformance {

/// It reaches out of the server, administers it, or changes what a connection is. Transactions and
/// databases are rebuilt, so their commands are among these.
bool is_left_out(const hll::Command& command);

/// It may wait for another client. In a transaction it does not.
bool may_block(const hll::Command& command);

/// Its reply is a time, is random, or describes the server's insides.
bool has_unsteady_reply(const hll::Command& command);

/// EVAL, EVALSHA, FCALL, or their forms that only read.
bool is_script_call(const hll::Command& command);

/// Of a script, those that it declares. Of a command that hllcheck does not know, its first
/// argument.
std::span<const std::string> keys_named(const hll::Command& command);

/// Replayed, an hour passes in a second, and a time in an old log has long gone by. So an expiry is
/// put off by decades, unless it removes the key at once.
void put_off_expiry(hll::Command& command);

/// Puts the replies of each EXEC in the places of its commands. Those of an aborted one stay
/// QUEUED.
void unpack_transactions(std::span<const hll::Command> commands, std::vector<hll::Reply>& replies);

/// Of an error, only the first word counts.
bool are_alike(const hll::Reply& one, const hll::Reply& other);

}  // namespace hllcheck::conformance
