#include "harness/target/arranger.hpp"

#include "harness/target/arrange_clients.hpp"
#include "harness/target/arrange_server.hpp"
#include "harness/target/arrange_settings.hpp"
#include "harness/target/detect_facts.hpp"

namespace hllcheck {
namespace {

constexpr std::size_t kMostSpareNodes = 3;
// Another program may take a free port first.
constexpr int kStartTries = 3;

constexpr Circumstances kWithDebug{Circumstance::expired, Circumstance::reloaded,
                                   Circumstance::replayed};

std::vector<std::string> start_flags_of(Circumstances wanted) {
  std::vector<std::string> flags = start_options_for(wanted).flags;
  flags.emplace_back(wanted.has_any(kWithDebug) ? "with DEBUG" : "");
  return flags;
}

// Sets up all but the flags on a started server, and gives the circumstances that it could not.
Unarranged set_up(Arrangement& it, const PeerMaker& new_peer) {
  it.admin().ask({"CONFIG", "SET", "crash-memcheck-enabled", "no"}, kQuestionPatience);
  it.client = &it.new_client(*it.server);
  it.writer = it.has(Circumstance::two_clients) ? &it.new_client(*it.server) : it.client;
  Unarranged lacking;
  for (const Circumstance one : it.circumstances.list()) {
    try {
      arrange_server(it, one, new_peer);
      arrange_clients(it, one);
    } catch (const Unsupported& lack) {
      lacking[one] = {Obstacle::Type::unsupported, lack.what()};
    } catch (const Untestable& reason) {
      lacking[one] = {Obstacle::Type::withheld, reason.what()};
    } catch (const CheckError& trouble) {
      lacking[one] = {Obstacle::Type::refused, trouble.what()};
    }
    // What follows may build on it, or on a connection that was lost, and would be blamed.
    if (!lacking.empty()) {
      break;
    }
  }
  return lacking;
}

}  // namespace

Arranger::Arranger(Recipe recipe, const TargetFacts& facts)
    : recipe_(std::move(recipe)), name_(facts.name) {
  for (const CircumstanceFacts& one : all_circumstances()) {
    if (!facts.features.has(Feature::keyspace)) {
      lacking_[one.circumstance] = lack_of(name(Feature::keyspace));
    } else if (facts.hangs_up_after_errors) {
      lacking_[one.circumstance] = lack_of("going on with a connection after an error");
    }
  }
}

Unarranged Arranger::known_to_lack(Circumstances wanted) const {
  const std::lock_guard lock(mutex_);
  Unarranged lacking = lacking_;
  std::erase_if(lacking, [&](const auto& entry) { return !wanted.has(entry.first); });
  return lacking;
}

std::unique_ptr<Server> Arranger::start(Circumstances wanted) {
  const HostOptions options = start_options_for(wanted);
  if (takes_debug_flag_ && wanted.has_any(kWithDebug)) {
    HostOptions with_debug = options;
    with_debug.flags.insert(with_debug.flags.end(), {"--enable-debug-command", "local"});
    try {
      return std::make_unique<Server>(recipe_, name_, with_debug);
    } catch (const std::runtime_error&) {  // before Redis 7.0 there is no such flag, and DEBUG
                                           // needs none
      auto server = std::make_unique<Server>(recipe_, name_, options);
      takes_debug_flag_ = false;
      return server;
    }
  }
  return std::make_unique<Server>(recipe_, name_, options);
}

void Arranger::top_up(SpareNodes& spares, Circumstances wanted) {
  while (spares.started.size() <
         (spares.in_demand ? kMostSpareNodes : std::min(spares.anticipated, kMostSpareNodes))) {
    std::unique_ptr<Server> node = start(wanted);
    node->connection().ask(expand({"CLUSTER", "ADDSLOTS", Argument::numbers("", 0, 16383)}),
                           kQuestionPatience);
    spares.started.push_back(std::move(node));
  }
}

void Arranger::anticipate(Circumstances wanted) {
  const std::lock_guard lock(mutex_);
  if (!wanted.has_any(kInCluster) || lacking_.contains(Circumstance::cluster)) {
    return;
  }
  SpareNodes& spares = spares_[start_flags_of(wanted)];
  ++spares.anticipated;
  try {
    top_up(spares, wanted);
  } catch (const std::runtime_error&) {
    return;  // arrange() will find out why
  }
}

std::unique_ptr<Server> Arranger::take_node(Circumstances wanted) {
  const std::lock_guard lock(mutex_);
  SpareNodes& spares = spares_[start_flags_of(wanted)];
  spares.in_demand = spares.in_demand || spares.anticipated == 0;
  top_up(spares, wanted);
  std::unique_ptr<Server> node = std::move(spares.started.front());
  spares.started.pop_front();
  spares.anticipated -= spares.anticipated > 0 ? 1 : 0;
  top_up(spares, wanted);
  return node;
}

Unarranged Arranger::those_that_do_not_start(Circumstances wanted) {
  start({});  // if no server starts at all, that is no lack of a circumstance
  Unarranged lacking;
  for (const Circumstance one : wanted.list()) {
    try {
      if (const HostOptions options = start_options_for({one});
          options.needs_flags() || options.on_port) {
        start({one});
      }
    } catch (const StartFailure&) {
      lacking[one] = {Obstacle::Type::unsupported, "it does not start with the flags for that"};
    } catch (const Untestable& reason) {
      lacking[one] = {Obstacle::Type::withheld, reason.what()};
    }
  }
  return lacking;
}

std::unique_ptr<Arrangement> Arranger::arrange(Circumstances wanted) {
  for (int tries = 1; known_to_lack(wanted).empty(); ++tries) {
    auto arrangement = std::make_unique<Arrangement>();
    arrangement->circumstances = wanted;
    Unarranged lacking;
    try {
      arrangement->server = wanted.has_any(kInCluster) ? take_node(wanted) : start(wanted);
      lacking = set_up(*arrangement, [&] {
        return std::make_unique<Server>(recipe_, name_, HostOptions{.on_port = true});
      });
      if (lacking.empty()) {
        return arrangement;
      }
    } catch (const std::runtime_error&) {
      if (tries == kStartTries) {
        throw;
      }
      lacking = those_that_do_not_start(wanted);
    }
    const std::lock_guard lock(mutex_);
    lacking_.merge(lacking);
  }
  return nullptr;
}

}  // namespace hllcheck
