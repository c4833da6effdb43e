#include "conformance/data/server/topology.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

bool is_numeric_host(std::string_view host) {
  return host.find(':') != std::string_view::npos ||
         host.find_first_not_of("0123456789.") == std::string_view::npos;
}

}  // namespace

Topology Topology::of_one(Node node) {
  return {.nodes = {std::move(node)}, .owners = std::vector<std::uint32_t>(kSlots, 0)};
}

std::optional<std::uint32_t> Topology::index_of(const Node& node) const {
  const auto known = std::ranges::find_if(nodes, [&](const Node& other) {
    return (!node.id.empty() && other.id == node.id) ||
           (other.address.host == node.address.host && other.address.port == node.address.port);
  });
  return known == nodes.end() ? std::nullopt
                              : std::optional(static_cast<std::uint32_t>(known - nodes.begin()));
}

std::uint32_t Topology::add(Node node) {
  if (const std::optional<std::uint32_t> known = index_of(node)) {
    return *known;
  }
  nodes.push_back(std::move(node));
  return static_cast<std::uint32_t>(nodes.size() - 1);
}

SlotSet Topology::slots_of(std::uint32_t owner) const {
  SlotSet slots;
  for (std::size_t slot = 0; slot < kSlots; ++slot) {
    slots[slot] = owners[slot] == owner;
  }
  return slots;
}

void Topology::assign(const SlotSet& slots, std::uint32_t owner) {
  for (std::size_t slot = 0; slot < kSlots; ++slot) {
    owners[slot] = slots[slot] ? owner : owners[slot];
  }
}

SlotSet Topology::moved_in(const Topology& other) const {
  Topology both{.nodes = nodes};
  const auto own_indexes = mapped(other.nodes, [&](const Node& node) { return both.add(node); });
  SlotSet moved;
  for (std::size_t slot = 0; slot < kSlots; ++slot) {
    const std::uint32_t owner = other.owners[slot];
    moved[slot] = owners[slot] != (owner == kNoOwner ? kNoOwner : own_indexes[owner]);
  }
  return moved;
}

Node announced_node(const Address& entry, const std::string& host, std::int64_t port,
                    const std::string& hostname) {
  Node node{entry};
  node.address.host = host;
  node.address.port = static_cast<std::uint16_t>(port);
  if (entry.tls) {
    // A node that is known only by IP address may share the certificate that the user has named.
    const std::string& given = entry.tls->server_name;
    node.address.tls->server_name = hostname;
    if (!given.empty() ||
        (hostname.empty() && is_numeric_host(host) && !is_numeric_host(entry.host))) {
      node.other_tls_names.push_back(given.empty() ? entry.host : given);
    }
    if (!hostname.empty() && hostname != host) {
      node.other_tls_names.insert(node.other_tls_names.begin(), host);
    }
  }
  return node;
}

std::vector<std::string> watched_primaries(Session& sentinel, const Address& address) {
  const hll::Reply primaries = sentinel.ask({"SENTINEL MASTERS"});
  if (primaries.is_error() && !address.primary.empty()) {
    return {address.primary};  // an application's user may only ask by name
  }
  auto names =
      mapped(primaries.elements, [](const hll::Reply& one) { return field_in(one, "name"); });
  if (names.empty()) {
    throw CheckError(fmt::format(
        "{} is a Sentinel, but {}", sentinel.name(),
        primaries.is_error()
            ? "it does not list its primaries. Add ?primary=NAME to the address. SENTINEL MASTERS "
              "failed: " +
                  refusal_text(primaries)
            : "it does not monitor any primary. Give the address of the Redis server instead"));
  }
  std::sort(names.begin(), names.end());
  if (address.primary.empty()) {
    return names;
  }
  if (!std::binary_search(names.begin(), names.end(), address.primary)) {
    throw InputError(
        fmt::format("the Sentinel {} does not monitor the primary that the address names. Set "
                    "?primary= to one of these names: {}",
                    sentinel.name(), joined(names, ", ")));
  }
  return {address.primary};
}

Node primary_of(Sessions& sessions, const Address& sentinel, const std::string& name) {
  Session& session = sessions.of({sentinel});
  const hll::Reply place = session.ask({"SENTINEL GET-MASTER-ADDR-BY-NAME", name});
  if (place.elements.size() != 2) {
    throw CheckError(fmt::format("the Sentinel {} did not return the address of the primary {}: {}",
                                 session.name(), quote(name), refusal_text(place)));
  }
  Node primary = announced_node(sentinel, place.elements[0].text,
                                std::strtol(place.elements[1].text.c_str(), nullptr, 10));
  // A Sentinel and its primary often have different passwords. In that case the address has the
  // Sentinel's password, and the environment has the primary's.
  if (const std::string password = password_from_environment(); !password.empty()) {
    primary.address.password = password;
  }
  return primary;
}

}  // namespace hllcheck::conformance
