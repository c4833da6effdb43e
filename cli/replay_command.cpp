// hllcheck replay
#include <iostream>

#include "cli/options.hpp"
#include "conformance/conform/conform.hpp"
#include "conformance/replay/replay.hpp"
#include "harness/case/case_file.hpp"
#include "harness/target/open_target.hpp"

namespace hllcheck::cli {
namespace {

struct ReplayCall {
  std::string file;
  std::vector<std::string> targets;
  Access access;
  std::string profile;
  unsigned precision = 0;
  bool as_script = false;
  Duration timeout = kDefaultTimeout;
};

// `file` is the case that showed it, or an empty one.
Status replay_check(const ReplayCall& call, const Check* check, const CaseFile& file,
                    Output& output) {
  ConformOptions options = output.with_progress(ConformOptions());
  options.timeout = call.timeout;
  options.seed = file.seed.value_or(1);
  if (check->level >= Level::laws) {
    options.precision =
        call.precision != 0 ? call.precision : file.precision.value_or(kUsualPrecision);
  } else if (generic_precision(call.profile, call.precision)) {
    throw InputError(check->id +
                     " is a requirement for Redis, so it cannot be tested with --profile generic");
  } else if (!call.profile.empty()) {
    options.profile = hll::find_profile(call.profile);
  }
  if (call.targets.empty()) {
    throw InputError("replay needs a target on which to test the requirement");
  }
  const Report report =
      conform(open_targets(call.targets, output.progress(), call.access), {&check, 1}, options);
  print_conform(output.page(), report);
  return output.finish(conform_json(report), report);
}

Status run_replay(const ReplayCall& call, Output& output) {
  for (const Catalogue* catalogue : {&redis_checks(), &generic_checks()}) {
    std::error_code ignored;
    if (const Check* check = catalogue->find(call.file);
        check != nullptr && !fs::exists(call.file, ignored)) {
      return replay_check(call, check, {}, output);
    }
  }
  CaseFile file = read_case(read_text_file(call.file, kLargestCaseFile), call.file);
  if (call.as_script) {
    if (const Circumstances needed = file.content.circumstances; !needed.empty()) {
      std::cerr << "hllcheck: this case is meant to run " << phrase_of(needed)
                << ". The script does not set that up.\n";
    }
    write_standard_output(to_redis_cli_script(file.content));
    return Status::nothing_to_act_on;
  }
  if (call.targets.empty()) {
    throw InputError("replay needs a target to run the case on, or --script to print it");
  }
  file.profile = call.profile.empty() ? file.profile : call.profile;
  const std::optional<unsigned> precision = generic_precision(file.profile, call.precision);
  file.precision = call.precision == 0 && precision && file.precision ? file.precision : precision;
  // One set shows no bias or spread, so all of them are drawn again. The case of a stored sketch
  // holds that sketch, and needs no base.
  if (const Check* check = generic_checks().find(file.id);
      precision && check != nullptr && !check->law && check->topic != kStoredTopic) {
    return replay_check(call, check, file, output);
  }
  const Replay result =
      replay(file, open_targets(call.targets, output.progress(), call.access), call.timeout);
  print_replay(output.page(), result);
  return output.finish(to_json(result.report), result.report);
}

Action define_replay(CLI::App& command, OutputOptions& /*output*/) {
  const auto call = std::make_shared<ReplayCall>();

  command
      .add_option("CASE", call->file, "A case file, - for standard input, or a requirement's id")
      ->required()
      ->type_name("");
  CLI::Option* targets =
      command.add_option("TARGET", call->targets, "The servers or libraries to run the case on")
          ->each(note_target)
          ->type_name("");
  command
      .add_flag("--script", call->as_script,
                "Print the case as input for redis-cli, instead of running it")
      ->excludes(targets)
      ->excludes("--json");
  add_profile(
      command, call->profile,
      "The Redis behaviour to expect. The default is the case's profile, or else the closest of");
  add_precision(command, call->precision);
  add_timeout(command, call->timeout);
  add_access(command, call->access);
  add_unsafe(command, call->access);
  return [call](Output& chosen) { return run_replay(*call, chosen); };
}

const Registration kReplayCommand(
    50, {"replay", "Run a saved case again, to see whether a finding reproduces",
         "hllcheck replay bug.case redis@7.2.8 redis@7.2.11", define_replay});

}  // namespace
}  // namespace hllcheck::cli
