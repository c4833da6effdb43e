#include "harness/triage/known.hpp"

#include <algorithm>
#include <set>
#include <sstream>
#include <utility>

#include "harness/system/digest.hpp"

namespace hllcheck {
namespace {

struct IdParts {
  explicit IdParts(const std::string& id) {
    std::istringstream text(id);
    for (std::string* part : {&kind, &command, &input, &field}) {
      std::getline(text, *part, '.');
    }
  }

  [[nodiscard]] bool is_plain_sparse() const {
    return input == "missing-key" || input == "sparse" || input == "promotion" ||
           input == "over-limit";
  }

  std::string kind;
  std::string command;
  std::string input;
  std::string field;
};

// An odd class of input names a fault well whatever the command; ordinary data does not.
bool is_close_kin(const std::string& listed_id, const Finding& finding) {
  const IdParts listed(listed_id);
  const IdParts found(finding.id);
  if (listed.kind != found.kind || listed.field != found.field) {
    return false;
  }
  if (listed.command == found.command) {
    return (listed.is_plain_sparse() && found.is_plain_sparse()) ||
           finding.signature.is_undefined_behaviour();
  }
  return listed.input == found.input && !is_valid_data(finding.signature.input);
}

// A name says less than a signature does, so an entry adds which key, or which kind of failure.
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

// The entry for its first target, if each of its targets has one.
template <typename Test>
const BaselineEntry* entry_for(const Baseline& baseline, const Finding& finding, Test lists_it) {
  const BaselineEntry* first = nullptr;
  for (const std::string& target : blamed_for(finding)) {
    const auto found = std::find_if(
        baseline.begin(), baseline.end(),
        [&](const BaselineEntry& entry) { return entry.is_for(target) && lists_it(entry.id); });
    if (found == baseline.end()) {
      return nullptr;
    }
    first = first == nullptr ? &*found : first;
  }
  return first;
}

}  // namespace

std::vector<Finding> take_known(std::vector<Finding>& findings, const Baseline& baseline,
                                Matching matching) {
  if (baseline.empty()) {
    return {};
  }
  // A bare name covers a death only if the baseline shows elsewhere that this death was accepted.
  std::set<std::string> accepted_causes;
  const auto covering = [&](const Finding& finding) {
    const std::string exact = accepted_id(finding);
    const bool takes_bare_name = finding.is_of_stored_key() || finding.origin == Origin::survival ||
                                 accepted_causes.contains(finding.cause);
    return entry_for(baseline, finding, [&](const std::string& id) {
      return id == exact || (id == finding.id && takes_bare_name) ||
             (matching == Matching::with_close_kin && !finding.is_named() &&
              is_close_kin(id, finding));
    });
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

Baseline extended_baseline(const std::vector<Finding>& findings, Baseline earlier) {
  for (const Finding& finding : findings) {
    for (const std::string& target : blamed_for(finding)) {
      const std::string id = accepted_id(finding);
      if (std::none_of(earlier.begin(), earlier.end(), [&](const BaselineEntry& entry) {
            return entry.id == id && entry.is_for(target);
          })) {
        earlier.push_back({id, target, finding.title});
      }
    }
  }
  return earlier;
}

}  // namespace hllcheck
