// hllcheck scan
#include "cli/source_options.hpp"
#include "conformance/data/scan/scan.hpp"

namespace hllcheck::cli {
namespace {

Status run_scan(ScanOptions call, const BaselineFiles& files, Output& output) {
  const Baselines baselines(files);
  call.most_keys = keys_to_list(call.most_keys, files);
  if (!call.repair.empty()) {
    claim_output(call.repair);
  }
  const Scan result = scan(call, baselines.baseline(), output.progress());
  print_scan(output.page(), result.report);
  baselines.add_to(output, result.report);
  return output.finish(result.json, result.report);
}

Action define_scan(CLI::App& command, OutputOptions& output) {
  const auto call = std::make_shared<ScanOptions>();
  const auto files = std::make_shared<BaselineFiles>();

  call->source.timeout = kDefaultTimeout;
  command.footer(kSourcesHelp);
  command.add_option("SOURCE", call->names, "One or more")
      ->each(note_named_input)
      ->required()
      ->type_name("");
  add_source(command, call->source, call->most_keys);
  command
      .add_option("--repair", call->repair,
                  "Write a script for redis-cli that mends what can be mended; it is not run")
      ->type_name("FILE");
  command
      .add_option("--expect", call->expected,
                  "Every key that matches must be a HyperLogLog; it can be repeated")
      ->allow_extra_args(false)
      ->type_name("PATTERN");
  add_choice(command, "--from-estimator", call->from_estimator, hll::kEstimators,
             "Predict how far counts move from this estimator: classic to 3.2, beta in 4.0");
  command.add_flag(
      "--show-values", call->shows_values,
      "Put the bytes of each faulty value in --json; they can reveal who is in the set");
  add_baseline(command, *files);
  add_reports(command, output);
  add_timeout(command, call->source.timeout);
  add_access(command, call->source.access);
  return [call, files](Output& chosen) { return run_scan(*call, *files, chosen); };
}

const Registration kScanCommand(40, {"scan", "Which of my stored values are damaged or dangerous?",
                                     define_scan});

}  // namespace
}  // namespace hllcheck::cli
