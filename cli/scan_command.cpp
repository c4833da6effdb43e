// hllcheck scan
#include "cli/source_options.hpp"
#include "conformance/data/scan/scan.hpp"

namespace hllcheck::cli {
namespace {

Action define_scan(CLI::App& command, OutputOptions& output) {
  const auto call = std::make_shared<ScanOptions>();
  command.add_option("SOURCE", call->names, "One or more")
      ->each(note_named_input)
      ->required()
      ->type_name("");
  add_source(command, *call, call->most_keys);
  command
      .add_option("--repair", call->repair,
                  "Write a script for redis-cli that repairs what it can; it is not run")
      ->type_name("FILE");
  command
      .add_option("--expect", call->expected,
                  "Every key that matches must be a HyperLogLog; it can be repeated")
      ->allow_extra_args(false)
      ->type_name("PATTERN");
  command
      .add_option("--max-age", call->most_age, "A backup that was saved longer ago is a finding")
      ->check(CLI::Range(0.0, 1e12).description(""))
      ->type_name("SECONDS");
  add_number<std::uint64_t>(command, "--min-keys", call->fewest_keys, 0, 1'000'000'000'000,
                            "Fewer HyperLogLogs than this is a finding");
  add_choice(command, "--from-estimator", call->from_estimator, hll::kEstimators,
             "Predict how far counts move from this estimator: classic to 3.2, beta in 4.0");
  command.add_flag(
      "--show-values", call->shows_values,
      "Put the bytes of each faulty value in --json; they can reveal who is in the set");
  return data_action(command, output, call, scan, print_scan);
}

const Registration kScanCommand(40, {"scan", "Which of my stored values are damaged or dangerous?",
                                     define_scan});

}  // namespace
}  // namespace hllcheck::cli
