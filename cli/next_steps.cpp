#include "cli/next_steps.hpp"

#include <fmt/format.h>

#include "conformance/conform/conform.hpp"

namespace hllcheck::cli {
namespace {

Item step_to_accept(const Call& call, const BaselineFiles& files) {
  if (!files.write_baseline.empty()) {
    return fmt::format(
        "These findings are now in the baseline {0}. To accept them, pass --baseline {0} in later "
        "runs.",
        files.write_baseline);
  }
  return {
      "To accept a finding for now, record it in a baseline, and pass that file as --baseline in "
      "later runs:",
      {call.line_with(
          {"--write-baseline", files.baseline.empty() ? "known.txt" : files.baseline})}};
}

std::string advice_to_fix(const Report& report, const char* heading) {
  return fmt::format("Fix the {} under \"{}\".",
                     causes_in(report.findings).size() == 1 ? "problem" : "problems", heading);
}

}  // namespace

std::vector<Item> steps_after_conform(const Report& report, const Call& call,
                                      const BaselineFiles& files) {
  if (report.findings.empty()) {
    return {};
  }
  const Finding& worst = report.findings.front();
  if (!worst.remedies.empty()) {
    return {remedy_item(worst.remedies.front()), step_to_accept(call, files)};
  }
  Item fix = advice_to_fix(report, "Failures");
  const auto check = std::ranges::find_if(
      report.checks, [&](const CheckResult& one) { return is_of_check(worst.id, one.id); });
  if (check != report.checks.end()) {
    fix.text += " To test a fix quickly, run one of the failed checks again:";
    fix.commands = {call.line_with({"--only", check->id}, {"--only", "--out"})};
  }
  return {fix, step_to_accept(call, files)};
}

std::vector<Item> steps_after_fuzz(const Report& report, const Call& call,
                                   const BaselineFiles& files, const std::string& out) {
  if (report.findings.empty()) {
    return {};
  }
  const Finding& worst = report.findings.front();
  Item fix = advice_to_fix(report, "Findings");
  if (out.empty()) {
    fix.text += " To save the failing inputs, so that you can test a fix, fuzz again with --out:";
    fix.commands = {call.line_with({"--out", "campaign"})};
  } else if (worst.signature.kind != Kind::cost) {  // only a new search finds a cost again
    fix.text += " To test a fix, run the saved inputs again, without fuzzing:";
    fix.commands = {call.line_with({"--time", "0"}, {"--time", "--merge", "--minimise"})};
  }
  return {fix, step_to_accept(call, files)};
}

std::vector<Item> steps_after_reading(const DataReport& result, const Call& call,
                                      const std::string& script) {
  const Report& report = result.report;
  if (report.findings.empty()) {
    return {};
  }
  if (!result.suggested_options.empty()) {  // a repair would copy the keys back to their old names
    return {{"If the keys were renamed, compare again with their new prefix:",
             {call.line_with({}, {"--repair"}) + " " + result.suggested_options}}};
  }
  std::vector<Item> steps{"Follow the advice under each finding below."};
  const auto count = [&](const char* name) {
    return report.counts.contains(name) ? report.counts.at(name) : 0;
  };
  const auto has_repair = [](const Finding& one) {
    return one.is_of_stored_key() && std::ranges::any_of(one.remedies, &Remedy::has_repair);
  };
  if (script.empty() && std::ranges::any_of(report.findings, has_repair)) {
    steps.push_back(
        {"To repair what can be repaired, generate a repair script. This command only writes a "
         "file, and tells you how to run it:",
         {call.line_with({"--repair", "repair.redis"})}});
  }
  if (count("repair_mends") + count("repair_sets_aside") > 0) {
    const auto to_run = [](const std::string& file) {
      return "redis-cli -h HOST -p PORT < " + shell_command({file});
    };
    steps.push_back({fmt::format("hllcheck wrote the repair script, but did not run it. Read it, "
                                 "then run it on {}. For a cluster, add -c:",
                                 call.command == "compare" ? "NEW, or on each of its shards"
                                                           : "the server that holds the keys"),
                     {to_run(script)}});
    if (!result.script_for_missing_keys.empty()) {
      steps.push_back(
          {"Run the script for the missing keys only once, through the proxy that routes keys to "
           "the shards:",
           {to_run(result.script_for_missing_keys)}});
    }
  }
  return steps;
}

}  // namespace hllcheck::cli
