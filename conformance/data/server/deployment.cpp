#include "conformance/data/server/deployment.hpp"

#include <fmt/format.h>

#include <set>

#include "conformance/data/server/sentinel.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"

namespace hllcheck {
namespace {

constexpr int kMostPasses = 5;

// So that a key that is met on two nodes counts once. Past its size, it may count twice.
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
    if (std::none_of(gaps.begin(), gaps.end(),
                     [&](const Gap& known) { return known.what == gap.what; })) {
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
      topology_(primary_.empty() ? find_topology(*sessions_, entry_, {entry_}, selection_.match)
                                 : Topology::of_one(primary_of(*sessions_, entry_, primary_))) {}

Session& Deployment::main_session() {
  return sessions_->of(primary_.empty() ? Node{entry_} : topology_.nodes[0]);
}

void Deployment::read(const ValueVisitor& visitor, Reading& reading, Progress& progress) {
  describe(reading);
  const bool can_move = topology_.is_cluster || !primary_.empty();
  VisitedKeys visited;
  KeySelection selection = selection_;
  const auto visit = [&](const StoredValue& stored) {
    if (!can_move || visited.is_new(stored)) {
      reading.strings += selection.slots ? 1U : 0U;
      visitor.on_value(stored);
    }
  };
  for (int passes = 1;; ++passes) {
    KeyLookup lookup(*sessions_, entry_, topology_, visitor.most_bytes);
    const Pass pass = read_once({*sessions_, lookup, selection, visit, progress}, reading);
    std::optional<Topology> now = can_move ? topology_after(pass) : std::nullopt;
    const SlotSet again = now ? slots_to_read_again(pass, passes == 1, *now) : SlotSet();
    selection.slots = again & selection.slots.value_or(~SlotSet());
    for (const auto& [slots, gaps] : pass.gaps) {
      if (slots.none() || (slots & ~again).any()) {
        add_new_gaps(reading.gaps, gaps);
      }
    }
    if (now) {
      topology_ = std::move(*now);
    } else if (can_move) {
      reading.gaps.push_back({"Keys that moved during the scan of " + entry_.name(),
                              "afterwards, no server could say where they are"});
    }
    if (selection.slots->none()) {
      break;
    }
    if (passes == kMostPasses) {
      reading.gaps.push_back({counted(selection.slots->count(), "slot") + " of " + entry_.name(),
                              "they kept moving from node to node"});
      break;
    }
  }
  if (const std::size_t unserved = topology_.slots_of(Topology::kNoOwner).count(); unserved > 0) {
    reading.gaps.push_back({counted(unserved, "slot") + " of the cluster of " + entry_.name(),
                            "no node is known to serve them"});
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
  } else if (topology_.is_cluster) {
    reading.notes.push_back(fmt::format("{} is part of a cluster, whose keys are on {}.",
                                        entry_.name(), counted(topology_.nodes.size(), "node")));
  } else if (!primary_.empty()) {
    reading.notes.push_back(fmt::format("{} is a Sentinel, and its primary {} is {}.",
                                        entry_.name(), quote(primary_),
                                        printable(topology_.nodes[0].name())));
  }
}

Deployment::Pass Deployment::read_once(const NodeScan& scan, Reading& reading) {
  Pass pass;
  const std::optional<SlotSet>& wanted = scan.selection.slots;
  const bool any_node_may_hold_them = !wanted || (*wanted & topology_.migrating).any();
  for (std::uint32_t index = 0; index < topology_.nodes.size(); ++index) {
    const Node& node = topology_.nodes[index];
    const SlotSet owned = topology_.slots_of(index) & wanted.value_or(~SlotSet());
    if (!any_node_may_hold_them && owned.none()) {
      continue;
    }
    Reading again;
    Reading& counts = wanted ? again : reading;
    std::vector<Gap> gaps;
    std::string what = "The keys of " + printable(node.name());
    bool was_reached = false;
    sessions_->close_idle();
    try {
      what = "The rest of " + sessions_->of(node).name();
      was_reached = true;
      if (!sessions_->of(node).headroom().is_known() && !wanted) {
        reading.notes.push_back(fmt::format(
            "{} does not tell its room under maxmemory, so little was asked of it at a time.",
            printable(node.name())));
      }
      scan_node(node, scan, counts, gaps);
    } catch (const NoRoom& error) {
      gaps.push_back({what, error.what()});
    } catch (const NodeLost& error) {
      gaps.push_back({what, error.what()});
      pass.interrupted |= was_reached ? owned : SlotSet();
    }
    pass.gaps.emplace_back(owned, std::move(gaps));
  }
  return pass;
}

std::optional<Topology> Deployment::current_topology() {
  std::vector<Node> informants{{entry_}};
  if (primary_.empty()) {
    informants.insert(informants.end(), topology_.nodes.begin(), topology_.nodes.end());
  }
  sessions_->close_idle();
  for (const Node& informant : informants) {
    try {
      return primary_.empty() ? find_topology(*sessions_, entry_, informant, selection_.match)
                              : Topology::of_one(primary_of(*sessions_, entry_, primary_));
    } catch (const CheckError&) {
      continue;
    }
  }
  return std::nullopt;
}

// A node that was lost gets the time of one reply to come back, or to be replaced.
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
  const Duration pause = std::min(sessions_->timeout(), Duration(200));
  for (const Deadline deadline = after(sessions_->timeout());; pause_for(pause)) {
    if (pass.interrupted.any()) {
      sessions_->retry_all();
    }
    std::optional<Topology> now = current_topology();
    if (pass.interrupted.none() || (now && is_served(*now)) || Clock::now() > deadline) {
      return now;
    }
  }
}

std::vector<Lookup> Deployment::look_up(std::uint32_t database, std::span<const std::string> keys) {
  if (!lookup_) {
    lookup_.emplace(*sessions_, entry_, topology_, kEnoughOfAValue);
  }
  sessions_->close_idle();
  return lookup_->find(database, keys);
}

std::vector<std::unique_ptr<Deployment>> open_deployments(Sessions sessions, Address address,
                                                          KeySelection selection) {
  selection.database = std::exchange(address.database, std::nullopt);
  const auto shared = std::make_shared<Sessions>(std::move(sessions));
  Session& session = shared->of({address});
  const bool is_sentinel = session.facts().mode == ServerMode::sentinel;
  if (!is_sentinel && !address.primary.empty()) {
    throw InputError(session.name() + " is no Sentinel, so its address can name no primary");
  }
  std::vector<std::unique_ptr<Deployment>> deployments;
  for (const std::string& primary :
       is_sentinel ? watched_primaries(session, address) : std::vector<std::string>{""}) {
    deployments.push_back(std::make_unique<Deployment>(shared, address, primary, selection));
  }
  return deployments;
}

}  // namespace hllcheck
