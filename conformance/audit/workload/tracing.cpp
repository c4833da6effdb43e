#include "conformance/audit/workload/reproducers.hpp"

namespace hllcheck::conformance {
namespace {

using KeyNames = std::set<std::string>;
using DifferenceType = TrafficDifference::Type;

// Some commands of a batch, and the keys that they name.
struct Slice {
  std::vector<std::size_t> indexes;
  KeyNames keys;
};

// Some differences show only inside a transaction, so each reproducer is also tried in one.
void add_forms_in_transactions(std::vector<Reproducer>& reproducers) {
  extend(reproducers, mapped(reproducers, [](Reproducer form) {
           const auto is_select = [](const hll::Command& one) { return one[0] == "SELECT"; };
           form.insert(std::ranges::find_if(form, is_select) + 1, {"MULTI"});
           form.push_back({"EXEC"});
           return form;
         }));
}

class Tracer {
 public:
  Tracer(Fixture& fixture, const Workload& workload, std::span<TrafficDifference* const> all)
      : scripts_(workload.traffic.scripts),
        servers_{&start_for_traffic(fixture, workload, 0),
                 &start_for_traffic(fixture, workload, 1)},
        readers_{&fixture.join(*servers_[0], "reader"), &fixture.join(*servers_[1], "reader")},
        differences_(all) {}

  // A difference gets a reproducer from the batch in which it was seen, and another from the batch
  // in which the values of its keys first differ.
  void take(const Batch& batch) {
    databases_ = batch.databases();
    std::map<TrafficDifference*, Reproducer> pending;
    for (TrafficDifference* one : differences_) {
      if (one->type != DifferenceType::value && batch.number == one->batch &&
          !batch.is_preparation) {
        add_own_reproducer(*one, batch);
      } else if (!diverged_.contains(one) && batch.number <= one->batch && !batch.is_preparation) {
        pending[one] = reproducer_of(batch, slice_for(*one, batch, false));
      }
    }
    const std::vector<Replies> replies = run_on_all(servers_, batch.commands);
    for (TrafficDifference* one : differences_) {
      if (!pending[one].empty() && values_differ(*one)) {
        diverged_.insert(one);
        one->reproducers.push_back(std::move(pending[one]));
      }
      if (batch.number == one->batch) {
        conclude(*one, replies);
      }
    }
  }

 private:
  // Going backwards, each command that names one of the keys adds its other keys to the slice.
  [[nodiscard]] Slice slice_for(const TrafficDifference& difference, const Batch& batch,
                                bool is_its_own) const {
    const bool takes_all = is_its_own && difference.type == DifferenceType::failure;
    const std::size_t end = is_its_own && !takes_all ? difference.at + 1 : batch.commands.size();
    Slice slice{{}, {difference.keys.begin(), difference.keys.end()}};
    for (std::size_t at = end; at-- > 0;) {
      const hll::Command& command = batch.commands[at];
      const std::span<const std::string> named = key_arguments(command);
      const bool is_relevant = databases_[at] == difference.database && command[0] != "SELECT" &&
                               std::ranges::any_of(named, [&](const std::string& key) {
                                 return slice.keys.contains(key);
                               });
      if (!may_block(command) && (takes_all || is_relevant || (is_its_own && at + 1 == end))) {
        slice.indexes.push_back(at);
        slice.keys.insert(named.begin(), named.end());
      }
    }
    std::reverse(slice.indexes.begin(), slice.indexes.end());
    return slice;
  }

  Replies values_on(std::size_t side, std::uint32_t database, const KeyNames& keys) {
    Commands commands{{"SELECT", std::to_string(database)}};
    for (const std::string& key : keys) {
      commands.push_back({"GET", key});
    }
    Replies values = readers_.at(side)->ask_all(commands);
    values.erase(values.begin());
    return values;
  }

  bool values_differ(const TrafficDifference& difference) {
    const KeyNames keys(difference.keys.begin(), difference.keys.end());
    return !std::ranges::equal(values_on(0, difference.database, keys),
                               values_on(1, difference.database, keys), are_alike);
  }

  // A case must run on its own, so it includes the body of each script.
  void append_call(Reproducer& reproducer, hll::Command command) const {
    const std::string* body = is_script_call(command) ? scripts_.body_of(command) : nullptr;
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
    if (slice.indexes.empty()) {
      return {};
    }
    const std::uint32_t database = databases_[slice.indexes.front()];
    Reproducer reproducer{{"SELECT", std::to_string(database)}};
    const Replies values = values_on(0, database, slice.keys);
    auto value = values.begin();
    for (const std::string& key : slice.keys) {
      if (value->type == hll::Reply::Type::bulk) {
        reproducer.push_back({"SET", key, value->text});
      }
      ++value;
    }
    for (const std::size_t at : slice.indexes) {
      append_call(reproducer, batch.commands[at]);
    }
    return reproducer;
  }

  // An earlier reproducer ends where the values began to differ, so it still needs the command
  // whose replies differed.
  void add_own_reproducer(TrafficDifference& difference, const Batch& batch) {
    if (difference.type == DifferenceType::reply) {
      for (Reproducer& earlier : difference.reproducers) {
        append_call(earlier, batch.commands[difference.at]);
      }
    }
    if (Reproducer own = reproducer_of(batch, slice_for(difference, batch, true)); !own.empty()) {
      difference.reproducers.insert(difference.reproducers.begin(), std::move(own));
    }
  }

  void conclude(TrafficDifference& difference, std::span<const Replies> replies) {
    if (difference.type == DifferenceType::failure) {
      return;
    }
    const bool is_value = difference.type == DifferenceType::value;
    const auto is_as_before = [&](std::size_t side) {
      return are_alike(is_value ? values_on(side, difference.database, {difference.keys[0]})[0]
                                : replies[side][difference.at],
                       difference.replies.at(side));
    };
    difference.reproduced = is_as_before(0) && is_as_before(1);
    add_forms_in_transactions(difference.reproducers);
    for (std::size_t i = 0; is_value && i < difference.reproducers.size(); ++i) {
      difference.reproducers[i].push_back({"GET", difference.keys[0]});
    }
  }

  const Scripts& scripts_;
  ByVersion<Client*> servers_;
  /// Separate connections for reading values, so that the traffic's own keep their database.
  ByVersion<Client*> readers_;
  std::span<TrafficDifference* const> differences_;
  /// The differences whose keys already have different values on the two versions.
  std::set<const TrafficDifference*> diverged_;
  std::vector<std::uint32_t> databases_;
};

}  // namespace

void trace_differences(const Workload& workload, std::span<TrafficDifference* const> differences) {
  const std::uint64_t last = std::ranges::max(mapped(differences, &TrafficDifference::batch));
  std::uint64_t current = 0;
  try {
    Fixture::run(workload.timeout, [&](Fixture& fixture) {
      Tracer tracer(fixture, workload, differences);
      workload.traffic.replay([&](const Batch& batch) {
        current = batch.number;
        workload.progress->show("Tracing the differences in your traffic", current, last + 1);
        tracer.take(batch);
        return current < last;
      });
    });
  } catch (const Mismatch&) {
    for (TrafficDifference* one : differences) {
      one->reproduced |= one->type == DifferenceType::failure && one->batch == current;
    }
  }
}

}  // namespace hllcheck::conformance
