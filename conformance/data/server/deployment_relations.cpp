// How one deployment stands to another: the nodes that they share, and replicas in a cluster.

#include <algorithm>

#include "conformance/data/server/deployment.hpp"
#include "harness/net/info.hpp"

namespace hllcheck::conformance {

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
  primary.id = own_line_in(entry.ask({"CLUSTER", "NODES"}).text).value_or(OwnLine{}).primary_id;
  return topology_.index_of(primary);
}

Session* Deployment::primary_of_entry() {
  const std::optional<std::uint32_t> index = followed_by_entry();
  return index ? &sessions_->of(topology_.nodes[*index]) : nullptr;
}

void Deployment::confine_to_entry() {
  const std::uint32_t primary = followed_by_entry().value_or(Topology::kNoOwner);
  const OwnLine own =
      own_line_in(main_session().ask({"CLUSTER", "NODES"}).text).value_or(OwnLine{});
  Topology alone{.nodes = {{.address = entry_, .id = own.id, .is_replica = true}},
                 .is_cluster = true,
                 .is_sandboxed = true};
  std::transform(topology_.owners.begin(), topology_.owners.end(), alone.owners.begin(),
                 [&](std::uint32_t owner) { return owner == primary ? 0 : Topology::kNoOwner; });
  topology_ = std::move(alone);
}

void Deployment::confine_to_primaries_of(std::span<Deployment* const> replicas) {
  Topology part{.is_cluster = true, .is_sandboxed = true};
  for (Deployment* replica : replicas) {
    const std::optional<std::uint32_t> followed = replica->followed_by_entry();
    const auto index =
        followed ? topology_.index_of(replica->topology_.nodes[*followed]) : std::nullopt;
    if (!index) {
      throw CheckError("the cluster does not agree on the primary of " + replica->entry_.name());
    }
    const std::uint32_t place = part.add(topology_.nodes[*index]);
    for (std::size_t slot = 0; slot < kSlots; ++slot) {
      part.owners[slot] = topology_.owners[slot] == *index ? place : part.owners[slot];
    }
  }
  topology_ = std::move(part);
}

}  // namespace hllcheck::conformance
