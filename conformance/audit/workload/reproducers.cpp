#include "conformance/audit/workload/reproducers.hpp"

#include <algorithm>
#include <set>

#include "conformance/audit/workload/calls.hpp"

namespace hllcheck::conformance {
namespace {

using KeyNames = std::set<std::string>;

// Some commands of a batch, and the keys that they name.
struct Slice {
  std::vector<std::size_t> places;
  KeyNames keys;
};

hll::Command selecting(std::uint32_t database) { return {"SELECT", std::to_string(database)}; }

// A difference may show only there.
Reproducer in_transaction(Reproducer reproducer) {
  const auto select =
      std::ranges::find_if(reproducer, [](const hll::Command& one) { return one[0] == "SELECT"; });
  reproducer.insert(select + 1, {"MULTI"});
  reproducer.push_back({"EXEC"});
  return reproducer;
}

void add_forms_in_transactions(std::vector<Reproducer>& reproducers) {
  for (std::size_t i = 0, plain = reproducers.size(); i < plain; ++i) {
    reproducers.push_back(in_transaction(reproducers[i]));
  }
}

class Drafter {
 public:
  Drafter(Fixture& fixture, Traffic& traffic, const WorkloadSetting& setting, std::span<Lead> leads)
      : traffic_(traffic),
        lockstep_(fixture, setting, traffic, false),
        readers_{&fixture.join(lockstep_.server(0), "reader"),
                 &fixture.join(lockstep_.server(1), "reader")},
        leads_(leads),
        has_parted_(leads.size()) {}

  bool take(const Batch& batch) {
    databases_ = batch.databases();
    std::vector<Reproducer> reproducers(leads_.size());
    for (std::size_t i = 0; i < leads_.size() && !batch.is_preparation; ++i) {
      const Suspect& suspect = *leads_[i].suspect;
      const bool is_its_own = suspect.of != Suspect::Of::value && batch.number == suspect.batch;
      if (is_its_own || (!has_parted_[i] && batch.number <= suspect.batch)) {
        reproducers[i] = reproducer_of(batch, slice_for(suspect, batch, is_its_own));
      }
      if (is_its_own) {
        keep_own_reproducer(leads_[i], std::exchange(reproducers[i], {}), batch);
      }
    }
    const std::vector<Replies> replies = lockstep_.run(batch.commands);
    bool goes_on = false;
    for (std::size_t i = 0; i < leads_.size(); ++i) {
      const Suspect& suspect = *leads_[i].suspect;
      if (!reproducers[i].empty() && values_differ(suspect)) {
        has_parted_[i] = true;
        leads_[i].reproducers.push_back(std::move(reproducers[i]));
      }
      if (batch.number == suspect.batch) {
        conclude(leads_[i], replies);
      }
      goes_on = goes_on || batch.number < suspect.batch;
    }
    return goes_on;
  }

 private:
  // Backwards, each command that names one of the keys brings in its other keys.
  [[nodiscard]] Slice slice_for(const Suspect& suspect, const Batch& batch, bool is_its_own) const {
    const bool takes_all = is_its_own && suspect.of == Suspect::Of::failure;
    const std::size_t end = is_its_own && !takes_all ? suspect.at + 1 : batch.commands.size();
    Slice slice{{}, {suspect.keys.begin(), suspect.keys.end()}};
    for (std::size_t at = end; at-- > 0;) {
      const hll::Command& command = batch.commands[at];
      const std::span<const std::string> named = keys_named(command);
      const bool bears = databases_[at] == suspect.database && command[0] != "SELECT" &&
                         std::ranges::any_of(named, [&](const std::string& key) {
                           return slice.keys.contains(key);
                         });
      if (!may_block(command) && (takes_all || bears || (is_its_own && at + 1 == end))) {
        slice.places.push_back(at);
        slice.keys.insert(named.begin(), named.end());
      }
    }
    std::reverse(slice.places.begin(), slice.places.end());
    return slice;
  }

  Replies values_on(std::size_t side, std::uint32_t database, const KeyNames& keys) {
    std::vector<hll::Command> commands{selecting(database)};
    for (const std::string& key : keys) {
      commands.push_back({"GET", key});
    }
    Replies values = readers_.at(side)->ask_all(commands);
    values.erase(values.begin());
    return values;
  }

