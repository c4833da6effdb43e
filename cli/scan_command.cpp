// hllcheck scan
#include "cli/source_options.hpp"
#include "conformance/data/scan/scan.hpp"

namespace hllcheck::cli {
namespace {

Action define_scan(CLI::App& command, OutputOptions& output) {
  const auto call = std::make_shared<ScanOptions>();
  command.add_option("SOURCE", call->names, "The backups or servers to scan")
      ->each(note_named_input)
      ->required()
      ->type_name("");
  add_source(command, *call, call->most_keys);
  command
      .add_option("--repair", call->repair,
                  "Write a redis-cli script that repairs the keys that can be repaired. hllcheck "
                  "does not run it")
      ->type_name("FILE");
  command
      .add_option(
          "--expect", call->expected,
          "Report any key that matches this pattern and is not a HyperLogLog. Can be repeated")
      ->allow_extra_args(false)
      ->type_name("PATTERN");
  command.add_option("--max-age", call->most_age, "Report a backup that is older than this")
      ->check(CLI::Range(0.0, 1e12).description(""))
      ->type_name("SECONDS");
  add_number<std::uint64_t>(command, "--min-keys", call->fewest_keys, 0, 1'000'000'000'000,
                            "Report a problem if there are fewer HyperLogLogs than this");
  add_choice(command, "--from-estimator", call->from_estimator, hll::kEstimators,
             "Predict how much counts change in an upgrade from Redis 3.2 or older (classic), or "
             "from 4.0 (beta)");
  command.add_flag("--show-values", call->shows_values,
                   "Include the bytes of each damaged value in the JSON report. They can reveal "
                   "which elements were added");
  return data_action(command, output, call, scan, print_scan);
}

const Registration kScanCommand(40,
                                {"scan",
                                 "Find damaged or dangerous HyperLogLogs in backups and servers",
                                 "hllcheck scan dump.rdb", define_scan});

}  // namespace
}  // namespace hllcheck::cli
