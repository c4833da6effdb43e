#include "conformance/audit/workload/workload.hpp"
#include "harness/base/text.hpp"
#include "hll/header.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kMostGroups = 200;
constexpr std::size_t kMostExamples = 24;
constexpr std::size_t kMostMissingScripts = 20;
constexpr int kPlainSamples = 5;

using RunMode = TrafficRun::Mode;

class TrafficRunner {
 public:
  TrafficRunner(Fixture& fixture, const Workload& workload, RunMode mode, TrafficRun& run)
      : traffic_(workload.traffic), mode_(mode), run_(run) {
    for (std::size_t i = 0; i < (mode == RunMode::duplicated ? 4 : 2); ++i) {
      servers_.push_back(&start_for_traffic(fixture, workload, i % 2));
    }
    if (mode == RunMode::duplicated) {
      varying_.emplace();
    }
    if (workload.measures_costs) {
      prepare_meters(*servers_[0], *servers_[1]);
    }
  }

  // Returns whether to go on.
  bool take(const Batch& batch) {
    run_.last_batch = batch.number;
    const std::vector<Replies> replies =
        run_on_all(servers_, batch.commands, mode_ == RunMode::for_costs);
    read_meters(batch);
    databases_ = batch.databases();
    for (std::size_t at = 0; at < batch.commands.size() && !batch.is_preparation &&
                             !run_.stopped_early && mode_ != RunMode::for_costs;
         ++at) {
      compare_reply(batch, replies, at);
    }
    return !run_.stopped_early;
  }

  void finish() {
    for (std::size_t side = 0; side < 2 && counts_traffic_; ++side) {
      run_.costs.replicated.at(side) = replicated_bytes(*servers_[side]) - offsets_.at(side);
    }
    for (const std::uint32_t database : databases_in_use()) {
      run_on_all(servers_, {{"SELECT", std::to_string(database)}});
      compare_keys_on(0, database);
      compare_keys_on(1, database);
    }
    for (auto& [family, group] : run_.replies) {
      std::erase_if(group.examples, [&, &of_shape = family](const TrafficDifference& difference) {
        return varies(of_shape, difference.keys) || varies("", difference.keys);
      });
    }
  }

 private:
  void prepare_meters(Client& from, Client& to) {
    counts_traffic_ = count_replicated_bytes(from) && count_replicated_bytes(to);
    counts_memory_ = !has_sanitizers(from) && !has_sanitizers(to);
    try {
      for (int i = 0; i < kPlainSamples && counts_memory_; ++i) {
        run_.costs.plain.sample(from, to);
      }
      counts_time_ = counts_memory_;
    } catch (const Unsupported&) {
      counts_time_ = false;
    }
    offsets_ = {replicated_bytes(from), replicated_bytes(to)};
  }

  void read_meters(const Batch& batch) {
    for (std::size_t side = 0; side < 2; ++side) {
      Client& server = *servers_[side];
      if (batch.is_preparation && counts_traffic_) {
        offsets_.at(side) = replicated_bytes(server);
      } else if (counts_time_) {
        const std::string stats = server.ask_all({{"INFO", "commandstats"}}).front().text;
        const double spent = microseconds_in(stats, "pfadd") + microseconds_in(stats, "pfcount") +
                             microseconds_in(stats, "pfmerge");
        run_.costs.microseconds.at(side).push_back(spent - std::exchange(spent_.at(side), spent));
      }
    }
  }

  // Counts a call, and returns whether it was run.
  bool count_call(const hll::Command& command, const hll::Reply& from, const hll::Reply& to) {
    const bool lacks_body = is_script_call(command) && from.is_error() && to.is_error() &&
                            traffic_.scripts.body_of(command) == nullptr;
    if (lacks_body) {
      Shape shape = traffic_.scripts.shape_of(command);
      if (run_.without_body.size() >= kMostMissingScripts &&
          !run_.without_body.contains(shape.slug)) {
        shape = {"others", "other scripts"};
      }
      ++run_.without_body.try_emplace(shape.slug, DifferenceGroup{shape}).first->second.count;
    } else if (traffic_.uses_hyperloglogs(command)) {
      const bool is_aborted = from.text == "QUEUED" && from == to;
      ++(is_aborted ? run_.aborted
                    : (from.is_error() && to.is_error() ? run_.refused_by_both : run_.compared));
    }
    return !lacks_body;
  }

