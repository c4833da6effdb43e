// hllcheck audit
#include "cli/source_options.hpp"
#include "conformance/audit/audit.hpp"
#include "harness/system/parallel.hpp"
#include "harness/target/open_target.hpp"

namespace hllcheck::cli {
namespace {

struct AuditCall {
  std::string from;
  std::vector<std::string> to;
  std::vector<std::string> workloads;
  AuditOptions options;
  BaselineFiles baselines;
};

Status run_audit(const AuditCall& call, Output& output) {
  const Baselines baselines(call.baselines);
  if (with_ranges_expanded({&call.from, 1}).size() > 1) {
    throw InputError("FROM must be the one version that you run now, not a range of versions");
  }
  std::vector<std::string> names{call.from};
  extend(names, call.to);
  AuditOptions options = output.with_progress(call.options);
  options.data.timeout = options.timeout;
  if (!options.config_file.empty()) {
    options.config = read_config(options.config_file);
  }
  const std::unique_ptr<Traffic> traffic =
      call.workloads.empty() ? nullptr : read_traffic(call.workloads, output.progress());
  const Audit result = audit(open_targets(names, output.progress(), options.data.access), options,
                             traffic.get(), baselines.baseline());
  print_audit(output.page(), result.report, output.is_verbose());
  baselines.add_to(output, result.report);
  return output.finish(audit_json(result), result.report);
}

Action define_audit(CLI::App& command, OutputOptions& output) {
  const auto call = std::make_shared<AuditCall>();

  AuditOptions& options = call->options;
  options.jobs = usable_cores() + 1;  // a server that is starting mostly waits
  command.add_option("FROM", call->from, "The version that you run now")
      ->each(note_target)
      ->required()
      ->type_name("");
  command
      .add_option("TO", call->to,
                  "The version to upgrade to. If you name several, the audit recommends one")
      ->each(note_target)
      ->required()
      ->type_name("");
  command
      .add_option("--config", options.config_file,
                  "Test with the settings and ACL users of this redis.conf or valkey.conf. The "
                  "files and addresses that it names are not used")
      ->type_name("FILE");
  add_choice(
      command, "--fail-on", options.fail_on, kSeverities,
      "The lowest severity that gives exit status 1. info also counts bugs that the upgrade fixes",
      {{"never", std::nullopt}})
      ->default_str("low");
  command.add_option("--out", call->baselines.cases, "Save each finding's case in this folder")
      ->type_name("DIR");
  command.add_flag("--fail-fast", options.fails_fast,
                   "Stop at the first difference between the versions");
  command
      .add_option("--data", options.data.name,
                  "Also test your own keys, read from this backup or running server")
      ->each(note_named_input)
      ->type_name("SOURCE");
  add_source(command, options.data, options.most_keys);
  command
      .add_option("--workload", call->workloads,
                  "Also replay this MONITOR capture or append-only file on each version. A .lua "
                  "file supplies a script that the traffic calls. Can be repeated")
      ->each(note_named_input)
      ->allow_extra_args(false)
      ->type_name("FILE");
  command.add_flag("--show-values", options.shows_values,
                   "Show your real keys, elements and values in the findings of --workload");
  command
      .add_option("--stand-in", options.stand_in,
                  "If FROM is a running server: a build of the same version, for the checks that "
                  "could harm that server")
      ->each(note_target)
      ->type_name("TARGET");
  command.add_flag("--huge-element", options.advisories.sends_huge_element,
                   "Also test an element of 2 GiB. Each server then needs 4 GiB of memory");
  add_reports(command, output);
  add_verbose(command, output);
  add_baseline(command, call->baselines);
  add_seed(command, options.seed, "The seed of the random cases");
  add_number<std::size_t>(command, "--cases", options.random_cases, 0, 1'000'000'000,
                          "The number of random cases to run, in addition to the fixed ones");
  add_number<std::size_t>(command, "--jobs", options.jobs, 1, 256,
                          "The number of server pairs to run in parallel");
  add_timeout(command, options.timeout);
  add_access(command, options.data.access);
  add_unsafe(command, options.data.access);
  add_probe(command, options.advisories.probes);
  return [call](Output& chosen) { return run_audit(*call, chosen); };
}

const Registration kAuditCommand(
    10, {"audit", "Check whether an upgrade from FROM to TO is safe for your HyperLogLogs",
         "hllcheck audit redis@7.2.8 redis@7.2.11 --html report.html", define_audit});

}  // namespace
}  // namespace hllcheck::cli
