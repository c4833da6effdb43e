// hllcheck fuzz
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
  const Campaign campaign = run_campaign(options, baselines.baseline());
  print_campaign(output.page(), campaign);
  output.page().blank();
  const std::string& out = call.options.out;
  output.page().line(
      0, {{out.empty() ? "Give --out to keep the corpus and the cases, and to go on from them."
                       : "The corpus and the cases are in " + out + ".",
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
                  "One source: or library: target is fuzzed in process; all else live")
      ->each(note_target)
      ->type_name("");
  add_number<std::uint32_t>(command, "--time", options.seconds, 0, 100'000'000,
                            "Seconds of fuzzing; 0 replays the corpus");
  add_choice(command, "--engine", options.engine, kEngines, "The fuzzer")->default_str("libfuzzer");
  add_number<std::size_t>(command, "--jobs", options.jobs, 1, 256, "Fuzzers to run at once");
  CLI::Option* out =
      command
          .add_option("--out", options.out,
                      "The folder for the corpus and the cases; a campaign in it is resumed")
          ->type_name("DIR");
  command
      .add_option("--base", options.base,
                  "Report only what this target does not do too, and what costs more than on it")
      ->each(note_target)
      ->type_name("TARGET");
  add_baseline(command, call->baselines);
  command.add_flag("--fail-fast", options.fails_fast, "Stop at the first new finding");
  command.add_flag("--no-seeds", options.without_seeds,
                   "Use neither the seed corpus nor the dictionary");
  command.add_option("--only", options.only, "These fuzz targets, such as sparse,merge")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("NAMES");
  command.add_option("--merge", options.merge, "First take in another campaign's corpus and cases")
      ->allow_extra_args(false)
      ->needs(out)
      ->type_name("DIR");
  command
      .add_flag("--minimise,--minimize", options.minimise,
                "At the end, drop inputs that add no coverage")
      ->needs(out);
  command.add_flag("--live", options.live,
                   "Fuzz a tree or a library from outside, without its coverage");
  command.add_flag("--crashes-only", options.crashes_only, "Do not compare with the oracle");
  add_profile(
      command, call->profile,
      "The Redis to judge against; by default the one that the campaign remembers, or the nearest");
  add_precision(command, call->precision);
  add_seed(command, options.seed, "The seed of the mutations");
  add_reports(command, output);
  add_crash_cases(command, output);
  add_timeout(command, options.timeout);
  add_unsafe(command, options.access)
      ->description("Run wrappers and cmd: targets without the sandbox");
  return [call](Output& chosen) { return run_fuzz(*call, chosen); };
}

const Registration kFuzzCommand(30,
                                {"fuzz", "Can a fuzzer make it crash or disagree?", define_fuzz});

}  // namespace
}  // namespace hllcheck::cli
