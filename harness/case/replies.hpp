// Replies, as every layer holds and shows them.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "hll/reply.hpp"

namespace hllcheck::harness {

/// The replies to one plan are held in memory together.
inline constexpr std::uint64_t kMostReplyBytes = std::uint64_t{768} << 20;
std::uint64_t memory_of(const hll::Reply& reply);

/// Sees each reply as it arrives, with the number of its exchange, and may replace it.
using ReplyFilter = std::function<void(std::size_t exchange, hll::Reply& reply)>;

/// An error may quote a password from the server's command line. Once there is a command that has
/// masked words, show() passes each error's text through this.
inline std::atomic<std::string (*)(std::string_view)> error_mask{nullptr};

/// A reply on one short line, much as redis-cli shows it.
std::string show(const hll::Reply& reply);
/// A library's refusal, in its own words and without the code that a server would put in front.
std::string refusal_text(const hll::Reply& reply);
/// A string, from a little before `offset` if it is too long to show whole.
std::string excerpt(std::string_view bytes, std::size_t offset);

/// Whether a reply says that the server does not have the command, or does not let us use it.
bool disowns_command(const hll::Reply& reply);
/// Whether it is an error about the user or the server's state, which says nothing of HyperLogLogs.
bool is_refusal_to_serve(const hll::Reply& reply);

}  // namespace hllcheck::harness
