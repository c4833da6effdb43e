#include "conformance/data/server/deployment.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

constexpr int kMostPasses = 5;

// Makes a key that is found on two nodes count once. Past the memory limit, it may count twice.
class VisitedKeys {
 public:
  bool is_new(const StoredValue& stored) {
    constexpr std::size_t kMostBytes = 24 << 20;
    constexpr std::size_t kOverhead = 100;
    if (bytes_ > kMostBytes) {
      return !keys_.contains({stored.database, stored.key});
    }
    bytes_ += stored.key.size() + kOverhead;
    return keys_.emplace(stored.database, stored.key).second;
  }

 private:
  std::set<std::pair<std::uint32_t, std::string>> keys_;
  std::size_t bytes_ = 0;
};

void add_new_gaps(std::vector<Gap>& gaps, const std::vector<Gap>& more) {
  for (const Gap& gap : more) {
    if (std::ranges::count(gaps, gap.what, &Gap::what) == 0) {
      gaps.push_back(gap);
    }
  }
}

}  // namespace

Deployment::Deployment(std::shared_ptr<Sessions> sessions, Address entry, std::string primary,
                       KeySelection selection)
    : sessions_(std::move(sessions)),
      entry_(std::move(entry)),
      primary_(std::move(primary)),
      selection_(std::move(selection)),
      topology_(topology_according_to({entry_})) {}

Topology Deployment::topology_according_to(const Node& seed) {
  return primary_.empty() ? find_topology(*sessions_, entry_, seed, selection_.match)
                          : Topology::of_one(primary_of(*sessions_, entry_, primary_));
}

Session& Deployment::main_session() {
  sessions_->close_idle();
  return sessions_->of(primary_.empty() ? Node{entry_} : topology_.nodes[0]);
}

void Deployment::read(const ValueVisitor& visitor, Reading& reading, Progress& progress) {
  describe(reading);
  reading.pattern = selection_.match;
  const bool can_move = (topology_.is_cluster && !topology_.is_subset) || !primary_.empty();
  VisitedKeys visited;
  KeySelection selection = selection_;
  Pass pass;
  ValueVisitor once = visitor;
  once.on_value = [&](const StoredValue& stored) {
    if (!can_move || visited.is_new(stored)) {
      reading.strings += selection.slots ? 1U : 0U;
      reading.selected += selection.slots ? 1U : 0U;
      pass.visits.back().holder.values += stored.kind == KeyKind::value ? 1U : 0U;
      visitor.on_value(stored);
    }
  };
  for (int passes = 1;; ++passes) {
    pass = {};
    std::optional<Topology> now;
    try {
      read_once(selection, once, progress, pass);
      now = can_move ? topology_after(pass) : std::nullopt;
    } catch (const std::exception&) {
      record_pass(pass, passes == 1, {}, reading);
      throw;
    }
    const SlotSet again = now ? slots_to_read_again(pass, passes == 1, *now) : SlotSet();
    selection.slots = again & selection.slots.value_or(~SlotSet());
    record_pass(pass, passes == 1, again, reading);
    if (now) {
      topology_ = std::move(*now);
    } else if (can_move) {
      reading.gaps.push_back(
          {"Any keys that moved to a different node during the scan of " + entry_.name(),
           "after the scan, no server could report which nodes now have the keys. Check that the "
           "servers are reachable, then run hllcheck again"});
    }
    if (selection.slots->none()) {
      break;
    }
    if (passes == kMostPasses) {
      reading.gaps.push_back({counted(selection.slots->count(), "slot") + " of " + entry_.name(),
                              "slots kept moving between nodes during the scan. Run hllcheck again "
                              "when the resharding or failover has finished"});
      break;
    }
  }
  record_slots(reading);
}

// A node that is visited again keeps the counts of its first complete visit.
void Deployment::record_pass(Pass& pass, bool is_first, const SlotSet& again, Reading& reading) {
  for (auto& [node, slots, visited, found] : pass.visits) {
    if (slots.none() || (slots & ~again).any()) {
      add_new_gaps(reading.gaps, found.gaps);
      add_new_gaps(reading.unlisted, found.unlisted);
    }
    reading.selected += is_first ? found.selected : 0;
    reading.strings += is_first ? found.strings : 0;
    visited.gave_slots_away = (slots & again).any();
    const std::string name = node.name();
    const auto known =
        std::ranges::find_if(holders_, [&](const auto& one) { return one.first.name() == name; });
    if (known == holders_.end()) {
      holders_.emplace_back(node, reading.holders.size());
      reading.holders.push_back(std::move(visited));
      continue;
    }
    Holder& holder = reading.holders[known->second];
    if (holder.databases.size() < visited.databases.size()) {
      std::swap(holder, visited);
    }
    holder.values += visited.values;
    holder.was_flushed = holder.was_flushed || visited.was_flushed;
  }
}

void Deployment::record_slots(Reading& reading) const {
  for (const auto& [node, place] : holders_) {
    Holder& holder = reading.holders[place];
    const std::optional<std::uint32_t> index = topology_.index_of(node);
    if (topology_.is_cluster && !topology_.gap) {
      holder.slots = index ? topology_.slots_of(*index).count() : 0;
    }
    if (!index) {  // another node has replaced it, and counts the same keys
      holder.keys = 0;
      holder.databases.clear();
    }
  }
  if (topology_.is_cluster && !topology_.is_subset && !topology_.gap) {
    reading.clusters.push_back(
        {entry_.name(), kSlots - topology_.slots_of(Topology::kNoOwner).count(), kSlots});
  }
}

