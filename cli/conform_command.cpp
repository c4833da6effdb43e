// hllcheck conform
#include "cli/next_steps.hpp"
#include "cli/options.hpp"
#include "conformance/conform/conform.hpp"
#include "harness/system/parallel.hpp"
#include "harness/target/open_target.hpp"

namespace hllcheck::cli {
namespace {

struct ConformCall {
  std::vector<std::string> targets;
  std::vector<std::string> base;
  Access access;
  ConformOptions options;
  std::string profile;
  unsigned precision = 0;
  std::vector<std::string> only;
  bool lists = false;
  BaselineFiles baselines;
};

Status run_conform(const ConformCall& call, Output& output) {
  ConformOptions options = output.with_progress(call.options);
  options.precision = generic_precision(call.profile, call.precision);
  if (const hll::Profile* named = hll::find_profile(call.profile)) {
    options.profile = named;
  }
  if (!call.lists && call.targets.empty()) {
    throw InputError(
        "conform needs a target to test, such as redis@8.8.0. To list the requirements instead, "
        "add --list");
  }
  const std::vector<const Check*> checks = options.catalogue().select(call.only, call.lists);
  if (call.lists) {
    print_listing(output.page(), checks);
    return output.finish(listing_json(checks));
  }
  const Baselines baselines(call.baselines);
  auto targets = open_targets(call.targets, output.progress(), call.access);
  const auto bases = open_targets(call.base, output.progress(), call.access);
  if (!bases.empty() && targets.size() + bases.size() > 2) {
    throw InputError("--base can be used with only one target and one base");
  }
  Report report = conform(std::move(targets), checks, options,
                          {baselines.baseline(), bases.empty() ? nullptr : bases.front().get()});
  report.steps = steps_after_conform(report, output.call(), call.baselines);
  print_conform(output.page(), report);
  baselines.add_to(output, report);
  return output.finish(conform_json(report), report);
}

Action define_conform(CLI::App& command, OutputOptions& output) {
  const auto call = std::make_shared<ConformCall>();

  ConformOptions& options = call->options;
  options.jobs = usable_cores() + 1;
  CLI::Option* targets =
      command
          .add_option("TARGET", call->targets,
                      "The server or library to test. Several targets are compared in a table")
          ->each(note_target)
          ->type_name("");
  command.add_flag("--list", call->lists, "List the requirements without testing them")
      ->excludes(targets);
  command
      .add_option("--only", call->only,
                  "Test only these requirement ids, topics or levels, such as pfadd,accuracy")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("NAMES");
  add_profile(command, call->profile, "The Redis behaviour to expect. The default is the first of");
  add_precision(command, call->precision);
  command.add_flag("--thorough", options.thorough,
                   "Test every value of every register, and run more random cases");
  command.add_option("--out", call->baselines.cases, "Save each failure's case in this folder")
      ->type_name("DIR");
  add_reports(command, output);
  add_crash_cases(command, output);
  command
      .add_option("--base", call->base,
                  "The version before your change. Failures that it also has do not count")
      ->allow_extra_args(false)
      ->each(note_target)
      ->type_name("TARGET");
  add_baseline(command, call->baselines);
  add_seed(command, options.seed, "The seed of the random cases");
  add_number<std::size_t>(command, "--jobs", options.jobs, 1, 256,
                          "The number of requirements to check in parallel");
  add_timeout(command, options.timeout);
  add_access(command, call->access);
  add_unsafe(command, call->access);
  add_probe(command, options.probes);
  return [call](Output& chosen) { return run_conform(*call, chosen); };
}

const Registration kConformCommand(
    20, {"conform", "Test a server or library against the HyperLogLog requirements",
         "hllcheck conform 'cmd:./my-server --port {port}'", define_conform});

}  // namespace
}  // namespace hllcheck::cli
