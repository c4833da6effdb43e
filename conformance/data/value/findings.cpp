#include "conformance/data/value/findings.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

// In the order of Defect.
constexpr auto kDefectFindings = std::to_array<KeyFindingKind>(
    {{"data.can-crash", Severity::critical,
      "A value can crash a server without the fix for CVE-2025-32023",
      "Send it no PF command. scan --repair writes a script that moves it out of their reach."},
     {"data.damaged", Severity::high, "A value is damaged",
      "Restore it from a backup, or build it again. If only a newline was added, scan --repair "
      "writes a script that mends it."},
     {"data.passed-through-text", Severity::high, "A value has passed through a text encoding",
      "scan --repair writes a script that undoes what can be undone. Make the program that wrote "
      "it treat values as bytes."},
     {"data.impossible-registers", Severity::high, "A value has registers that no element can give",
      "PFADD did not make it: restore it from a backup, or build it again."},
     {"data.saturated", Severity::medium, "A value is saturated, so its count is not defined",
      "Restore it from a backup, or build it again."},
     {"data.wrong-cached-count", Severity::medium,
      "PFCOUNT replies with a cached count that disagrees with the registers",
      "scan --repair writes a script that makes the server count again."},
     {"data.not-a-hyperloglog", Severity::high, "A key that should be a HyperLogLog is none",
      "Restore it from a backup, or build it again. If it holds a DUMP payload, scan --repair "
      "writes a script that unpacks it."},
     {"data.not-counted", Severity::high, "The server does not count a value that is sound",
      "It may keep HyperLogLogs in a form of its own. Then a copied value is only a string there, "
      "and the elements must be added again."}});

}  // namespace

Finding KeyFindingKind::finding(Side expected, Side actual) const {
  return {.id = id,
          .signature = {Kind::data},
          .title = title,
          .severity = severity,
          .expected = std::move(expected),
          .actual = std::move(actual),
          .remedies = {{remedy}}};
}

std::vector<Finding> findings_of(const Diagnosis& diagnosis) {
  std::vector<Finding> findings;
  for (const Problem& problem : diagnosis.problems) {
    const KeyFindingKind& kind = kDefectFindings.at(static_cast<std::size_t>(problem.defect));
    findings.push_back(kind.finding({"expected", problem.expected}, {"found", problem.found}));
    if (problem.offset) {
      findings.back().remarks.push_back({"offset", std::uint64_t{*problem.offset}});
    }
  }
  return findings;
}

void place_finding(Finding& finding, const StoredValue& stored, const std::string& source,
                   bool several_sources) {
  finding.origin = Origin::stored_key;
  finding.evidence.key = KeyPlace{stored.key, stored.database};
  if (!stored.node.empty()) {
    finding.remarks.push_back(
        {"node", stored.node,
         stored.node == source && !several_sources ? "" : "on " + stored.node});
  }
  if (stored.has_expired) {
    finding.remarks.push_back({"expired", true, "expired"});
  }
}

void KeyFindings::add(Finding finding, const std::string& node) {
  constexpr std::size_t kLeastRemembered = 100'000;
  const KeyPlace key = finding.evidence.key.value_or(KeyPlace{});
  const std::size_t identity = std::hash<std::string>()(
      fmt::format("{} {} {} {}{}", finding.id, key.database, node.size(), node, key.name));
  if (seen_.size() / 10 < std::max(most_, kLeastRemembered / 10) ? !seen_.insert(identity).second
                                                                 : seen_.contains(identity)) {
    return;
  }
  ++added_;
  if (baseline_ == nullptr || baseline_->empty()) {
    list(std::move(finding), unknown_);
    return;
  }
  // Findings are matched in batches, because each match goes through the whole baseline.
  pending_.push_back(std::move(finding));
  if (pending_.size() > baseline_->size() / 8) {
    apply_baseline();
  }
}

void KeyFindings::apply_baseline() {
  for (Finding& finding : take_known(pending_, *baseline_)) {
    list(std::move(finding), known_);
  }
  for (Finding& finding : std::exchange(pending_, {})) {
    list(std::move(finding), unknown_);
  }
}

void KeyFindings::list(Finding finding, List& into) const {
  constexpr std::size_t kMostHeldWhole = 2000;
  Group& group = into.groups[{finding.id, finding.severity}];
  // The first finding of each severity is always listed, so that the worst is never only counted.
  if (++into.totals[finding.id] > most_ && !group.whole.empty()) {
    return;
  }
  if (baseline_ == nullptr || group.whole.size() < kMostHeldWhole) {
    group.whole.push_back(std::move(finding));
    return;
  }
  Evidence& evidence = finding.evidence;
  finding.remarks.shrink_to_fit();
  group.briefs.push_back(
      {evidence.key.value_or(KeyPlace{}), std::move(finding.targets.at(0)),
       std::move(finding.expected), std::move(finding.actual), std::move(finding.remarks),
       evidence.has_case() ? std::make_shared<Case>(std::move(evidence.shown_by.content))
                           : nullptr});
}

std::uint64_t KeyFindings::hand_over(List& from, std::vector<Finding>& whole,
                                     std::vector<MoreFindings>& more) {
  for (auto& [kind, group] : from.groups) {
    if (!group.briefs.empty()) {
      const auto briefs = std::make_shared<std::deque<Brief>>(std::move(group.briefs));
      const auto expand = [briefs, like = group.whole.back()](std::size_t index) {
        const Brief& brief = briefs->at(index);
        Finding finding = like;
        finding.cause = finding.id;
        finding.targets = {brief.target};
        finding.expected = brief.expected;
        finding.actual = brief.actual;
        finding.remarks = brief.remarks;
        finding.evidence = {.key = brief.key};
        if (brief.shown_by) {
          finding.evidence.shown_by.content = *brief.shown_by;
          finding.evidence.step = brief.shown_by->steps.size() - 1;
        }
        return finding;
      };
      more.push_back({kind.first, briefs->size(), expand});
    }
    std::move(group.whole.begin(), group.whole.end(), std::back_inserter(whole));
  }
  from.groups.clear();
  std::uint64_t sum = 0;
  for (const auto& [id, count] : from.totals) {
    sum += count;
  }
  return sum;
}

KeyFindings::Totals KeyFindings::move_to(Results& results) {
  if (!pending_.empty()) {
    apply_baseline();
  }
  for (const auto& [id, count] : unknown_.totals) {
    if (count > most_) {
      results.add_note(fmt::format("{} has {}, of which {} are listed; --max-keys lists more.", id,
                                   counted(count, "key"), grouped(most_)));
    }
  }
  Totals totals{hand_over(unknown_, results.findings, results.more_findings)};
  if (baseline_ != nullptr) {
    results.settle();
    totals.known = hand_over(known_, results.known, results.more_known);
    for (Finding& finding : results.known) {
      finding.cause = finding.id;
    }
  }
  return totals;
}

}  // namespace hllcheck::conformance
