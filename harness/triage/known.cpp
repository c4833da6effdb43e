#include "harness/triage/known.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "harness/system/digest.hpp"
#include "harness/system/secrets.hpp"

namespace hllcheck::harness {
namespace {

// A check's id says less than a signature does, so its baseline entry adds the key or the kind of
// failure.
std::string accepted_id(const Finding& finding) {
  const Signature& signature = finding.signature;
  if (const std::optional<KeyPlace>& key = finding.evidence.key) {
    return finding.id + ".key-" +
           short_digest(std::to_string(key->database) + ":" + key->name).substr(0, 12);
  }
  if (!finding.is_named() || (signature.kind > Kind::hang && finding.origin != Origin::survival)) {
    return finding.id;
  }
  return finding.id + "." +
         std::string(signature.is_undefined_behaviour() ? "undefined-behaviour"
                                                        : name(signature.kind));
}

std::vector<std::string> blamed_for(const Finding& finding) {
  return finding.targets.empty() ? std::vector{finding.actual.who} : finding.targets;
}

// Finds the entries for a finding without looking at the others.
class BaselineIndex {
 public:
  explicit BaselineIndex(const Baseline& baseline) : baseline_(baseline) { catch_up(); }

  /// Indexes the entries that were appended since the last call.
  void catch_up() {
    for (; indexed_ < baseline_.size(); ++indexed_) {
      const BaselineEntry& entry = baseline_[indexed_];
      by_id_[entry.id].push_back(indexed_);
      if (!entry.crash.empty()) {
        by_crash_[entry.crash].push_back(indexed_);
      }
    }
  }

  template <typename Test>
  [[nodiscard]] const BaselineEntry* with_id(const std::string& id, const std::string& target,
                                             Test fits) const {
    return first_of(by_id_, id, target, fits);
  }

  [[nodiscard]] const BaselineEntry* with_crash(const std::string& crash,
                                                const std::string& target) const {
    return first_of(by_crash_, crash, target, [](const BaselineEntry& /*any*/) { return true; });
  }

 private:
  using Places = std::unordered_map<std::string, std::vector<std::size_t>>;

  template <typename Test>
  [[nodiscard]] const BaselineEntry* first_of(const Places& places, const std::string& key,
                                              const std::string& target, Test fits) const {
    if (const auto found = places.find(key); found != places.end()) {
      for (const std::size_t place : found->second) {
        if (names_target(baseline_[place], target) && fits(baseline_[place])) {
          return &baseline_[place];
        }
      }
    }
    return nullptr;
  }

  const Baseline& baseline_;
  std::size_t indexed_ = 0;
  Places by_id_;
  Places by_crash_;
};

// The entry for its first target, if each of its targets has one.
const BaselineEntry* entry_for(const BaselineIndex& index, const Finding& finding,
                               bool takes_bare_name) {
  const CrashState state = crash_state_of(finding);
  const std::string crash = state.text();
  const auto accepts_it = [&](const BaselineEntry& entry) {
    return entry.crash.empty()
               ? !state.is_memory_error ||
                     (entry.id + " " + entry.reason).find(state.error) != std::string::npos
               : entry.crash == crash;
  };
  const BaselineEntry* first = nullptr;
  for (const std::string& target : blamed_for(finding)) {
    const BaselineEntry* found = index.with_id(accepted_id(finding), target, accepts_it);
    if (found == nullptr && takes_bare_name) {
      found = index.with_id(finding.id, target, accepts_it);
    }
    // A baseline that accepts a crash on one key does not accept it on another.
    if (found == nullptr && state.is_distinctive() && !finding.is_of_stored_key()) {
      found = index.with_crash(crash, target);
    }
    if (found == nullptr) {
      return nullptr;
    }
    first = first == nullptr ? found : first;
  }
  return first;
}

}  // namespace

bool names_target(const BaselineEntry& entry, const std::string& name) {
  return entry.target == name || entry.is_for(as_written(name));
}

std::vector<Finding> take_known(std::vector<Finding>& findings, const Baseline& baseline) {
  if (baseline.empty()) {
    return {};
  }
  const BaselineIndex index(baseline);
  // An entry with only a check's id covers a crash only if another entry shows that this crash was
  // accepted.
  std::set<std::string> accepted_causes;
  const auto covering = [&](const Finding& finding) {
    return entry_for(index, finding,
                     finding.is_of_stored_key() || finding.origin == Origin::survival ||
                         accepted_causes.contains(finding.cause));
  };
  for (const Finding& finding : findings) {
    if (finding.signature.kind <= Kind::hang && covering(finding) != nullptr) {
      accepted_causes.insert(finding.cause);
    }
  }
  std::vector<Finding> known;
  for (Finding& finding : std::exchange(findings, {})) {
    const BaselineEntry* entry = covering(finding);
    if (entry != nullptr && !entry->reason.empty()) {
      finding.remarks.push_back({"reason", entry->reason, entry->reason});
    }
    (entry != nullptr ? known : findings).push_back(std::move(finding));
  }
  return known;
}

Baseline with_renames(Baseline baseline, std::span<const Finding> findings,
                      const ProgramNames& program) {
  std::set<CrashState> states;
  for (const Finding& finding : findings) {
    states.insert(crash_state_of(finding));
  }
  for (std::size_t at = 0, listed = baseline.size(); at < listed; ++at) {
    if (baseline[at].crash.empty()) {
      continue;
    }
    const CrashState accepted = crash_state_named(baseline[at].crash);
    for (const CrashState& state : states) {
      if (is_renamed(accepted, state, program)) {
        BaselineEntry renamed = baseline[at];
        renamed.crash = state.text();
        baseline.push_back(std::move(renamed));
      }
    }
  }
  return baseline;
}

Baseline extended_baseline(const std::vector<Finding>& findings, Baseline earlier) {
  BaselineIndex index(earlier);
  for (const Finding& finding : findings) {
    const std::string id = accepted_id(finding);
    const std::string crash = crash_state_of(finding).text();
    for (const std::string& target : blamed_for(finding)) {
      if (index.with_id(id, target, [&](const BaselineEntry& entry) {
            return entry.crash == crash;
          }) == nullptr) {
        earlier.push_back({id, target, finding.title, crash});
        index.catch_up();
      }
    }
  }
  return earlier;
}

}  // namespace hllcheck::harness
