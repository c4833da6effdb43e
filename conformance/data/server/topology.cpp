#include "conformance/data/server/topology.hpp"

#include <algorithm>
#include <sstream>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"

namespace hllcheck {
namespace {

bool is_numeric_host(std::string_view host) {
  return host.find(':') != std::string_view::npos ||
         host.find_first_not_of("0123456789.") == std::string_view::npos;
}

// HOST:PORT, where an IPv6 host has no brackets.
Redirection place_in(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  return {text.substr(0, colon), std::strtol(text.c_str() + (colon + 1), nullptr, 10)};
}

// The names that a user may read are known only from those that it can read. With a hash tag
// between these two parts, such a name can be put in any slot.
struct ProbeName {
  std::string before;
  std::string after;

  [[nodiscard]] hll::Command question(std::size_t slot) const {
    return {"GETRANGE", before + tag_for_slot(slot) + after, "0", "0"};
  }
};

class TopologyFinder {
 public:
  TopologyFinder(Sessions& sessions, const Address& entry, const Node& informant,
                 const std::string& pattern)
      : sessions_(sessions),
        entry_(entry),
        informant_(informant),
        session_(sessions.of(informant)),
        pattern_(pattern) {}

  Topology find() {
    const hll::Reply ranges = session_.ask({"CLUSTER", "SLOTS"});
    const ServerMode mode = session_.facts().mode;
    if (ranges.type == hll::Reply::Type::array) {
      read_slot_map(ranges);
    } else if (mode != ServerMode::standalone && !probe_name()) {
      return without_other_nodes(ranges);
    } else if (mode == ServerMode::standalone || (!probe_owners() && mode != ServerMode::cluster)) {
      return Topology::of_one(informant_);
    }
    topology_.is_cluster = true;
    for (std::uint32_t node = 0, owners = static_cast<std::uint32_t>(topology_.nodes.size());
         node < owners; ++node) {
      find_migrations(node);
    }
    return std::move(topology_);
  }

 private:
  Topology without_other_nodes(const hll::Reply& refusal) {
    Topology alone = Topology::of_one(informant_);
    alone.is_cluster = session_.facts().mode == ServerMode::cluster;
    alone.gap = {
        (alone.is_cluster ? "The other nodes of the cluster of " : "Any other nodes beside ") +
            session_.name(),
        "they can be found with CLUSTER SLOTS, or from a key here that the user may read; " +
            refusal_text(refusal)};
    return alone;
  }

  std::uint32_t add(const std::string& host, std::int64_t port, const std::string& hostname = "") {
    if (!host.empty() && host != "?") {
      return topology_.add(announced_node(entry_, host, port, hostname));
    }
    const std::string& own = informant_.address.host;  // an unknown host is the one that is asked
    return topology_.add(own.empty() ? informant_ : announced_node(entry_, own, port, hostname));
  }

  void read_slot_map(const hll::Reply& ranges) {
    for (const hll::Reply& range : ranges.elements) {
      if (range.elements.size() < 3 || range.elements[2].elements.size() < 2) {
        continue;
      }
      const std::vector<hll::Reply>& primary = range.elements[2].elements;
      const std::uint32_t owner = add(primary[0].text, primary[1].number,
                                      primary.size() > 3 ? field_in(primary[3], "hostname") : "");
      const auto last = static_cast<std::uint64_t>(range.elements[1].number);
      for (auto slot = static_cast<std::uint64_t>(range.elements[0].number);
           slot <= last && slot < kSlots; ++slot) {
        topology_.owners[slot] = owner;
      }
    }
  }

  const std::optional<ProbeName>& probe_name() {
    if (!std::exchange(has_sought_probe_name_, true)) {
      std::vector<std::string> names{"hllcheck:",
                                     pattern_.substr(0, pattern_.find_first_of("*?["))};
      std::string cursor = "0";
      for (int pages = 0; !(probe_name_ = first_readable(names)) && pages < 100; ++pages) {
        const hll::Reply page = session_.ask(
            {"SCAN", cursor, "COUNT", std::to_string(keys_in_a_page(session_, kUsualKeySize))});
        if (page.elements.size() != 2 || (pages > 0 && cursor == "0")) {
          break;
        }
        cursor = page.elements[0].text;
        names.clear();
        for (const hll::Reply& key : page.elements[1].elements) {
          names.push_back(key.text);
        }
      }
    }
    return probe_name_;
  }

  std::optional<ProbeName> first_readable(const std::vector<std::string>& names) {
    std::vector<ProbeName> candidates;
    for (const std::string& name : names) {
      candidates.push_back({name.substr(0, std::min<std::size_t>(name.find('{'), 200)), ""});
      candidates.push_back(
          {"", name.substr(name.size() - std::min<std::size_t>(name.size(), 200))});
    }
    for (const ProbeName& candidate : candidates) {
      session_.queue(candidate.question(0));
    }
    const std::vector<hll::Reply> replies = session_.replies();
    for (std::size_t i = 0; i < replies.size(); ++i) {
      if (replies[i].error_code() != "NOPERM") {
        return candidates[i];
      }
    }
    return std::nullopt;
  }

