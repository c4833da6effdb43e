#include <map>

#include "harness/base/text.hpp"
#include "harness/report/formats.hpp"
#include "harness/report/json.hpp"
#include "harness/system/digest.hpp"

namespace hllcheck::harness {
namespace {

Json sarif_text(const std::string& text) { return {{"text", printable(text)}}; }

// In a message, brackets make links and braces make placeholders.
Json sarif_message(const std::string& text) {
  std::string escaped;
  for (const char c : text) {
    escaped += c == '[' || c == ']' || c == '\\' ? "\\" : "";
    escaped.append(c == '{' || c == '}' ? 2 : 1, c);
  }
  return {{"text", escaped}};
}

Json sarif_rule(const Finding& finding) {
  const bool has_case = finding.evidence.has_case();
  return {{"id", finding.id},
          {"shortDescription", sarif_text(abridged(full_title(finding), 200))},
          {"fullDescription", sarif_text(full_title(finding))},
          {"help",
           sarif_text(has_case ? "To reproduce this finding, save the case in the message to a "
                                 "file, and run:\nhllcheck replay FILE TARGET"
                               : "The message shows the expected result and the actual result.")}};
}

const char* sarif_level(const Report& report, const Finding& finding) {
  if (!report.acts_on(finding) || finding.severity == Severity::info) {
    return "note";
  }
  return finding.severity <= Severity::high ? "error" : "warning";
}

Json sarif_place(const Finding& finding, const SarifLocation& location) {
  return {
      {"physicalLocation",
       {{"artifactLocation", {{"uri", location.uri.value_or("hllcheck/" + finding.id + ".case")}}},
        {"region",
         {{"startLine", location.line},
          {"startColumn", 1},
          {"endLine", location.line},
          {"endColumn", 2}}}}}};
}

Json sarif_result(const Report& report, const Finding& finding, const SarifLocation& usual) {
  const KeyPlace key = finding.evidence.key.value_or(KeyPlace{});
  std::string identity = finding.id + "\n" + joined(finding.targets, "\n") + "\n" + key.name +
                         std::to_string(key.database);
  // A fuzzer may find one crash under any of several ids, so the crash state identifies it.
  if (const CrashState crash = crash_state_of(finding);
      crash.is_distinctive() && !finding.is_named()) {
    identity = crash.text();
  }
  std::vector<SarifLocation> places = own_locations(finding, usual);
  if (places.empty() || (usual.uri && !usual.is_last_resort)) {
    places.insert(places.begin(), usual);
  }
  const std::string remarks = finding.suspects.empty() ? "" : "\n" + circumstances_of(finding);
  Json result{{"ruleId", finding.id},
              {"level", sarif_level(report, finding)},
              {"message", sarif_message(finding_text(finding) + printable(remarks))},
              {"locations", Json::array({sarif_place(finding, places[0])})},
              {"partialFingerprints", {{"primaryLocationLineHash", short_digest(identity)}}}};
  for (std::size_t at = 1; at < places.size(); ++at) {
    Json& related = result["relatedLocations"].emplace_back(sarif_place(finding, places[at]));
    related["id"] = at;
    related["message"] = sarif_text("The bug may be on this line.");
  }
  return result;
}

}  // namespace

std::string to_sarif(const Report& report, const SarifLocation& location) {
  Json rules = Json::array();
  Json results = Json::array();
  std::map<std::string, std::size_t> indexes;
  for (const std::vector<Finding>* findings : {&report.findings, &report.warnings}) {
    for (const Finding& finding : *findings) {
      if (indexes.try_emplace(finding.id, rules.size()).second) {
        rules.push_back(sarif_rule(finding));
      }
      results.push_back(sarif_result(report, finding, location));
      results.back()["ruleIndex"] = indexes[finding.id];
    }
  }
  Json gaps = Json::array();
  for (const Gap& gap : report.gaps) {
    gaps.push_back({{"level", "error"}, {"message", sarif_message(printable(gap_text(gap)))}});
  }
  // It has no automationDetails, which would take the place of the category of each job.
  const Json run{
      {"tool",
       {{"driver", {{"name", "hllcheck"}, {"version", HLLCHECK_VERSION}, {"rules", rules}}}}},
      {"invocations", Json::array({{{"executionSuccessful", report.gaps.empty()},
                                    {"toolExecutionNotifications", gaps},
                                    {"exitCode", static_cast<int>(report.status())}}})},
      {"results", results}};
  return json_text({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                    {"version", "2.1.0"},
                    {"runs", Json::array({run})}});
}

}  // namespace hllcheck::harness
