#include "conformance/data/value/findings.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

// In the order of Defect. Each remedy must be clear without its title, because audit lists it as
// a step of its own.
constexpr auto kDefectFindings = std::to_array<KeyFindingKind>(
    {{"data.can-crash", Severity::critical,
      "A value can crash servers that lack the fix for CVE-2025-32023",
      "Do not run any PF command on a key whose value can crash the server. Quarantine the key "
      "with the repair script (from hllcheck scan --repair). It moves the value into a hash named "
      "hllcheck:original:..., where PF commands cannot read it."},
     {"data.damaged", Severity::high, "A value is damaged",
      "Restore each damaged value from a backup, or rebuild it from its elements. The repair "
      "script (from hllcheck scan --repair) can repair a damaged value only if the damage is an "
      "extra newline at the end."},
     {"data.passed-through-text", Severity::high, "A value was damaged by a text encoding",
      "Fix the program that stored a HyperLogLog as text, so that it handles values as bytes. If "
      "the damage can be undone, use the repair script (from hllcheck scan --repair). If not, "
      "restore the value from a backup or rebuild it from its elements."},
     {"data.impossible-registers", Severity::high,
      "A value has registers that are higher than PFADD can produce",
      "Restore each value that has a register above 51 from a backup, or rebuild it from its "
      "elements. Something other than PFADD wrote that register.",
      kNoRepair},
     {"data.saturated", Severity::medium,
      "A value is saturated, so its count is too large for PFCOUNT to return",
      "Restore each saturated value from a backup, or rebuild it from its elements.", kNoRepair},
     {"data.wrong-cached-count", Severity::medium,
      "PFCOUNT returns a cached count that does not match the registers",
      "Make the server recompute each wrong cached count. The repair script (from hllcheck scan "
      "--repair) does this, if the value has no other problem."},
     {"data.not-a-hyperloglog", Severity::high, "A key that matches --expect is not a HyperLogLog",
      "Restore each key that should be a HyperLogLog from a backup, or rebuild it from its "
      "elements. The repair script (from hllcheck scan --repair) can repair such a key only if it "
      "holds the DUMP payload of a valid HyperLogLog."},
     {"data.not-counted", Severity::high,
      "PFCOUNT on this server rejects or miscounts a valid value",
      "Check whether the server stores HyperLogLogs in its own format. If so, it treats a value "
      "copied from Redis as a plain string, and you must add the elements again with PFADD.",
      kNoRepair}});

}  // namespace

Finding KeyFindingKind::finding(Side expected, Side actual) const {
  return {.id = id,
          .signature = {Kind::data},
          .title = title,
          .severity = severity,
          .expected = std::move(expected),
          .actual = std::move(actual),
          .remedies = {{.text = remedy, .has_repair = has_repair}}};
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
      results.add_note(fmt::format(
          "The finding {} affects {}, but the report lists only {}. Raise --max-keys to list more.",
          id, counted(count, "key"), grouped(most_)));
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