// A migrating slot's keys go one way, so one more pass finds those that had left their owner.
SlotSet Deployment::slots_to_read_again(const Pass& pass, bool is_first,
                                        const Topology& now) const {
  return topology_.moved_in(now) |
         (is_first ? now.migrating | topology_.migrating | pass.interrupted
                   : now.migrating & ~topology_.migrating);
}

void Deployment::describe(Reading& reading) const {
  if (topology_.gap) {
    reading.gaps.push_back(*topology_.gap);
  } else if (topology_.is_cluster && !topology_.is_subset) {
    reading.notes.push_back(fmt::format("{} is part of a cluster. The cluster's keys are on {}.",
                                        entry_.name(), counted(topology_.nodes.size(), "node")));
  } else if (!primary_.empty()) {
    reading.notes.push_back(
        fmt::format("{} is a Sentinel. It reports that the primary {} is at {}.", entry_.name(),
                    quote(primary_), printable(topology_.nodes[0].name())));
  }
}

void Deployment::read_once(const KeySelection& selection, const ValueVisitor& visitor,
                           Progress& progress, Pass& pass) {
  KeyLookup lookup(*sessions_, entry_, topology_, visitor.most_bytes);
  const std::optional<SlotSet>& wanted = selection.slots;
  const bool any_node_may_hold_them = !wanted || (*wanted & topology_.migrating).any();
  for (std::uint32_t index = 0; index < topology_.nodes.size(); ++index) {
    const SlotSet owned = topology_.slots_of(index) & wanted.value_or(~SlotSet());
    if (!any_node_may_hold_them && owned.none()) {
      continue;
    }
    pass.visits.push_back({topology_.nodes[index], owned});
    auto& [node, slots, holder, found] = pass.visits.back();
    holder = {.name = printable(node.name()), .id = node.id};
    bool was_reached = false;
    sessions_->close_idle();
    try {
      Session& session = sessions_->of(node);
      was_reached = true;
      holder.kind = session.facts().is_replica ? Holder::Kind::replica : Holder::Kind::primary;
      holder.name = session.name();
      holder.run_id = session.facts().run_id;
      holder.version = session.facts().full_version();
      holder.reports_maxmemory = session.budget().is_known();
      activity_at_start_.emplace_back(node, Activity(session));
      scan_node(session, node, lookup, {selection, visitor, found, progress}, holder);
    } catch (const NodeLost& error) {
      found.gaps.push_back(
          {(was_reached ? "The remaining keys of " : "The keys of ") + holder.name, error.what()});
      // A node that is short of memory is not tried again.
      const bool may_retry = was_reached && dynamic_cast<const NodeOutOfMemory*>(&error) == nullptr;
      pass.interrupted |= may_retry ? slots : SlotSet();
    }
  }
}

std::optional<Topology> Deployment::current_topology() {
  std::vector<Node> seeds{{entry_}};
  if (primary_.empty()) {
    extend(seeds, topology_.nodes);
  }
  sessions_->close_idle();
  for (const Node& seed : seeds) {
    try {
      return topology_according_to(seed);
    } catch (const CheckError&) {
      continue;
    }
  }
  return std::nullopt;
}

// Waits up to one reply timeout for a lost node to come back or to be replaced.
std::optional<Topology> Deployment::topology_after(const Pass& pass) {
  const auto is_served = [&](const Topology& topology) {
    try {
      for (std::uint32_t index = 0; index < topology.nodes.size(); ++index) {
        if ((topology.slots_of(index) & pass.interrupted).any()) {
          sessions_->of(topology.nodes[index]);
        }
      }
    } catch (const CheckError&) {
      return false;
    }
    return true;
  };
  const Deadline settled_by = after(Duration(2000));
  const Duration pause = std::min(sessions_->timeout(), Duration(200));
  for (const Deadline deadline = after(sessions_->timeout());; pause_for(pause)) {
    if (pass.interrupted.any()) {
      sessions_->retry_all();
    }
    std::optional<Topology> now = current_topology();
    const bool may_settle = now && now->is_disputed && Clock::now() < settled_by;
    if ((!may_settle && (pass.interrupted.none() || (now && is_served(*now)))) ||
        Clock::now() > deadline) {
      return now;
    }
  }
}

std::vector<Lookup> Deployment::look_up(std::uint32_t database, std::span<const std::string> keys,
                                        Counting counting) {
  if (!lookup_) {
    lookup_.emplace(*sessions_, entry_, topology_, kEnoughOfAValue);
  }
  sessions_->close_idle();
  return lookup_->find(database, keys, counting);
}

bool Deployment::was_flushed() {
  sessions_->close_idle();
  return std::ranges::any_of(activity_at_start_, [&](const auto& one) {
    return Activity(sessions_->of(one.first)).has_flushed_since(one.second);
  });
}

std::vector<std::unique_ptr<Deployment>> open_deployments(Sessions sessions, Address address,
                                                          KeySelection selection) {
  selection.database = std::exchange(address.database, std::nullopt);
  const auto shared = std::make_shared<Sessions>(std::move(sessions));
  Session& session = shared->of({address});
  const bool is_sentinel = session.facts().mode == ServerMode::sentinel;
  if (!is_sentinel && !address.primary.empty()) {
    throw InputError(
        session.name() +
        " is not a Sentinel. Remove the primary= or master= parameter from the address");
  }
  std::vector<std::unique_ptr<Deployment>> deployments;
  for (const std::string& primary :
       is_sentinel ? watched_primaries(session, address) : std::vector<std::string>{""}) {
    deployments.push_back(std::make_unique<Deployment>(shared, address, primary, selection));
  }
  return deployments;
}

}  // namespace hllcheck::conformance
