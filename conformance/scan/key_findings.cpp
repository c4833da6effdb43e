#include "conformance/scan/key_findings.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"

namespace hllcheck {

void KeyFindings::add(Finding finding) {
  std::pair identity(finding.id, finding.evidence.key);
  if (!listed_.contains(identity) && ++totals_[finding.id] <= most_) {
    listed_.insert(std::move(identity));
    findings_.push_back(std::move(finding));
  }
}

std::uint64_t KeyFindings::total() const {
  std::uint64_t sum = 0;
  for (const auto& [id, count] : totals_) {
    sum += count;
  }
  return sum;
}

void KeyFindings::move_to(Report& report) {
  for (const auto& [id, count] : totals_) {
    if (count > most_) {
      report.notes.push_back(
          fmt::format("{} has {}, of which {} are listed; --max-keys lists more.", id,
                      counted(count, "key"), grouped(most_)));
    }
  }
  std::move(findings_.begin(), findings_.end(), std::back_inserter(report.findings));
  findings_.clear();
}

}  // namespace hllcheck
