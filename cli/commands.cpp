#include "cli/commands.hpp"

#include <nlohmann/json.hpp>

#include "conformance/explain/explain.hpp"
#include "conformance/replay/replay.hpp"
#include "fuzz/campaign/campaign.hpp"
#include "harness/case/case_reader.hpp"
#include "harness/case/case_writer.hpp"
#include "harness/report/known.hpp"
#include "harness/system/files.hpp"
#include "harness/target/open_target.hpp"

namespace hllcheck {
namespace {

constexpr std::size_t kLargestBaseline = std::size_t{16} << 20;
// Redis's largest string, and the newline that redis-cli adds.
constexpr std::size_t kLargestValueFile = (std::size_t{512} << 20) + 2;

void save_cases(const Report& report, const fs::path& folder) {
  for (const std::vector<Finding>* findings : {&report.quirks, &report.findings}) {
    for (const Finding& finding : *findings) {
      write_file(folder / (finding.id() + ".case"), to_text(finding.shown_by));
    }
  }
}

// Before the work, so that a wrong file does not waste it.
Baseline open_baseline(const BaselineFiles& files) {
  if (!files.write.empty()) {
    require_writable(files.write);
  }
  return files.read.empty() ? Baseline()
                            : read_baseline(read_file(files.read, kLargestBaseline), files.read);
}

// What the file said already is kept, reasons and all.
void write_baseline(const BaselineFiles& files, const Report& report, Baseline read) {
  if (files.write.empty()) {
    return;
  }
  if (files.write != files.read && fs::is_regular_file(files.write)) {
    for (BaselineEntry& entry : open_baseline({files.write})) {
      if (std::find(read.begin(), read.end(), entry) == read.end()) {
        read.push_back(std::move(entry));
      }
    }
  }
  write_file(files.write, to_text(extended_baseline(report, std::move(read))));
}

}  // namespace

Status run(const FuzzCall& call, Output& output) {
  const Baseline baseline = open_baseline(call.baseline);
  const Campaign campaign = run_campaign(call.options, baseline, output.progress());
  print_campaign(output.page(), campaign);
  output.page().blank();
  const std::string& out = call.options.out;
  output.page().line(
      0, {{out.empty() ? "Give --out to keep the corpus and the cases, and to go on from them."
                       : "The corpus and the cases are in " + out + ".",
           Tone::faint}});
  output.finish(to_json(campaign));
  write_baseline(call.baseline, campaign.report, baseline);
  return campaign.report.status;
}

Status run(const AuditCall& call, Output& output) {
  if (!call.out.empty()) {
    make_folder(call.out);
    require_writable(fs::path(call.out) / "any.case");
  }
  const std::vector<std::string> names{call.from, call.to};
  const Report report =
      audit(open_targets(names, output.progress()), call.options, output.progress());
  print_audit(output.page(), report);
  if (!call.out.empty() && !(report.findings.empty() && report.quirks.empty())) {
    output.page().line(0, {"The cases are in " + call.out + "; hllcheck replay runs them."});
  }
  output.finish(to_json(report));
  if (!call.out.empty()) {
    save_cases(report, call.out);
  }
  return report.status;
}

Status run(const ReplayCall& call, Output& output) {
  CaseFile file = read_case(read_file(call.file, kLargestCaseFile), call.file);
  if (call.as_script) {
    write_standard_output(to_redis_cli_script(file.content));
    return Status::nothing_to_act_on;
  }
  if (call.targets.empty()) {
    throw InputError("replay needs a target to run the case on, or --script to print it");
  }
  file.profile = call.profile.empty() ? file.profile : call.profile;
  const Replay result = replay(file, open_targets(call.targets, output.progress()), call.timeout);
  print_replay(output.page(), result);
  output.finish(to_json(result.report));
  return result.report.status;
}

Status run(const ExplainCall& call, Output& output) {
  const std::string content = read_file(call.file, kLargestValueFile);
  ValueFile value;
  try {
    value = read_value(content, call.format);
  } catch (const InputError& error) {
    throw InputError("cannot read a value from " + call.file + ": " + error.what());
  }
  const Explanation explanation = explain(std::move(value), call.estimator);
  print_explanation(output.page(), explanation, call.all_opcodes);
  output.finish(to_json(explanation));
  return explanation.report.status;
}

}  // namespace hllcheck
