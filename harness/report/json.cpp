#include "harness/report/json.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

#include "harness/base/text.hpp"
#include "harness/case/case_file.hpp"

namespace hllcheck::harness {
namespace {

constexpr int kReportFormatVersion = 1;

Json side_json(const Side& side) { return {{"who", side.who}, {"what", side.what}}; }

Json target_json(const TargetReport& target) {
  Json json{{"name", target.name},
            {"version", target.version},
            {"profile", target.profile},
            {"advisories", Json::object()},
            {"advisory_evidence", Json::object()}};
  if (!target.sha256.empty()) {
    json["sha256"] = target.sha256;
  }
  for (const Advisory& advisory : target.advisories) {
    json["advisories"][advisory.id] = name(advisory.exposure);
    json["advisory_evidence"][advisory.id] = advisory.evidence;
  }
  return json;
}

Json check_json(const CheckResult& check) {
  return {{"id", check.id},
          {"level", check.level},
          {"target", check.target},
          {"result", name(check.result)},
          {"detail", check.detail}};
}

Json table_json(const Table& table) {
  const auto rows = mapped(table.rows, [](const Row& row) { return mapped(row, &Words::text); });
  return {{"title", table.title}, {"columns", table.columns}, {"rows", rows}};
}

Json cost_json(const Cost& cost) {
  return {{"what", cost.what},
          {"unit", cost.unit},
          {"from", cost.from},
          {"to", cost.to},
          {"ratio", cost.ratio()}};
}

Json gap_json(const Gap& gap) { return {{"what", gap.what}, {"why", gap.why}}; }

Json remedy_json(const Remedy& remedy) {
  const Stopgap stopgap = remedy.stopgap.value_or(Stopgap{});
  Json json{{"text", Item(remedy.text, remedy.shell_commands).plain_text() +
                         (stopgap.commands.empty() ? "" : std::string(" ") + kHowToApplyStopgaps)},
            {"verified", remedy.verified},
            {"commands", stopgap.commands},
            {"undo", stopgap.undo}};
  if (remedy.stopgap) {
    json["stopgap_for"] = stopgap.versions;
    json["trusted"] = stopgap.trusted;
  }
  if (stopgap.breaks) {
    json["breaks"] = *stopgap.breaks;
  }
  return json;
}

void add_remarks(Json& json, std::span<const Remark> remarks) {
  for (const Remark& remark : remarks) {
    json[remark.field] = std::visit([](const auto& value) { return Json(value); }, remark.value);
  }
}

}  // namespace

Json finding_json(const Finding& finding) {
  const Signature& signature = finding.signature;
  const Evidence& evidence = finding.evidence;
  Json json{{"id", finding.id},
            {"title", full_title(finding)},
            {"kind", name(signature.kind)},
            {"severity", name(finding.severity)},
            {"cause", finding.cause},
            {"targets", finding.targets},
            {"expected", side_json(finding.expected)},
            {"actual", side_json(finding.actual)},
            {"occurrences", evidence.occurrences},
            {"confirmed", evidence.confirmed}};
  if (!signature.command.empty()) {
    json["command"] = signature.command;
    json["input"] = name(signature.input);
  }
  if (evidence.key) {
    json["key"] = key_text(evidence.key->name);
    json["key_hex"] = to_hex(evidence.key->name);
    json["database"] = evidence.key->database;
  }
  for (const SourceLine& suspect : finding.suspects) {
    json["suspects"].push_back({{"file", suspect.file}, {"line", suspect.line}});
  }
  if (!finding.crash_state.empty()) {
    json["crash_state"] = finding.crash_state;
  }
  if (finding.change) {
    json["change"] = name(*finding.change);
  }
  if (evidence.has_case()) {
    json["case"] = to_text(evidence.shown_by);
    json["step"] = evidence.step + 1;
  }
  if (const std::optional<Needs>& needs = finding.needs) {
    json["needs"] = {{"commands", needs->commands},
                     {"settings", needs->settings},
                     {"reachable", needs->is_reachable}};
  }
  for (const Remedy& remedy : finding.remedies) {
    json["remedies"].push_back(remedy_json(remedy));
  }
  for (const auto& [field, text] : {std::pair("advisory", &finding.advisory),
                                    {"dialogue", &evidence.dialogue},
                                    {"signal", &evidence.signal},
                                    {"log", &evidence.log}}) {
    if (!text->empty()) {
      json[field] = *text;
    }
  }
  add_remarks(json, finding.remarks);
  return json;
}

Json to_json(const Report& report) {
  std::vector<std::string> not_tested = report.not_tested;
  extend(not_tested, mapped(report.gaps, gap_text));
  Json verdict{{"summary", report.headline}};
  for (const Answer& answer : report.verdict) {
    verdict[answer.key] = answer.answer;
  }
  Json json{{"schema", kReportFormatVersion},
            {"command", report.command},
            {"hllcheck", HLLCHECK_VERSION},
            {"started", time_text(start_of_run())},
            {"status", static_cast<int>(report.status())},
            {"verdict", verdict},
            {"targets", mapped(report.targets, target_json)},
            {"findings", mapped(report.findings, finding_json)},
            {"gaps", mapped(report.gaps, gap_json)},
            {"quirks", mapped(report.quirks, finding_json)},
            {"warnings", mapped(report.warnings, finding_json)},
            {"known", mapped(report.known, finding_json)},
            {"notes", report.notes},
            {"not_tested", not_tested},
            {"tables", mapped(report.tables, table_json)},
            {"counts", report.counts},
            {"seconds", std::round(report.seconds * 100) / 100}};
  if (!report.checks.empty()) {
    json["requirements"] = mapped(report.checks, check_json);
    json["unexpected_passes"] = Json::array();
  }
  for (const auto& [id, target] : report.unexpected_passes) {
    json["unexpected_passes"].push_back({{"id", id}, {"target", target}});
  }
  if (!report.costs.empty()) {
    json["costs"] = mapped(report.costs, cost_json);
  }
  if (report.seed) {
    json["seed"] = *report.seed;
  }
  add_remarks(json, report.remarks);
  return json;
}

std::string json_text(const Json& document) {
  return document.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

void write_json(OutputFile& file, const Json& document, const Report& report) {
  if (report.more_findings.empty() && report.more_known.empty()) {
    file.write(json_text(document));
    return;
  }
  const auto write_indented = [&](const Json& part, std::string_view new_line) {
    const std::string text = json_text(part);
    for (const std::string_view line : lines_of(text)) {
      file.write(line.data() == text.data() ? "" : new_line);
      file.write(line);
    }
  };
  const char* separator = "{";
  for (const auto& field : document.items()) {
    file.write(std::string(std::exchange(separator, ",")) + "\n  " + Json(field.key()).dump() +
               ": ");
    const bool is_known = field.key() == "known";
    if ((!is_known && field.key() != "findings") || field.value().empty()) {
      write_indented(field.value(), "\n  ");
      continue;
    }
    const char* before = "[\n    ";
    for_each_finding(is_known ? report.known : report.findings,
                     is_known ? report.more_known : report.more_findings,
                     [&](const Finding& finding) {
                       file.write(std::exchange(before, ",\n    "));
                       write_indented(finding_json(finding), "\n    ");
                     });
    file.write("\n  ]");
  }
  file.write("\n}\n");
}

}  // namespace hllcheck::harness
