#include "harness/report/report.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "harness/base/text.hpp"

namespace hllcheck {

std::string_view name(Severity severity) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"critical", "high", "medium", "low", "info"});
  return kNames.at(static_cast<std::size_t>(severity));
}

std::string_view name(Change change) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"breaks", "remains", "changes", "fixes"});
  return kNames.at(static_cast<std::size_t>(change));
}

std::string_view name(Exposure exposure) {
  constexpr auto kNames = std::to_array<std::string_view>({"affected", "fixed", "unknown"});
  return kNames.at(static_cast<std::size_t>(exposure));
}

std::string_view name(RealServer outcome) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"occurs", "does-not-occur", "not-tried"});
  return kNames.at(static_cast<std::size_t>(outcome));
}

std::string circumstances_of(const Finding& finding) {
  constexpr std::array kOnRealServer{"; also on the real server", "; not on the real server",
                                     "; not tried on the real server"};
  std::string text = counted(finding.occurrences, "case");
  if (finding.targets.size() > 1 && !finding.change && finding.actual.who != "both") {
    text += "; on " + joined(finding.targets, ", ");
  }
  if (finding.on_real_server) {
    text += kOnRealServer.at(static_cast<std::size_t>(*finding.on_real_server));
  }
  return text + (finding.confirmed ? "" : "; not seen again on a fresh server");
}

std::size_t count_causes(const std::vector<Finding>& findings) {
  std::set<std::pair<std::optional<Change>, std::string>> causes;
  for (const Finding& finding : findings) {
    causes.emplace(finding.change, finding.cause());
  }
  return causes.size();
}

std::string Finding::cause() const {
  if (!requirement.empty()) {
    return requirement;
  }
  const std::string_view input =
      is_valid_data(signature.input) ? "valid" : hll::name(signature.input);
  return std::string(name(signature.kind)) + "." + std::string(input) +
         (signature.field.empty() ? "" : "." + signature.field);
}

void sort_findings(std::vector<Finding>& findings) {
  using Group = std::pair<std::optional<Change>, std::string>;
  std::map<Group, Severity> worst;
  for (const Finding& finding : findings) {
    Severity& severity =
        worst.try_emplace({finding.change, finding.cause()}, finding.severity).first->second;
    severity = std::min(severity, finding.severity);
  }
  const auto order = [&](const Finding& one) {
    return std::tuple(worst.at({one.change, one.cause()}), one.change, one.signature.kind,
                      one.cause(), one.severity, !one.confirmed, one.signature.command == "PFDEBUG",
                      one.shown_by.content.steps.size(), one.id(), one.targets);
  };
  std::sort(findings.begin(), findings.end(),
            [&](const Finding& a, const Finding& b) { return order(a) < order(b); });
}

}  // namespace hllcheck
