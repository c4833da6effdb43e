#include "conformance/audit/workload/pass.hpp"

#include <algorithm>
#include <set>

#include "conformance/audit/workload/calls.hpp"
#include "harness/base/text.hpp"
#include "hll/header.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kMostGroups = 200;
constexpr std::size_t kMostSuspects = 24;
constexpr std::size_t kMostMissingScripts = 20;
constexpr int kPlainSamples = 5;

class PassRun {
 public:
  PassRun(Fixture& fixture, Traffic& traffic, const WorkloadSetting& setting, PassKind kind,
          Pass& pass)
      : traffic_(traffic),
        kind_(kind),
        pass_(pass),
        lockstep_(fixture, setting, traffic, kind == PassKind::with_twins) {
    if (kind == PassKind::with_twins) {
      varying_.emplace();
    }
    if (setting.measures_costs) {
      prepare_meters(fixture);
    }
  }

  bool take(const Batch& batch) {
    pass_.last_batch = batch.number;
    const std::vector<Replies> replies =
        lockstep_.run(batch.commands, kind_ == PassKind::for_costs);
    read_meters(batch);
    databases_ = batch.databases();
    for (std::size_t at = 0; at < batch.commands.size() && !batch.is_preparation && !pass_.is_cut &&
                             kind_ != PassKind::for_costs;
         ++at) {
      compare_reply(batch, replies, at);
    }
    return !pass_.is_cut;
  }

  void finish() {
    for (std::size_t side = 0; side < 2 && counts_traffic_; ++side) {
      pass_.costs.replicated.at(side) =
          replicated_bytes(lockstep_.server(side)) - offsets_.at(side);
    }
    for (const std::uint32_t database : databases_in_use()) {
      lockstep_.run({{"SELECT", std::to_string(database)}});
      scan_keys(0, [&](const std::vector<std::string>& keys) { compare_values(database, keys); });
      scan_keys(1, [&](const std::vector<std::string>& keys) {
        compare_values(database, those_missing_today(keys));
      });
    }
    for (auto& [family, group] : pass_.replies) {
      std::erase_if(group.suspects, [&, &of_shape = family](const Suspect& suspect) {
        return varies(of_shape, suspect.keys) || varies("", suspect.keys);
      });
    }
  }

 private:
  void prepare_meters(Fixture& fixture) {
    Client& old_version = lockstep_.server(0);
    Client& new_version = lockstep_.server(1);
    counts_traffic_ = count_replicated_bytes(fixture, old_version) &&
                      count_replicated_bytes(fixture, new_version);
    counts_memory_ = !has_sanitizers(old_version) && !has_sanitizers(new_version);
    try {
      for (int i = 0; i < kPlainSamples && counts_memory_; ++i) {
        pass_.costs.plain.sample(old_version, new_version);
      }
      counts_time_ = counts_memory_;
    } catch (const Unsupported&) {
      counts_time_ = false;
    }
    offsets_ = {replicated_bytes(old_version), replicated_bytes(new_version)};
  }

  void read_meters(const Batch& batch) {
    for (std::size_t side = 0; side < 2; ++side) {
      Client& server = lockstep_.server(side);
      if (batch.is_preparation && counts_traffic_) {
        offsets_.at(side) = replicated_bytes(server);
      } else if (counts_time_) {
        const std::string stats = server.ask_all({{"INFO", "commandstats"}}).front().text;
        const double spent = microseconds_in(stats, "pfadd") + microseconds_in(stats, "pfcount") +
                             microseconds_in(stats, "pfmerge");
        pass_.costs.microseconds.at(side).push_back(spent - std::exchange(spent_.at(side), spent));
      }
    }
  }

  // Says whether it was run.
  bool count_call(const hll::Command& command, const hll::Reply& old_version,
                  const hll::Reply& new_version) {
    const bool lacks_body = is_script_call(command) && old_version.is_error() &&
                            new_version.is_error() && traffic_.scripts.body_of(command) == nullptr;
    if (lacks_body) {
      Shape shape = traffic_.scripts.shape_of(command);
      if (pass_.without_body.size() >= kMostMissingScripts &&
          !pass_.without_body.contains(shape.slug)) {
        shape = {"others", "yet other scripts"};
      }
      ++pass_.without_body.try_emplace(shape.slug, Group{shape}).first->second.count;
    } else if (traffic_.uses_hyperloglogs(command)) {
      const bool is_aborted = old_version.text == "QUEUED" && old_version == new_version;
      ++(is_aborted ? pass_.aborted
                    : (old_version.is_error() && new_version.is_error() ? pass_.refused_by_both
                                                                        : pass_.compared));
    }
    return !lacks_body;
  }

  void compare_reply(const Batch& batch, std::span<const Replies> replies, std::size_t at) {
    const hll::Command& command = batch.commands[at];
    const Agreement agreement = agreement_at(replies, at);
    if (!count_call(command, replies[0][at], replies[1][at]) || agreement == Agreement::same ||
        has_unsteady_reply(command)) {
      return;
    }
    const std::span<const std::string> named = keys_named(command);
    if (!traffic_.uses_hyperloglogs(command) &&
        std::ranges::none_of(
            named, [&](const std::string& key) { return traffic_.may_be_hyperloglog(key); })) {
      return;
    }
    pass_.is_cut = kind_ == PassKind::quick;
    const Shape shape = traffic_.scripts.shape_of(command);
    if (pass_.replies.size() == kMostGroups && !pass_.replies.contains(shape.family)) {
      ++(agreement == Agreement::differ ? pass_.ungrouped : pass_.by_chance);
      return;
    }
    Group& group = pass_.replies.try_emplace(shape.family, Group{shape}).first->second;
    note(group, shape.family, agreement,
         {Suspect::Of::reply,
          batch.number,
          at,
          databases_[at],
          {named.begin(), named.end()},
          replies[0][at],
          replies[1][at]});
  }

