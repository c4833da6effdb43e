// hllcheck fuzz
#include "cli/next_steps.hpp"
#include "cli/options.hpp"
#include "fuzz/campaign/campaign.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck::cli {
namespace {

struct FuzzCall {
  FuzzOptions options;
  std::string profile;
  unsigned precision = 0;
  BaselineFiles baselines;
};

Status run_fuzz(const FuzzCall& call, Output& output) {
  const Baselines baselines(call.baselines);  // a campaign saves its own cases
  FuzzOptions options = output.with_progress(call.options);
  options.profile = hll::find_profile(call.profile);
  options.precision = generic_precision(call.profile, call.precision);
  Campaign campaign = run_campaign(options, baselines.baseline());
  campaign.report.steps =
      steps_after_fuzz(campaign.report, output.call(), call.baselines, options.out);
  print_campaign(output.page(), campaign);
  output.page().blank();
  const std::string& out = call.options.out;
  output.page().line(
      0, {{out.empty() ? "The inputs were not saved. Add --out DIR to save them, so that a later "
                         "run can continue from them."
                       : "The corpus and the cases were saved in the folder " + out + ".",
           Tone::faint}});
  baselines.add_to(output, campaign.report);
  return output.finish(to_json(campaign), campaign.report);
}

Action define_fuzz(CLI::App& command, OutputOptions& output) {
  const auto call = std::make_shared<FuzzCall>();

  FuzzOptions& options = call->options;
  options.jobs = usable_cores();
  command
      .add_option("TARGET", options.targets,
                  "The server or library to fuzz. A single source: or library: target is fuzzed "
                  "with coverage of its own code")
      ->each(note_target)
      ->type_name("");
  add_number<std::uint32_t>(command, "--time", options.seconds, 0, 100'000'000,
                            "How many seconds to fuzz. 0 only replays the saved inputs");
  add_choice(command, "--engine", options.engine, kEngines, "The fuzzing engine")
      ->default_str("libfuzzer");
  add_number<std::size_t>(command, "--jobs", options.jobs, 1, 256,
                          "The number of fuzzers to run in parallel");
  CLI::Option* out =
      command
          .add_option(
              "--out", options.out,
              "Save the corpus and the cases in this folder. An earlier run in it is continued")
          ->type_name("DIR");
  command
      .add_option("--base", options.base,
                  "The version before your change. Only new bugs and slowdowns count")
      ->each(note_target)
      ->type_name("TARGET");
  add_baseline(command, call->baselines);
  command.add_flag("--fail-fast", options.fails_fast, "Stop at the first new finding");
  command.add_flag("--no-seeds", options.without_seeds,
                   "Start without the built-in seed corpus and dictionary");
  command
      .add_option("--only", options.only, "Fuzz only these kinds of input, such as sparse,merge")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("NAMES");
  command
      .add_option("--merge", options.merge,
                  "First import the corpus and the cases from another run's folder")
      ->allow_extra_args(false)
      ->needs(out)
      ->type_name("DIR");
  command
      .add_flag("--minimise,--minimize", options.minimise,
                "At the end, drop inputs that add no coverage")
      ->needs(out);
  command.add_flag(
      "--live", options.live,
      "Run a source: or library: target as a separate process, without coverage of its code");
  command.add_flag("--crashes-only", options.crashes_only,
                   "Look only for crashes, not for wrong results");
  add_profile(command, call->profile,
              "The Redis behaviour to expect. The default is the profile saved in --out, or else "
              "the closest of");
  add_precision(command, call->precision);
  add_seed(command, options.seed, "The seed of the mutations");
  add_reports(command, output);
  add_crash_cases(command, output);
  add_timeout(command, options.timeout);
  add_unsafe(command, options.access)
      ->description("Turn off the sandbox for scripts and cmd: targets");
  return [call](Output& chosen) { return run_fuzz(*call, chosen); };
}

const Registration kFuzzCommand(
    30, {"fuzz", "Search a server or library for crashes and wrong results with a fuzzer",
         "hllcheck fuzz source:. --base source:../main --fail-fast", define_fuzz});

}  // namespace
}  // namespace hllcheck::cli
