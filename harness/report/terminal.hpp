#pragma once

#include "harness/report/report_parts.hpp"

namespace hllcheck::harness {

inline void print_verdict(Page& page, const Report& report) {
  page.add(ReportParts(report, page).verdict());
}
inline void print_targets(Page& page, const Report& report,
                          std::span<const std::string> roles = {}) {
  page.add(ReportParts(report, page).targets(roles));
}
inline void print_findings(Page& page, std::span<const Finding> findings,
                           std::span<const MoreFindings> more = {}) {
  Report report;
  report.more_findings.assign(more.begin(), more.end());
  Part part = std::get<Part>(ReportParts(report, page).findings("", findings).at(0).value);
  part.type = Part::Type::verdict;
  page.add({part});
}
inline void print_tables(Page& page, const Report& report) {
  page.add(ReportParts(report, page).tables());
}
inline void print_remarks(Page& page, const Report& report) {
  page.add(ReportParts(report, page).remarks());
}

}  // namespace hllcheck::harness
