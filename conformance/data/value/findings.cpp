#include "conformance/data/value/findings.hpp"

namespace hllcheck::conformance {
namespace {

struct DefectWords {
  const char* id;
  Severity severity;
  const char* title;
  const char* remedy;
};

// In the order of Defect.
constexpr auto kDefectWords = std::to_array<DefectWords>(
    {{"data.can-crash", Severity::critical,
      "A value can crash a server without the fix for CVE-2025-32023",
      "Send it no PF command. scan --repair writes a script that moves it out of their reach."},
     {"data.damaged", Severity::high, "A value is damaged",
      "Restore it from a backup, or build it again. If only a newline was added, scan --repair "
      "writes a script that mends it."},
     {"data.passed-through-text", Severity::high, "A value has passed through a text encoding",
      "scan --repair writes a script that undoes what can be undone. Make the program that wrote "
      "it "
      "treat values as bytes."},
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

std::vector<Finding> findings_of(const Diagnosis& diagnosis) {
  std::vector<Finding> findings;
  for (const Problem& problem : diagnosis.problems) {
    const DefectWords& words = kDefectWords.at(static_cast<std::size_t>(problem.defect));
    findings.push_back({.id = words.id,
                        .signature = {Kind::data},
                        .title = words.title,
                        .severity = words.severity,
                        .expected = {"expected", problem.expected},
                        .actual = {"found", problem.found},
                        .remedies = {{words.remedy}}});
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

}  // namespace hllcheck::conformance