  // Chance in one shape's replies on a key hides nothing else. Chance in a value hides all on it.
  [[nodiscard]] bool varies(const std::string& family, std::span<const std::string> keys) const {
    return varying_ && (varying_->may_hold(family + "\n" + joined(keys, "\n")) ||
                        (family.empty() && std::ranges::any_of(keys, [&](const auto& key) {
                           return varying_->may_hold("\n" + key);
                         })));
  }

  void note(Group& group, const std::string& family, Agreement agreement, Suspect suspect) {
    if (agreement == Agreement::by_chance && varying_) {
      ++pass_.by_chance;
      group.varies = true;
      varying_->add(family + "\n" + joined(suspect.keys, "\n"));
      std::erase_if(group.suspects, [&](const Suspect& one) { return one.keys == suspect.keys; });
    } else if (!varies(family, suspect.keys)) {
      ++group.count;
      const bool is_new = std::ranges::none_of(
          group.suspects, [&](const Suspect& one) { return one.keys == suspect.keys; });
      if (is_new && group.suspects.size() < kMostSuspects) {
        group.suspects.push_back(std::move(suspect));
      }
    }
  }

  std::set<std::uint32_t> databases_in_use() {
    std::set<std::uint32_t> databases{0};
    for (const Replies& replies : lockstep_.run({{"INFO", "keyspace"}})) {
      for (const std::string_view line : lines_of(replies.front().text)) {
        if (line.starts_with("db")) {
          databases.insert(static_cast<std::uint32_t>(std::strtoul(&line[2], nullptr, 10)));
        }
      }
    }
    return databases;
  }

  // Those that may be HyperLogLogs, a few at a time.
  void scan_keys(std::size_t side,
                 const std::function<void(const std::vector<std::string>&)>& visit) {
    std::string cursor = "0";
    do {
      hll::Reply page = lockstep_.server(side).ask_all({{"SCAN", cursor, "COUNT", "500"}}).front();
      if (page.elements.size() != 2) {
        throw CheckError("a version does not list its keys by SCAN");
      }
      cursor = page.elements[0].text;
      std::vector<std::string> keys;
      for (hll::Reply& key : page.elements[1].elements) {
        if (traffic_.may_be_hyperloglog(key.text)) {
          keys.push_back(std::move(key.text));
        }
      }
      visit(keys);
    } while (cursor != "0" && !pass_.is_cut);
  }

  static std::vector<hll::Command> for_each_key(const hll::Command& start,
                                                std::span<const std::string> keys) {
    std::vector<hll::Command> commands(keys.size(), start);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      commands[i].push_back(keys[i]);
    }
    return commands;
  }

  std::vector<std::string> those_missing_today(std::span<const std::string> keys) {
    const Replies exist = lockstep_.server(0).ask_all(for_each_key({"EXISTS"}, keys));
    std::vector<std::string> missing;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (exist[i].number == 0) {
        missing.push_back(keys[i]);
      }
    }
    return missing;
  }

  void compare_values(std::uint32_t database, std::span<const std::string> keys) {
    const std::vector<Replies> values = lockstep_.run(for_each_key({"GET"}, keys));
    std::vector<std::string> hyperloglogs;
    for (std::size_t at = 0; at < keys.size(); ++at) {
      if (!values[0][at].text.starts_with(hll::kMagic) &&
          !values[1][at].text.starts_with(hll::kMagic)) {
        continue;
      }
      hyperloglogs.push_back(keys[at]);
      const Agreement agreement = agreement_at(values, at);
      if (agreement != Agreement::same && kind_ != PassKind::for_costs) {
        pass_.is_cut = kind_ == PassKind::quick;
        note(pass_.values, "", agreement,
             {Suspect::Of::value,
              pass_.last_batch,
              0,
              database,
              {keys[at]},
              values[0][at],
              values[1][at]});
      }
    }
    pass_.values_compared += hyperloglogs.size();
    for (std::size_t side = 0; side < 2 && counts_memory_; ++side) {
      for (const hll::Reply& usage :
           lockstep_.server(side).ask_all(for_each_key({"MEMORY", "USAGE"}, hyperloglogs))) {
        pass_.costs.memory.at(side) += static_cast<double>(usage.number);
      }
    }
  }

  Traffic& traffic_;
  PassKind kind_;
  Pass& pass_;
  Lockstep lockstep_;
  /// Of the commands of the current batch.
  std::vector<std::uint32_t> databases_;
  std::optional<NameFilter> varying_;

  bool counts_time_ = false;
  bool counts_memory_ = false;
  bool counts_traffic_ = false;
  std::array<double, 2> spent_{};
  std::array<double, 2> offsets_{};
};

}  // namespace

Pass run_pass(Traffic& traffic, const WorkloadSetting& setting, PassKind kind, Progress& progress) {
  constexpr std::array kLabels{"Running your traffic", "Running your traffic twice on each",
                               "Measuring your traffic again"};
  Pass pass;
  try {
    Fixture::run(setting.timeout, [&](Fixture& fixture) {
      PassRun run(fixture, traffic, setting, kind, pass);
      std::uint64_t done = 0;
      traffic.replay([&](const Batch& batch) {
        done += batch.is_preparation ? 0 : batch.commands.size();
        progress.show(kLabels.at(static_cast<std::size_t>(kind)),
                      std::min(done, traffic.commands()), traffic.commands());
        return run.take(batch);
      });
      if (!pass.is_cut) {
        run.finish();
      }
    });
  } catch (const Mismatch& failure) {
    pass.is_cut = true;
    pass.failure = failure;
  }
  return pass;
}

}  // namespace hllcheck::conformance