  // Says whether any reply was one that only a cluster gives.
  bool probe_owners() {
    for (std::size_t slot = 0; slot < kSlots; ++slot) {
      session_.queue(probe_name_->question(slot));
    }
    const std::vector<hll::Reply> replies = session_.replies();
    std::map<std::pair<std::string, std::int64_t>, std::uint32_t> indexes;
    std::optional<std::uint32_t> own_index;
    bool is_cluster = false;
    for (std::size_t slot = 0; slot < kSlots; ++slot) {
      const std::optional<Redirection> to = redirection_in(replies[slot]);
      is_cluster = is_cluster || to || replies[slot].error_code() == "CLUSTERDOWN";
      if (to && !to->is_ask) {
        const auto [known, is_new] = indexes.try_emplace({to->host, to->port});
        topology_.owners[slot] = known->second = is_new ? add(to->host, to->port) : known->second;
      } else if (to || !replies[slot].is_error()) {
        own_index = own_index ? own_index : topology_.add(informant_);
        topology_.owners[slot] = *own_index;
      }
    }
    return is_cluster;
  }

  // Only a slot's owner knows that it is migrating, perhaps to a node that owns none yet.
  void find_migrations(std::uint32_t owner) {
    try {
      Session& session = sessions_.of(topology_.nodes[owner]);
      if (const hll::Reply nodes = session.ask({"CLUSTER", "NODES"}); !nodes.is_error()) {
        for (const std::string_view line : lines_of(nodes.text)) {
          read_node_line(line);
        }
      } else if (probe_name()) {
        probe_migrations(session, topology_.slots_of(owner));
      }
    } catch (const CheckError&) {
      if (session_.is_lost()) {
        throw;
      }  // any other node that is out of reach is reported when it is to be read
    }
  }

  // ID HOST:PORT@BUS[,HOSTNAME] FLAGS PRIMARY PING PONG EPOCH LINK, then slots and [SLOT->-ID].
  void read_node_line(std::string_view line) {
    std::istringstream stream{std::string(line)};
    const std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
    if (words.size() < 8) {
      return;
    }
    for (const std::string& word : std::span(words).subspan(8)) {
      if (word.find("->-") != std::string::npos) {
        topology_.migrating.set(std::strtoul(word.c_str() + 1, nullptr, 10) % kSlots);
      }
    }
    if (words.size() == 8 && words[2] == "master") {
      const Redirection place = place_in(words[1].substr(0, words[1].find_first_of("@,")));
      const std::size_t comma = words[1].find(',');
      const std::string extras = comma == std::string::npos ? "" : words[1].substr(comma + 1);
      add(place.host, place.port, extras.substr(0, extras.find(',')));
    }
  }

  void probe_migrations(Session& session, const SlotSet& slots) {
    std::vector<std::size_t> asked;
    for (std::size_t slot = 0; slot < kSlots; ++slot) {
      if (slots[slot]) {
        session.queue(probe_name_->question(asked.emplace_back(slot)));
      }
    }
    const std::vector<hll::Reply> replies = session.replies();
    for (std::size_t i = 0; i < asked.size(); ++i) {
      if (const std::optional<Redirection> to = redirection_in(replies[i]); to && to->is_ask) {
        topology_.migrating.set(asked[i]);
        add(to->host, to->port);
      }
    }
  }

  Sessions& sessions_;
  const Address& entry_;
  const Node& informant_;
  Session& session_;
  const std::string& pattern_;
  Topology topology_;
  bool has_sought_probe_name_ = false;
  std::optional<ProbeName> probe_name_;
};

}  // namespace

Topology Topology::of_one(Node node) {
  return {.nodes = {std::move(node)}, .owners = std::vector<std::uint32_t>(kSlots, 0)};
}

std::uint32_t Topology::add(Node node) {
  const auto known = std::find_if(nodes.begin(), nodes.end(), [&](const Node& other) {
    return other.address.host == node.address.host && other.address.port == node.address.port;
  });
  const auto index = static_cast<std::uint32_t>(known - nodes.begin());
  if (known == nodes.end()) {
    nodes.push_back(std::move(node));
  }
  return index;
}

SlotSet Topology::slots_of(std::uint32_t owner) const {
  SlotSet slots;
  for (std::size_t slot = 0; slot < kSlots; ++slot) {
    slots[slot] = owners[slot] == owner;
  }
  return slots;
}

SlotSet Topology::moved_in(const Topology& other) const {
  Topology both{.nodes = nodes};
  std::vector<std::uint32_t> own_indexes;
  for (const Node& node : other.nodes) {
    own_indexes.push_back(both.add(node));
  }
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
    // A node that is known only by number may share the certificate that the user has named.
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

std::optional<Redirection> redirection_in(const hll::Reply& reply) {
  if (!reply.is_error() || (reply.error_code() != "MOVED" && reply.error_code() != "ASK")) {
    return std::nullopt;
  }
  Redirection to = place_in(reply.text.substr(reply.text.rfind(' ') + 1));
  to.is_ask = reply.error_code() == "ASK";
  return to;
}

Topology find_topology(Sessions& sessions, const Address& entry, const Node& informant,
                       const std::string& pattern) {
  return TopologyFinder(sessions, entry, informant, pattern).find();
}

}  // namespace hllcheck
