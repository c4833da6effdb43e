#include "cli/commands.hpp"

#include <nlohmann/json.hpp>

#include "conformance/conform/listing.hpp"
#include "conformance/explain/explain.hpp"
#include "conformance/replay/replay.hpp"
#include "conformance/vectors/vectors.hpp"
#include "fuzz/campaign/campaign.hpp"
#include "fuzz/campaign/kit_files.hpp"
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

Baseline baseline_in(const std::string& file) {
  return file.empty() ? Baseline() : read_baseline(read_file(file, kLargestBaseline), file);
}

// The files of a command that judges, other than its reports. They are tried before the work, so
// that a wrong one does not waste it, and written after the reports, so that a full disk does not.
class Records {
 public:
  Records(BaselineFiles files, fs::path case_folder)
      : files_(std::move(files)), case_folder_(std::move(case_folder)) {
    if (!case_folder_.empty()) {
      make_folder(case_folder_);
      require_writable(case_folder_ / "any.case");
    }
    if (!files_.write.empty()) {
      require_writable(files_.write);
    }
    baseline_ = baseline_in(files_.read);
  }

  [[nodiscard]] const Baseline& baseline() const { return baseline_; }

  Status finish(Output& output, const Json& json, const Report& report) const {
    const std::vector<const Finding*> saved = findings_to_save(report);
    if (!saved.empty()) {
      output.page().line(
          0, {"The cases are in " + case_folder_.string() + "; hllcheck replay runs them."});
    }
    output.finish(json, report);
    for (const Finding* finding : saved) {
      write_file(case_folder_ / (finding->id() + ".case"), to_text(finding->shown_by));
    }
    if (!files_.write.empty()) {
      write_file(files_.write, to_text(extended_baseline(report, entries_to_keep())));
    }
    return report.status;
  }

 private:
  [[nodiscard]] std::vector<const Finding*> findings_to_save(const Report& report) const {
    std::vector<const Finding*> saved;
    for (const std::vector<Finding>* findings :
         {&report.known, &report.quirks, &report.warnings, &report.findings}) {
      for (const Finding& finding : *findings) {
        if (!case_folder_.empty() && !finding.shown_by.content.steps.empty()) {
          saved.push_back(&finding);
        }
      }
    }
    return saved;
  }

  // What the file to be written says already is kept, reasons and all.
  [[nodiscard]] Baseline entries_to_keep() const {
    Baseline kept = baseline_;
    if (files_.write != files_.read && fs::is_regular_file(files_.write)) {
      for (BaselineEntry& entry : baseline_in(files_.write)) {
        if (std::find(kept.begin(), kept.end(), entry) == kept.end()) {
          kept.push_back(std::move(entry));
        }
      }
    }
    return kept;
  }

  BaselineFiles files_;
  fs::path case_folder_;
  Baseline baseline_;
};

}  // namespace

Status run(const FuzzCall& call, Output& output) {
  const Records records(call.baseline, {});  // a campaign saves its own cases
  const Campaign campaign = run_campaign(call.options, records.baseline(), output.progress());
  print_campaign(output.page(), campaign);
  output.page().blank();
  const std::string& out = call.options.out;
  output.page().line(
      0, {{out.empty() ? "Give --out to keep the corpus and the cases, and to go on from them."
                       : "The corpus and the cases are in " + out + ".",
           Tone::faint}});
  return records.finish(output, to_json(campaign), campaign.report);
}

Status run(const ConformCall& call, Output& output) {
  const std::vector<const Requirement*> requirements = select_requirements(call.only, call.lists);
  if (call.lists) {
    print_listing(output.page(), requirements);
    output.finish(listing_json(requirements));
    return Status::nothing_to_act_on;
  }
  if (call.targets.empty()) {
    throw InputError("conform needs a target, or --list");
  }
  const Records records(call.baseline, call.out);
  ConformOptions options = call.options;
  options.profile = call.profile.empty() ? options.profile : hll::find_profile(call.profile);
  const Report report = conform(open_targets(call.targets, output.progress(), call.access),
                                requirements, options, records.baseline(), output.progress());
  print_conform(output.page(), report);
  return records.finish(output, conform_json(report), report);
}

Status run(const ScanOptions& call, Output& output) {
  const Scan result = scan(call, output.progress());
  print_scan(output.page(), result.report);
  output.finish(result.json, result.report);
  return result.report.status;
}

Status run(const VectorsCall& call, Output& output) {
  const Json vectors = make_vectors();
  if (call.out.empty()) {
    output.finish_with_json_alone(vectors);
    return Status::nothing_to_act_on;
  }
  make_folder(call.out);
  write_file(fs::path(call.out) / "vectors.json", json_text(vectors));
  for (const KitFile& file : kit_files()) {
    if (file.path == "vectors/vectors.schema.json") {
      write_file(fs::path(call.out) / "vectors.schema.json", file.content);
    }
  }
  output.page().line(0, {"The vectors and their schema are in " + call.out + "."});
  output.finish(vectors);
  return Status::nothing_to_act_on;
}

Status run(const AuditCall& call, Output& output) {
  const Records records(call.baseline, call.out);
  const std::vector<std::string> names{call.from, call.to};
  AuditOptions options = call.options;
  options.data.access = call.access;
  options.data.timeout = options.timeout;
  const Report report = audit(open_targets(names, output.progress(), call.access), options,
                              records.baseline(), output.progress());
  print_audit(output.page(), report);
  return records.finish(output, audit_json(report), report);
}

Status run(const ReplayCall& call, Output& output) {
  std::error_code ignored;
  if (find_requirement(call.file) != nullptr && !fs::exists(call.file, ignored)) {
    if (call.targets.empty()) {
      throw InputError("replay of a requirement needs a target");
    }
    return run(
        ConformCall{
            call.targets, call.access, {.timeout = call.timeout}, call.profile, {call.file}},
        output);
  }
  CaseFile file = read_case(read_file(call.file, kLargestCaseFile), call.file);
  if (call.as_script) {
    write_standard_output(to_redis_cli_script(file.content));
    return Status::nothing_to_act_on;
  }
  if (call.targets.empty()) {
    throw InputError("replay needs a target to run the case on, or --script to print it");
  }
  file.profile = call.profile.empty() ? file.profile : call.profile;
  const Replay result =
      replay(file, open_targets(call.targets, output.progress(), call.access), call.timeout);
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
