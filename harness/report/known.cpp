#include "harness/report/known.hpp"

#include <algorithm>
#include <sstream>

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

// Which of a fault's ids a fuzzer meets first is chance, so one stands for its close kin. An odd
// class of input names a fault well whatever the command; ordinary data does not.
bool stands_for(const std::string& listed_id, const Finding& finding) {
  const IdParts listed(listed_id);
  const IdParts found(finding.id());
  if (!finding.given_id.empty() || listed.kind != found.kind || listed.field != found.field) {
    return listed_id == finding.id();
  }
  if (listed.command == found.command) {
    return listed.input == found.input || (listed.is_plain_sparse() && found.is_plain_sparse()) ||
           finding.signature.is_undefined_behaviour();
  }
  return listed.input == found.input && !is_valid_data(finding.signature.input);
}

std::vector<std::string> blamed_for(const Finding& finding) {
  return finding.targets.empty() ? std::vector{finding.actual.who} : finding.targets;
}

const BaselineEntry* entry_for(const Baseline& baseline, const Finding& finding,
                               const std::string& target) {
  const auto found =
      std::find_if(baseline.begin(), baseline.end(), [&](const BaselineEntry& entry) {
        return entry.is_for(target) && stands_for(entry.id, finding);
      });
  return found == baseline.end() ? nullptr : &*found;
}

}  // namespace

void apply_baseline(Report& report, const Baseline& baseline) {
  std::vector<Finding> fresh;
  for (Finding& finding : report.findings) {
    const std::vector<std::string> targets = blamed_for(finding);
    const bool known = std::all_of(targets.begin(), targets.end(), [&](const std::string& target) {
      return entry_for(baseline, finding, target) != nullptr;
    });
    finding.reason = known ? entry_for(baseline, finding, targets.front())->reason : "";
    (known ? report.known : fresh).push_back(std::move(finding));
  }
  report.findings = std::move(fresh);
  for (const Check& check : report.checks) {
    const auto lists_it = [&](const BaselineEntry& entry) {
      return entry.id == check.id && entry.is_for(check.target);
    };
    if (check.result == Result::passed && std::any_of(baseline.begin(), baseline.end(), lists_it)) {
      report.unexpected_passes.emplace_back(check.id, check.target);
    }
  }
}

Baseline extended_baseline(const Report& report, Baseline earlier) {
  const Baseline listed = earlier;
  for (const Finding& finding : report.findings) {
    for (const std::string& target : blamed_for(finding)) {
      if (entry_for(listed, finding, target) == nullptr) {
        earlier.push_back({finding.id(), target, finding.title});
      }
    }
  }
  return earlier;
}

}  // namespace hllcheck