  void compare_reply(const Batch& batch, std::span<const Replies> replies, std::size_t at) {
    const hll::Command& command = batch.commands[at];
    const Agreement agreement = agreement_at(replies, at);
    if (!count_call(command, replies[0][at], replies[1][at]) || agreement == Agreement::same ||
        has_unstable_reply(command)) {
      return;
    }
    const std::span<const std::string> named = key_arguments(command);
    if (!traffic_.uses_hyperloglogs(command) &&
        std::ranges::none_of(
            named, [&](const std::string& key) { return traffic_.may_be_hyperloglog(key); })) {
      return;
    }
    run_.stopped_early = mode_ == RunMode::quick;
    const Shape shape = traffic_.scripts.shape_of(command);
    // A call that starts to fail must not hide among calls that only get a different reply.
    const bool fails = replies[1][at].is_error() && !replies[0][at].is_error();
    const std::string family = shape.family + (fails ? " fails" : "");
    if (run_.replies.size() == kMostGroups && !run_.replies.contains(family)) {
      ++(agreement == Agreement::differ ? run_.ungrouped : run_.by_chance);
      return;
    }
    DifferenceGroup& group = run_.replies.try_emplace(family, DifferenceGroup{shape}).first->second;
    note(group, family, agreement,
         {.batch = batch.number,
          .at = at,
          .database = databases_[at],
          .keys = {named.begin(), named.end()},
          .replies = {replies[0][at], replies[1][at]}});
  }

  // Random replies to one shape of command hide only that shape on the key. A random value hides
  // every difference on its key.
  [[nodiscard]] bool varies(const std::string& family, std::span<const std::string> keys) const {
    return varying_ && (varying_->may_contain(family + "\n" + joined(keys, "\n")) ||
                        (family.empty() && std::ranges::any_of(keys, [&](const auto& key) {
                           return varying_->may_contain("\n" + key);
                         })));
  }

  void note(DifferenceGroup& group, const std::string& family, Agreement agreement,
            TrafficDifference difference) {
    if (agreement == Agreement::by_chance && varying_) {
      ++run_.by_chance;
      group.varies = true;
      varying_->add(family + "\n" + joined(difference.keys, "\n"));
      std::erase_if(group.examples,
                    [&](const TrafficDifference& one) { return one.keys == difference.keys; });
    } else if (!varies(family, difference.keys)) {
      ++group.count;
      const bool is_new = std::ranges::none_of(group.examples, [&](const TrafficDifference& one) {
        return one.keys == difference.keys;
      });
      if (is_new && group.examples.size() < kMostExamples) {
        group.examples.push_back(std::move(difference));
      }
    }
  }

  std::set<std::uint32_t> databases_in_use() {
    std::set<std::uint32_t> databases{0};
    for (const Replies& replies : run_on_all(servers_, {{"INFO", "keyspace"}})) {
      for (const std::string_view line : lines_of(replies.front().text)) {
        if (line.starts_with("db")) {
          databases.insert(static_cast<std::uint32_t>(std::strtoul(&line[2], nullptr, 10)));
        }
      }
    }
    return databases;
  }

  // Compares the values of a version's keys, a page of SCAN at a time. On the new version it skips
  // the keys that the old version has, since those were compared already.
  void compare_keys_on(std::size_t version, std::uint32_t database) {
    std::string cursor = "0";
    do {
      const hll::Reply page =
          servers_[version]->ask_all({{"SCAN", cursor, "COUNT", "500"}}).front();
      if (page.elements.size() != 2) {
        throw CheckError(
            servers_[version]->target().facts().name +
            " does not return a list of keys for SCAN, so the final values cannot be compared");
      }
      cursor = page.elements[0].text;
      std::vector<std::string> keys = mapped(page.elements[1].elements, &hll::Reply::text);
      std::erase_if(keys,
                    [&](const std::string& key) { return !traffic_.may_be_hyperloglog(key); });
      compare_values(database, version == 0 ? keys : missing_on_old(keys));
    } while (cursor != "0" && !run_.stopped_early);
  }

