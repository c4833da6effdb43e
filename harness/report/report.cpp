#include "harness/report/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "harness/base/text.hpp"
#include "harness/case/case_writer.hpp"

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

std::string_view name(Result result) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"passed", "failed", "not supported", "not tested"});
  return kNames.at(static_cast<std::size_t>(result));
}

std::string key_text(std::string_view key) {
  const bool is_plain = !key.empty() && !key.starts_with('"') && trimmed(key) == key &&
                        printable(key) == key &&
                        key.find_first_of("\n\t") == std::string_view::npos;
  return is_plain ? std::string(key) : quote(key);
}

std::string place_of_key(const Finding& finding) {
  return abridged(key_text(finding.key.value_or("")), 200) +
         (finding.database == 0 ? "" : fmt::format(" (database {})", finding.database));
}

std::string evidence_text(const Finding& finding) {
  return finding.shown_by.content.steps.empty() ? finding.dialogue : to_text(finding.shown_by);
}

std::string finding_text(const Finding& finding) {
  std::string text = finding.title + "\n";
  if (finding.key) {
    text += "key: " + place_of_key(finding) + "\n";
  }
  for (const Side* side : {&finding.expected, &finding.actual}) {
    text += side->who + ": " + side->what + "\n";
  }
  return printable(text + "\n" + abridged(evidence_text(finding), 20000) + finding.log);
}

std::span<const Finding> take_cause(std::span<const Finding>& findings) {
  const Finding& lead = findings.front();
  const auto end = std::find_if(findings.begin(), findings.end(), [&](const Finding& other) {
    return other.cause() != lead.cause() || other.change != lead.change ||
           (!lead.key && !lead.given_id.empty() && &other != &lead);
  });
  const std::span<const Finding> cause(findings.begin(), end);
  findings = {end, findings.end()};
  return cause;
}

std::string circumstances_of(const Finding& finding) {
  constexpr std::array kOnRealServer{"also on the real server", "not on the real server",
                                     "not tried on the real server"};
  std::vector<std::string> parts;
  if (finding.occurrences > 1) {
    parts.push_back(counted(finding.occurrences, "case"));
  }
  if (finding.targets.size() > 1 && !finding.change && finding.actual.who != "both") {
    parts.push_back("on " + joined(finding.targets, ", "));
  }
  if (!finding.older_profile.empty()) {
    parts.push_back("as in profile " + finding.older_profile);
  }
  if (finding.on_real_server) {
    parts.emplace_back(kOnRealServer.at(static_cast<std::size_t>(*finding.on_real_server)));
  }
  if (!finding.confirmed) {
    parts.emplace_back("not seen again on a fresh server");
  }
  return parts.empty() ? "" : "(" + joined(parts, "; ") + ")";
}

std::vector<std::string> unexpected_pass_lines(const Report& report) {
  std::vector<std::string> lines;
  for (const auto& [id, target] : report.unexpected_passes) {
    lines.push_back(fmt::format("{} passes on {}, so the baseline need not list it.", id, target));
  }
  return lines;
}

std::size_t count_causes(const std::vector<Finding>& findings) {
  std::set<std::pair<std::optional<Change>, std::string>> causes;
  for (const Finding& finding : findings) {
    causes.emplace(finding.change, finding.cause());
  }
  return causes.size();
}

std::string Finding::cause() const {
  if (!given_id.empty()) {
    return given_id;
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
                      one.shown_by.content.steps.size(), one.id(), one.targets, one.key);
  };
  std::sort(findings.begin(), findings.end(),
            [&](const Finding& a, const Finding& b) { return order(a) < order(b); });
}

}  // namespace hllcheck
