// Learns what a server can do by asking it.
#pragma once

#include <functional>

#include "harness/net/info.hpp"
#include "harness/target/target.hpp"

namespace hllcheck {

inline constexpr Duration kQuestionPatience{5000};

/// Gives the reply to a command, or nothing if there was none.
using Ask = std::function<std::optional<hll::Reply>(const hll::Command&)>;

/// It makes the keys `prefix` + "k" and `prefix` + "c", with an expiry, and removes them. Without
/// `may_administer` it asks only what a server in production may be asked.
TargetFacts detect_facts(std::string name, const Ask& ask, const std::string& prefix,
                         bool may_administer);

/// Its hll-sparse-max-bytes, if it tells.
std::optional<std::uint64_t> sparse_limit_of(const Ask& ask);

/// A wrapper may set a folder of its own, and would then seem to have lost the data in `folder`.
bool keeps_data_elsewhere(const Ask& ask, const fs::path& folder);

/// Such as "valkey 9.1.0"; empty if INFO does not say.
std::string version_in(std::string_view info);

}  // namespace hllcheck
