#include "conformance/data/server/identity.hpp"

#include "conformance/data/server/activity.hpp"

namespace hllcheck::conformance {
namespace {

constexpr int kIdentityRounds = 3;

// Reads through `probed` show in the counts of `watched` if that serves them. The names vary, so
// that a proxy sends some to each of its servers.
Identity identity_by_traffic(Session& watched, Session& probed) {
  constexpr std::uint64_t kProbes = 512;
  constexpr std::uint64_t kLeastShare = 4;
  const auto reads_during = [&](const hll::Command& command) {
    const std::uint64_t before = Activity(watched).calls_of("getrange").value_or(0);
    for (std::uint64_t i = 0; i < kProbes; ++i) {
      hll::Command probe = command;
      probe[1] += std::to_string(i * 0x9e3779b97f4a7c15);
      probed.queue(probe);
    }
    probed.replies();
    return Activity(watched).calls_of("getrange").value_or(0) - before;
  };
  int shown = 0;
  for (int round = 0; round < kIdentityRounds; ++round) {
    const std::uint64_t with_ours = reads_during({"GETRANGE", "hllcheck:", "0", "0"});
    if (with_ours == 0) {
      return Identity::different;
    }
    shown += with_ours >= 2 * reads_during({"TTL", "hllcheck:"}) + kLeastShare ? 1 : 0;
  }
  return shown == kIdentityRounds ? Identity::same : Identity::unknown;
}

// A server numbers its clients in order, so two of them cannot take turns.
Identity identity_by_client_numbers(Session& one, Session& other) {
  std::int64_t last = 0;
  for (int turn = 0; turn <= 2 * kIdentityRounds; ++turn) {
    const std::optional<std::int64_t> number = (turn % 2 == 0 ? one : other).next_client_number();
    if (!number) {
      return Identity::unknown;
    }
    if (*number <= std::exchange(last, *number)) {
      return Identity::different;
    }
  }
  return Identity::same;
}

}  // namespace

Identity identity_of(Session& one, Session& other) {
  const std::string& own = one.facts().run_id;
  const std::string& others = other.facts().run_id;
  if (!own.empty() && !others.empty()) {
    return own == others ? Identity::same : Identity::different;
  }
  if (one.name() == other.name()) {
    return Identity::same;
  }
  Session& known = own.empty() ? other : one;
  if (!known.facts().run_id.empty() && Activity(known).calls_of("getrange")) {
    return identity_by_traffic(known, own.empty() ? one : other);
  }
  return identity_by_client_numbers(one, other);
}

}  // namespace hllcheck::conformance
