#include "harness/report/json.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

#include "harness/case/case_writer.hpp"

namespace hllcheck {
namespace {

constexpr int kReportFormatVersion = 1;

Json side_json(const Side& side) { return {{"who", side.who}, {"what", side.what}}; }

Json finding_json(const Finding& finding) {
  const Signature& signature = finding.signature;
  Json json{{"id", finding.id()},
            {"title", finding.title},
            {"kind", name(signature.kind)},
            {"severity", name(finding.severity)},
            {"cause", finding.cause()},
            {"command", signature.command},
            {"input", name(signature.input)},
            {"targets", finding.targets},
            {"expected", side_json(finding.expected)},
            {"actual", side_json(finding.actual)},
            {"occurrences", finding.occurrences},
            {"confirmed", finding.confirmed}};
  if (finding.change) {
    json["change"] = name(*finding.change);
  }
  if (!finding.shown_by.content.steps.empty()) {
    json["case"] = to_text(finding.shown_by);
    json["step"] = finding.step + 1;
  }
  if (finding.on_real_server) {
    json["on_real_server"] = name(*finding.on_real_server);
  }
  if (!finding.reason.empty()) {
    json["reason"] = finding.reason;
  }
  if (!finding.signal.empty()) {
    json["signal"] = finding.signal;
  }
  if (!finding.log.empty()) {
    json["log"] = finding.log;
  }
  return json;
}

Json target_json(const TargetReport& target) {
  Json json{{"name", target.name},
            {"version", target.version},
            {"profile", target.profile},
            {"advisories", Json::object()},
            {"advisory_evidence", Json::object()}};
  for (const Advisory& advisory : target.advisories) {
    json["advisories"][advisory.id] = name(advisory.exposure);
    json["advisory_evidence"][advisory.id] = advisory.evidence;
  }
  return json;
}

template <typename Item>
Json array_of(const std::vector<Item>& items, Json (*convert)(const Item&)) {
  Json array = Json::array();
  for (const Item& item : items) {
    array.push_back(convert(item));
  }
  return array;
}

}  // namespace

Json to_json(const Report& report) {
  Json verdict{{"summary", report.headline}};
  for (const Answer& answer : report.verdict) {
    verdict[answer.key] = answer.answer;
  }
  Json json{{"schema", kReportFormatVersion},
            {"command", report.command},
            {"hllcheck", HLLCHECK_VERSION},
            {"status", static_cast<int>(report.status)},
            {"verdict", verdict},
            {"targets", array_of(report.targets, target_json)},
            {"findings", array_of(report.findings, finding_json)},
            {"quirks", array_of(report.quirks, finding_json)},
            {"known", array_of(report.known, finding_json)},
            {"notes", report.notes},
            {"not_tested", report.not_tested},
            {"counts", report.counts},
            {"seconds", std::round(report.seconds * 100) / 100}};
  if (report.seed) {
    json["seed"] = *report.seed;
  }
  return json;
}

std::string json_text(const Json& document) {
  return document.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace hllcheck