  bool values_differ(const Suspect& suspect) {
    const KeyNames keys(suspect.keys.begin(), suspect.keys.end());
    const Replies old_version = values_on(0, suspect.database, keys);
    const Replies new_version = values_on(1, suspect.database, keys);
    return !std::equal(old_version.begin(), old_version.end(), new_version.begin(), are_alike);
  }

  // A case must stand alone, so it brings the body of each script.
  void append_call(Reproducer& reproducer, hll::Command command) const {
    const std::string* body = is_script_call(command) ? traffic_.scripts.body_of(command) : nullptr;
    if (body != nullptr && command[0].starts_with("EVALSHA")) {
      command[0] = command[0] == "EVALSHA" ? "EVAL" : "EVAL_RO";
      command[1] = *body;
    } else if (body != nullptr && command[0].starts_with("FCALL")) {
      const hll::Command loading{"FUNCTION", "LOAD", "REPLACE", *body};
      if (reproducer.front() != loading) {
        reproducer.insert(reproducer.begin(), loading);
      }
    }
    reproducer.push_back(std::move(command));
  }

  Reproducer reproducer_of(const Batch& batch, const Slice& slice) {
    if (slice.places.empty()) {
      return {};
    }
    const std::uint32_t database = databases_[slice.places.front()];
    Reproducer reproducer{selecting(database)};
    const Replies values = values_on(0, database, slice.keys);
    auto value = values.begin();
    for (const std::string& key : slice.keys) {
      if (value->type == hll::Reply::Type::bulk) {
        reproducer.push_back({"SET", key, value->text});
      }
      ++value;
    }
    for (const std::size_t at : slice.places) {
      append_call(reproducer, batch.commands[at]);
    }
    return reproducer;
  }

  // An earlier reproducer ends where the values part, and still needs the command that showed it.
  void keep_own_reproducer(Lead& lead, Reproducer reproducer, const Batch& batch) const {
    if (lead.suspect->of == Suspect::Of::reply) {
      for (Reproducer& earlier : lead.reproducers) {
        append_call(earlier, batch.commands[lead.suspect->at]);
      }
    }
    if (!reproducer.empty()) {
      lead.reproducers.insert(lead.reproducers.begin(), std::move(reproducer));
    }
  }

  void conclude(Lead& lead, std::span<const Replies> replies) {
    const Suspect& suspect = *lead.suspect;
    if (suspect.of == Suspect::Of::reply) {
      lead.reproduced = are_alike(replies[0][suspect.at], suspect.old_version) &&
                        are_alike(replies[1][suspect.at], suspect.new_version);
      add_forms_in_transactions(lead.reproducers);
    } else if (suspect.of == Suspect::Of::value) {
      const KeyNames key{suspect.keys.front()};
      lead.reproduced =
          are_alike(values_on(0, suspect.database, key).front(), suspect.old_version) &&
          are_alike(values_on(1, suspect.database, key).front(), suspect.new_version);
      add_forms_in_transactions(lead.reproducers);
      for (Reproducer& reproducer : lead.reproducers) {
        reproducer.push_back({"GET", suspect.keys.front()});
      }
    }
  }

  Traffic& traffic_;
  Lockstep lockstep_;
  /// They look at values, and leave the database of the traffic's connections alone.
  std::array<Client*, 2> readers_;
  std::span<Lead> leads_;
  /// By lead: the values of its keys have come to differ.
  std::vector<bool> has_parted_;
  std::vector<std::uint32_t> databases_;
};

}  // namespace

void gather_reproducers(Traffic& traffic, const WorkloadSetting& setting, std::span<Lead> leads,
                        Progress& progress) {
  std::uint64_t last = 0;
  for (const Lead& lead : leads) {
    last = std::max(last, lead.suspect->batch);
  }
  std::uint64_t current = 0;
  try {
    Fixture::run(setting.timeout, [&](Fixture& fixture) {
      Drafter drafter(fixture, traffic, setting, leads);
      traffic.replay([&](const Batch& batch) {
        progress.show("Tracing what differs in your traffic", current = batch.number, last + 1);
        return drafter.take(batch);
      });
    });
  } catch (const Mismatch&) {
    for (Lead& lead : leads) {
      lead.reproduced = lead.reproduced || (lead.suspect->of == Suspect::Of::failure &&
                                            lead.suspect->batch == current);
    }
  }
}

}  // namespace hllcheck::conformance
