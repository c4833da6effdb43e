// How two deployments are related: the servers that they share, and replicas in a cluster.

#include "conformance/data/server/deployment.hpp"

namespace hllcheck::conformance {
namespace {

constexpr int kIdentityRounds = 3;

// If `watched` serves the reads that we send to `probed`, its command counters rise. Made-up key
// names reach every server behind a proxy. We also read real keys of `watched`, because ACL key
// patterns or a proxy's routing may block the made-up names.
Identity identity_by_traffic(Session& watched, Session& probed) {
  constexpr std::uint64_t kProbes = 512;
  constexpr std::uint64_t kLeastShare = 4;
  const std::uint64_t count = keys_in_a_page(watched, kUsualKeySize);
  const hll::Reply page =
      watched.ask({"SCAN", "0", "COUNT", std::to_string(count)}, count * kUsualKeySize);
  const auto& own = (page.elements.empty() ? page : page.elements.back()).elements;
  bool was_served = false;
  const auto reads_during = [&](ReadCommand probe) {
    const std::uint64_t before = Activity(watched).calls_of("getrange").value_or(0);
    for (std::uint64_t i = 0; i < kProbes; ++i) {
      probe.set_key(i % 2 == 0 || own.empty() ? "hllcheck:" + std::to_string(i * 0x9e3779b97f4a7c15)
                                              : own[i / 2 % own.size()].text);
      probed.queue(probe);
    }
    was_served = !std::ranges::all_of(probed.replies(), std::mem_fn(&hll::Reply::is_error));
    return Activity(watched).calls_of("getrange").value_or(0) - before;
  };
  int shown = 0;
  for (int round = 0; round < kIdentityRounds; ++round) {
    const std::uint64_t with_ours = reads_during({"GETRANGE", "", "0", "0"});
    if (with_ours == 0) {
      return was_served ? Identity::different : Identity::unknown;
    }
    shown += with_ours >= 2 * reads_during({"TTL", ""}) + kLeastShare ? 1 : 0;
  }
  return shown == kIdentityRounds ? Identity::same : Identity::unknown;
}

// A server numbers its clients in order, so ids from two servers cannot keep rising alternately.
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

Identity Deployment::shares_a_node_with(Deployment& other) {
  sessions_->close_idle();
  other.sessions_->close_idle();
  Identity result = Identity::different;
  for (const Node& own : topology_.nodes) {
    for (const Node& theirs : other.topology_.nodes) {
      Identity identity = own.id == theirs.id ? Identity::same : Identity::different;
      try {
        if (own.id.empty() || theirs.id.empty() || identity == Identity::same) {
          identity = identity_of(sessions_->of(own), other.sessions_->of(theirs));
        }
      } catch (const CheckError&) {
        continue;  // reading it will leave a gap
      }
      if (identity == Identity::same) {
        return identity;
      }
      result = identity == Identity::unknown ? identity : result;
    }
  }
  return result;
}

bool Deployment::is_same_as(Deployment& other) {
  try {
    return topology_.nodes.size() == other.topology_.nodes.size() &&
           !main_session().facts().product.empty() &&
           !other.main_session().facts().product.empty() &&
           shares_a_node_with(other) == Identity::same;
  } catch (const NodeLost&) {
    return false;
  }
}

std::optional<std::uint32_t> Deployment::followed_by_entry() {
  Session& entry = main_session();
  if (!topology_.is_cluster || !entry.facts().is_replica) {
    return std::nullopt;
  }
  const std::string link = entry.ask({"INFO", "replication"}).text;
  Node primary =
      announced_node(entry_, info_field(link, "master_host"),
                     static_cast<std::int64_t>(info_number(link, "master_port").value_or(0)));
  primary.id = own_line_in(entry.ask({"CLUSTER NODES"}).text).value_or(OwnLine{}).primary_id;
  return topology_.index_of(primary);
}

Session* Deployment::primary_of_entry() {
  const std::optional<std::uint32_t> index = followed_by_entry();
  return index ? &sessions_->of(topology_.nodes[*index]) : nullptr;
}

void Deployment::restrict_to_entry() {
  const std::uint32_t primary = followed_by_entry().value_or(Topology::kNoOwner);
  const OwnLine own = own_line_in(main_session().ask({"CLUSTER NODES"}).text).value_or(OwnLine{});
  Topology alone{.nodes = {{.address = entry_, .id = own.id, .is_replica = true}},
                 .is_cluster = true,
                 .is_subset = true};
  alone.assign(topology_.slots_of(primary), 0);
  topology_ = std::move(alone);
}

void Deployment::restrict_to_primaries_of(std::span<Deployment* const> replicas) {
  Topology part{.is_cluster = true, .is_subset = true};
  for (Deployment* replica : replicas) {
    const std::optional<std::uint32_t> followed = replica->followed_by_entry();
    const auto index =
        followed ? topology_.index_of(replica->topology_.nodes[*followed]) : std::nullopt;
    if (!index) {
      throw CheckError("the cluster nodes do not agree on which node is the primary of " +
                       replica->entry_.name() +
                       ". Check CLUSTER NODES, and run hllcheck again when the nodes agree");
    }
    part.assign(topology_.slots_of(*index), part.add(topology_.nodes[*index]));
  }
  topology_ = std::move(part);
}

}  // namespace hllcheck::conformance
