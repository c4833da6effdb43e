// Finds the nodes of a cluster and their slots, from CLUSTER's replies or from redirections.
#include "conformance/data/server/topology.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

// HOST:PORT, where an IPv6 host has no brackets.
Redirection place_in(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  return {text.substr(0, colon), std::strtol(text.c_str() + (colon + 1), nullptr, 10)};
}

// ID HOST:PORT@BUS[,HOSTNAME] FLAGS PRIMARY PING PONG EPOCH LINK, then slots and [SLOT->-ID].
constexpr std::size_t kWordsBeforeSlots = 8;

// An ACL may limit the key names that the user can read, so we probe with parts of a readable name.
// A hash tag between the two parts puts the name in any slot.
struct ProbeName {
  std::string before;
  std::string after;

  [[nodiscard]] ReadCommand question(std::size_t slot) const {
    return {"GETRANGE", before + tag_for_slot(slot) + after, "0", "0"};
  }
};

class TopologyFinder {
 public:
  TopologyFinder(Sessions& sessions, const Address& entry, const Node& seed,
                 const std::string& pattern)
      : sessions_(sessions),
        entry_(entry),
        seed_(seed),
        session_(sessions.of(seed)),
        pattern_(pattern) {}

  Topology find() {
    const hll::Reply ranges = session_.ask({"CLUSTER SLOTS"});
    const ServerMode mode = session_.facts().mode;
    if (ranges.type == hll::Reply::Type::array) {
      read_slot_map(ranges);
    } else if (mode != ServerMode::standalone && !probe_name()) {
      return without_other_nodes(ranges);
    } else if (mode == ServerMode::standalone || (!probe_owners() && mode != ServerMode::cluster)) {
      return Topology::of_one(seed_);
    }
    topology_.is_cluster = true;
    for (std::uint32_t node = 0, owners = static_cast<std::uint32_t>(topology_.nodes.size());
         node < owners; ++node) {
      verify_slots(node);
    }
    return std::move(topology_);
  }

 private:
  Topology without_other_nodes(const hll::Reply& refusal) {
    Topology alone = Topology::of_one(seed_);
    alone.is_cluster = session_.facts().mode == ServerMode::cluster;
    alone.gap = {(alone.is_cluster ? "The other nodes of the cluster at "
                                   : "Any other nodes in a cluster with ") +
                     session_.name(),
                 "to find the nodes, hllcheck needs either CLUSTER SLOTS or a key on this node "
                 "that the ACL user may read. CLUSTER SLOTS failed: " +
                     refusal_text(refusal)};
    return alone;
  }

  Node node_at(const std::string& host, std::int64_t port, const std::string& hostname = "") {
    if (!host.empty() && host != "?") {
      return announced_node(entry_, host, port, hostname);
    }
    const std::string& own = seed_.address.host;  // An unknown host means the seed's own host.
    return own.empty() ? seed_ : announced_node(entry_, own, port, hostname);
  }

  std::uint32_t add(const std::string& host, std::int64_t port) {
    return topology_.add(node_at(host, port));
  }

  bool answers_for(const Node& node, std::size_t slot) {
    try {
      Session& session = sessions_.of(node);
      if (const hll::Reply id = session.ask({"CLUSTER MYID"}); !id.is_error()) {
        return id.text == node.id;
      }
      const auto to =
          probe_name() ? redirection_in(session.ask(probe_name_->question(slot))) : std::nullopt;
      return !to || to->is_ask;
    } catch (const CheckError&) {
      session_.throw_if_lost();
      return false;
    }
  }

  // ENDPOINT PORT ID {FIELD VALUE ...}. Without an endpoint, we use the host that has this node id.
  std::uint32_t add_owner(const std::vector<hll::Reply>& owner, std::size_t slot) {
    const hll::Reply fields = owner.size() > 3 ? owner[3] : hll::Reply{};
    const std::string hostname = field_in(fields, "hostname");
    const std::string& endpoint = owner[0].text;
    std::vector<std::string> hosts{endpoint};
    if (const std::string ip = field_in(fields, "ip");
        !ip.empty() && (endpoint.empty() || endpoint == "?")) {
      hosts.insert(endpoint.empty() ? hosts.end() : hosts.begin(), ip);
    }
    Node node;
    for (const std::string& host : hosts) {
      node = node_at(host, owner[1].number, hostname);
      node.id = owner.size() > 2 ? printable(abridged(owner[2].text, 64)) : "";
      if (hosts.size() == 1 || std::ranges::count(topology_.nodes, node.id, &Node::id) > 0 ||
          answers_for(node, slot)) {
        break;
      }
    }
    return topology_.add(std::move(node));
  }

