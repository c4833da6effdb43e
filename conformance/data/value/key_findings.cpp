#include "conformance/data/value/key_findings.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {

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
  // Each look at the baseline goes through all of it.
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
  // The first of a severity is listed in any case, or the worst might only be counted.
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