  static Commands for_each_key(const hll::Command& start, std::span<const std::string> keys) {
    Commands commands(keys.size(), start);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      commands[i].push_back(keys[i]);
    }
    return commands;
  }

  std::vector<std::string> missing_on_old(std::span<const std::string> keys) {
    const Replies exist = servers_[0]->ask_all(for_each_key({"EXISTS"}, keys));
    std::vector<std::string> missing;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (exist[i].number == 0) {
        missing.push_back(keys[i]);
      }
    }
    return missing;
  }

  void compare_values(std::uint32_t database, std::span<const std::string> keys) {
    const std::vector<Replies> values = run_on_all(servers_, for_each_key({"GET"}, keys));
    std::vector<std::string> hyperloglogs;
    for (std::size_t at = 0; at < keys.size(); ++at) {
      if (!values[0][at].text.starts_with(hll::kMagic) &&
          !values[1][at].text.starts_with(hll::kMagic)) {
        continue;
      }
      hyperloglogs.push_back(keys[at]);
      const Agreement agreement = agreement_at(values, at);
      if (agreement != Agreement::same && mode_ != RunMode::for_costs) {
        run_.stopped_early = mode_ == RunMode::quick;
        note(run_.values, "", agreement,
             {.type = TrafficDifference::Type::value,
              .batch = run_.last_batch,
              .database = database,
              .keys = {keys[at]},
              .replies = {values[0][at], values[1][at]}});
      }
    }
    run_.values_compared += hyperloglogs.size();
    for (std::size_t side = 0; side < 2 && counts_memory_; ++side) {
      for (const hll::Reply& usage :
           servers_[side]->ask_all(for_each_key({"MEMORY", "USAGE"}, hyperloglogs))) {
        run_.costs.memory.at(side) += static_cast<double>(usage.number);
      }
    }
  }

  const Traffic& traffic_;
  RunMode mode_;
  TrafficRun& run_;
  std::vector<Client*> servers_;
  /// The database of each command in the current batch.
  std::vector<std::uint32_t> databases_;
  std::optional<NameFilter> varying_;

  bool counts_time_ = false;
  bool counts_memory_ = false;
  bool counts_traffic_ = false;
  std::array<double, 2> spent_{};
  std::array<double, 2> offsets_{};
};

}  // namespace

// MIGRATE is the only command that a script may call and that contacts another host.
Client& start_for_traffic(Fixture& fixture, const Workload& workload, std::size_t version) {
  const Target& target = *workload.targets.at(version);
  const Traffic& traffic = workload.traffic;
  constexpr std::uint32_t kUsualDatabases = 16;
  constexpr std::uint32_t kMostDatabases = 100'000;
  HostOptions options{{"--rename-command", "MIGRATE", ""}};
  if (traffic.last_database() >= kUsualDatabases && traffic.last_database() < kMostDatabases) {
    extend(options.flags, {"--databases", std::to_string(traffic.last_database() + 1)});
  }
  const Commands loading = traffic.scripts.loading();
  Client* client = nullptr;
  try {
    client = &fixture.start(target, "client", options);
  } catch (const Untestable&) {
    client = &fixture.start(target, "client");
    const hll::Reply denial =
        client->ask({"ACL", "SETUSER", client->ask({"ACL", "WHOAMI"}).text, "-migrate"});
    if (denial.is_error() && !loading.empty()) {
      throw CheckError("skipped for safety, because MIGRATE cannot be disabled on " +
                       target.facts().name +
                       " and one of your scripts could use it to contact a different server");
    }
  }
  if (traffic.last_database() > 0 &&
      client->ask({"SELECT", std::to_string(traffic.last_database())}).is_error()) {
    throw CheckError("the traffic uses database " + std::to_string(traffic.last_database()) +
                     ", which " + target.facts().name + " does not have");
  }
  client->ask({"SELECT", "0"});
  client->ask({"CONFIG", "SET", "crash-memcheck-enabled", "no"});
  client->ask_all(loading);
  return *client;
}

std::vector<Replies> run_on_all(std::span<Client* const> servers, const Commands& commands,
                                bool in_turns) {
  if (commands.empty()) {
    return std::vector<Replies>(servers.size());
  }
  for (std::size_t i = 0; i < servers.size() && !in_turns; ++i) {
    servers[i]->send_all(commands);
  }
  return mapped(servers, [&](Client* server) {
    Replies replies = in_turns ? server->ask_all(commands) : server->take_replies(commands.size());
    unpack_transactions(commands, replies);
    return replies;
  });
}

TrafficRun run_traffic(const Workload& workload, TrafficRun::Mode mode) {
  constexpr std::array kLabels{"Running your traffic", "Running your traffic twice on each version",
                               "Measuring the cost of your traffic again"};
  Traffic& traffic = workload.traffic;
  TrafficRun run;
  try {
    Fixture::run(workload.timeout, [&](Fixture& fixture) {
      TrafficRunner runner(fixture, workload, mode, run);
      std::uint64_t done = 0;
      traffic.replay([&](const Batch& batch) {
        done += batch.is_preparation ? 0 : batch.commands.size();
        workload.progress->show(kLabels.at(static_cast<std::size_t>(mode)),
                                std::min(done, traffic.commands()), traffic.commands());
        return runner.take(batch);
      });
      if (!run.stopped_early) {
        runner.finish();
      }
    });
  } catch (const Mismatch& failure) {
    run.stopped_early = true;
    run.failure = failure;
  }
  return run;
}

}  // namespace hllcheck::conformance