  void read_slot_map(const hll::Reply& ranges) {
    for (const hll::Reply& range : ranges.elements) {
      if (range.elements.size() < 3 || range.elements[2].elements.size() < 2) {
        continue;
      }
      const auto first = static_cast<std::uint64_t>(range.elements[0].number);
      const auto last = static_cast<std::uint64_t>(range.elements[1].number);
      const std::uint32_t owner = add_owner(range.elements[2].elements, first % kSlots);
      for (std::uint64_t slot = first; slot <= last && slot < kSlots; ++slot) {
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
        names = mapped(page.elements[1].elements, &hll::Reply::text);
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

  // Reads a key in each of the slots, and returns the replies in the order of the slots.
  std::vector<hll::Reply> probe(Session& session, const SlotSet& slots) {
    for (std::size_t slot = 0; slot < kSlots; ++slot) {
      if (slots[slot]) {
        session.queue(probe_name_->question(slot));
      }
    }
    return session.replies();
  }

  // Returns whether any reply was one that only a cluster gives.
  bool probe_owners() {
    const std::vector<hll::Reply> replies = probe(session_, ~SlotSet());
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
        own_index = own_index ? own_index : topology_.add(seed_);
        topology_.owners[slot] = *own_index;
      }
    }
    return is_cluster;
  }

  // An address may lead to the wrong node, so each node must confirm its slots. Also, only the
  // owner knows that a slot is migrating, perhaps to a node that has no slots yet.
  void verify_slots(std::uint32_t owner) {
    try {
      Session& session = sessions_.of(topology_.nodes[owner]);
      const hll::Reply nodes = session.ask({"CLUSTER NODES"});
      const SlotSet slots = topology_.slots_of(owner);
      if (const std::optional<OwnLine> own = own_line_in(nodes.text)) {
        std::string& id = topology_.nodes[owner].id;
        mark_unowned(id.empty() || id == own->id ? slots & ~own->slots : slots);
        id = own->id;
        topology_.migrating |= own->migrating;
        for (const std::string_view line : lines_of(nodes.text)) {
          add_if_empty_primary(split_at(line));
        }
      } else if (probe_name()) {
        probe_own_slots(session, slots);
      }
    } catch (const CheckError&) {
      // Another node that is unreachable is reported later, when its keys are read.
      session_.throw_if_lost();
    }
  }

  void mark_unowned(const SlotSet& slots) {
    topology_.is_disputed = topology_.is_disputed || slots.any();
    topology_.assign(slots, Topology::kNoOwner);
  }

  void add_if_empty_primary(const std::vector<std::string_view>& words) {
    if (words.size() == kWordsBeforeSlots && words[2] == "master") {
      const Redirection place = place_in(std::string(text_before(text_before(words[1], ","), "@")));
      const std::string hostname(text_before(text_after(words[1], ","), ","));
      Node node = node_at(place.host, place.port, hostname);
      node.id = printable(abridged(words[0], 64));
      topology_.add(std::move(node));
    }
  }

  void probe_own_slots(Session& session, const SlotSet& slots) {
    const std::vector<hll::Reply> replies = probe(session, slots);
    SlotSet denied;
    for (std::size_t slot = 0, next = 0; slot < kSlots; ++slot) {
      const auto to = slots[slot] ? redirection_in(replies[next++]) : std::nullopt;
      denied[slot] = to && !to->is_ask;
      if (to && to->is_ask) {
        topology_.migrating.set(slot);
        add(to->host, to->port);
      }
    }
    mark_unowned(denied);
  }

  Sessions& sessions_;
  const Address& entry_;
  const Node& seed_;
  Session& session_;
  const std::string& pattern_;
  Topology topology_;
  bool has_sought_probe_name_ = false;
  std::optional<ProbeName> probe_name_;
};

}  // namespace

std::optional<OwnLine> own_line_in(std::string_view nodes) {
  for (const std::string_view line : lines_of(nodes)) {
    const auto words = mapped(split_at(line), [](auto word) { return std::string(word); });
    if (words.size() < kWordsBeforeSlots || !words[2].starts_with("myself")) {
      continue;
    }
    OwnLine own{printable(abridged(words[0], 64)), words[3] == "-" ? "" : words[3]};
    for (const std::string& word : std::span(words).subspan(kWordsBeforeSlots)) {
      if (word.find("->-") != std::string::npos) {
        own.migrating.set(std::strtoul(word.c_str() + 1, nullptr, 10) % kSlots);
      } else if (!word.starts_with('[')) {
        add_slots(own.slots, std::strtoul(word.c_str(), nullptr, 10),
                  std::strtoul(word.c_str() + (word.find('-') + 1), nullptr, 10));
      }
    }
    return own;
  }
  return std::nullopt;
}

std::optional<Redirection> redirection_in(const hll::Reply& reply) {
  if (!reply.is_error() || (reply.error_code() != "MOVED" && reply.error_code() != "ASK")) {
    return std::nullopt;
  }
  Redirection to = place_in(reply.text.substr(reply.text.rfind(' ') + 1));
  to.is_ask = reply.error_code() == "ASK";
  return to;
}

Topology find_topology(Sessions& sessions, const Address& entry, const Node& seed,
                       const std::string& pattern) {
  return TopologyFinder(sessions, entry, seed, pattern).find();
}

}  // namespace hllcheck::conformance
