// hllcheck: parses the arguments, calls a command, and turns errors into exit statuses.
#include <CLI/CLI.hpp>

#include <csignal>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/manual.hpp"
#include "cli/options.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/system/parallel.hpp"
#include "harness/system/spawner.hpp"

namespace hllcheck {
namespace {

constexpr const char* kTargetsHelp = R"(A target is one of:
  redis@VERSION, valkey@VERSION  installed from conda-forge into the cache
  kvrocks@VERSION, fakeredis@VERSION
  PATH                           any executable that takes redis-server's flags
  cmd:TEMPLATE                   any other server; {port}, {socket} and {dir} are filled in
  source:DIR, source:TARBALL     a Redis or Valkey tree, built with sanitizers outside that tree
  adapter:COMMAND                a library, over standard input and output
  redis://, rediss://, unix://   a server that is already running, under the safety rule

Exit status: 0 nothing to act on; 1 findings to act on; 2 a wrong call or bad input;
3 the check could not be made.)";

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "hllcheck " HLLCHECK_VERSION);
    app_.footer(kTargetsHelp);
    app_.require_subcommand(0, 1);
    add_audit();
    add_conform();
    add_fuzz();
    add_scan();
    add_replay();
    add_explain();
    add_vectors();
    // For the build, which installs what they print.
    app_.add_option_function<std::string>(
            "--generate",
            [this](const std::string& what) {
              chosen_ = [this, what](Output& /*output*/) {
                write_standard_output(what == "man" ? manual_page(app_) : bash_completion(app_));
                return Status::nothing_to_act_on;
              };
            },
            "Print the man page, or the completion for bash and zsh")
        ->check(CLI::IsMember({"man", "completion"}).description(""))
        ->type_name("man|completion");
  }

  Status run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return Status::nothing_to_act_on;
    } catch (const CLI::ParseError& error) {
      throw InputError(std::string(error.what()) + "\nRun it with --help for the usage.");
    }
    if (!chosen_) {
      throw InputError("a command is needed\n" + app_.help());
    }
    Output output(output_);
    return chosen_(output);
  }

 private:
  template <typename Call>
  CLI::App& add_command(const char* name, const char* question, const Call& call) {
    CLI::App& command = *app_.add_subcommand(name, question);
    command.add_option("--json", output_.json, "Write the JSON report; - for standard output")
        ->type_name("FILE");
    command.add_flag("-q,--quiet", output_.quiet, "Show no progress");
    command.callback([this, &call] {
      chosen_ = [&call](Output& output) { return hllcheck::run(call, output); };
    });
    return command;
  }

  void add_audit() {
    CLI::App& command =
        add_command("audit", "What changes for my HyperLogLogs if I move from FROM to TO?", audit_);
    AuditOptions& options = audit_.options;
    options.jobs = usable_cores() + 1;  // a server that is starting mostly waits
    command.add_option("FROM", audit_.from, "The target in use today")->required()->type_name("");
    command.add_option("TO", audit_.to, "The target to move to")->required()->type_name("");
    add_choice(command, "--fail-on", options.fail_on, kSeverities,
               "The least severity that gives status 1; pure fixes are info",
               {{"never", std::nullopt}})
        ->default_str("low");
    command.add_option("--out", audit_.out, "Save each finding's case in this folder")
        ->type_name("DIR");
    command.add_flag("--fail-fast", options.fails_fast,
                     "Stop at the first case in which the two differ");
    command
        .add_option("--data", options.data.name,
                    "Also try your own values, from an RDB file or a running server")
        ->type_name("SOURCE");
    add_source(command, options.data, options.most_keys);
    command.add_flag("--huge-element", options.advisories.sends_huge_element,
                     "Also try an element of 2 GiB; each server needs 4 GiB for it");
    add_reports(command, output_);
    add_baseline(command, audit_.baseline);
    add_seed(command, options.seed, "The seed of the random cases");
    add_number<std::size_t>(command, "--cases", options.random_cases, 0, 1'000'000'000,
                            "Random cases, on top of the fixed sweep of edges");
    add_number<std::size_t>(command, "--jobs", options.jobs, 1, 256,
                            "Pairs of servers to run at once");
    add_timeout(command, options.timeout);
    add_access(command, audit_.access);
    add_unsafe(command, audit_.access);
    add_probe(command, options.advisories.probes);
  }

  void add_conform() {
    CLI::App& command = add_command("conform", "Does it behave as Redis does?", conform_);
    ConformOptions& options = conform_.options;
    options.jobs = usable_cores() + 1;
    CLI::Option* targets =
        command.add_option("TARGET", conform_.targets, "Several give a matrix")->type_name("");
    command.add_flag("--list", conform_.lists, "List the requirements, and run nothing")
        ->excludes(targets);
    command
        .add_option("--only", conform_.only, "These ids, topics or levels, such as pfadd,accuracy")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("NAMES");
    add_profile(command, conform_.profile, "The Redis to judge against; by default the first");
    command.add_flag("--thorough", options.exam.thorough,
                     "Try every rank in every register, and more random cases");
    command.add_option("--out", conform_.out, "Save each failure's case in this folder")
        ->type_name("DIR");
    add_reports(command, output_);
    add_baseline(command, conform_.baseline);
    add_seed(command, options.exam.seed, "The seed of the random cases");
    add_number<std::size_t>(command, "--jobs", options.jobs, 1, 256,
                            "Requirements to check at once");
    add_timeout(command, options.timeout);
    add_access(command, conform_.access);
    add_unsafe(command, conform_.access);
    add_probe(command, options.probes);
  }

  void add_scan() {
    CLI::App& command =
        add_command("scan", "Which of my stored values are damaged or dangerous?", scan_);
    scan_.source.timeout = kDefaultTimeout;
    command
        .add_option("SOURCE", scan_.source.name,
                    "An RDB file, or a redis://, rediss:// or unix:// address")
        ->required()
        ->type_name("");
    add_source(command, scan_.source, scan_.most_keys);
    add_choice(command, "--from-estimator", scan_.from_estimator, hll::kEstimators,
               "Predict how far counts move from this estimator: classic to 3.2, beta in 4.0");
    command.add_flag(
        "--show-values", scan_.shows_values,
        "Put the bytes of each faulty value in --json; they can reveal who is in the set");
    add_reports(command, output_);
    add_timeout(command, scan_.source.timeout);
    add_access(command, scan_.source.access);
  }

  void add_vectors() {
    add_command("vectors", "Write the test vectors out", vectors_)
        .add_option("--out", vectors_.out,
                    "Write them and their schema to this folder, not to standard output")
        ->type_name("DIR");
  }

  void add_fuzz() {
    CLI::App& command = add_command("fuzz", "Can a fuzzer make it crash or disagree?", fuzz_);
    FuzzOptions& options = fuzz_.options;
    options.jobs = usable_cores();
    command
        .add_option("TARGET", options.targets,
                    "One source: tree is fuzzed in process; all else live")
        ->type_name("");
    add_number<std::uint32_t>(command, "--time", options.seconds, 0, 100'000'000,
                              "Seconds of fuzzing; 0 replays the corpus");
    add_choice(command, "--engine", options.engine, kEngines, "The fuzzer")
        ->default_str("libfuzzer");
    add_number<std::size_t>(command, "--jobs", options.jobs, 1, 256, "Fuzzers to run at once");
    CLI::Option* out =
        command
            .add_option("--out", options.out,
                        "The folder for the corpus and the cases; a campaign in it is resumed")
            ->type_name("DIR");
    add_baseline(command, fuzz_.baseline);
    command.add_flag("--no-seeds", options.without_seeds,
                     "Use neither the seed corpus nor the dictionary");
    command.add_option("--only", options.only, "These fuzz targets, such as sparse,merge")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("NAMES");
    command
        .add_option("--merge", options.merge, "First take in another campaign's corpus and cases")
        ->allow_extra_args(false)
        ->needs(out)
        ->type_name("DIR");
    command
        .add_flag("--minimise,--minimize", options.minimise,
                  "At the end, drop inputs that add no coverage")
        ->needs(out);
    command.add_flag("--live", options.live,
                     "Fuzz a tree's whole server instead of its code in process");
    command.add_flag("--crashes-only", options.unjudged,
                     "In process, do not compare with the oracle");
    add_seed(command, options.seed, "The seed of the mutations");
    add_reports(command, output_);
    add_timeout(command, options.timeout);
  }

  void add_replay() {
    CLI::App& command = add_command("replay", "Does this finding still occur?", replay_);
    command
        .add_option("CASE", replay_.file,
                    "A case file, - for standard input, or a requirement's id")
        ->required()
        ->type_name("");
    CLI::Option* targets =
        command.add_option("TARGET", replay_.targets, "Where to run it")->type_name("");
    command
        .add_flag("--script", replay_.as_script,
                  "Print the case as input for redis-cli, and run nothing")
        ->excludes(targets)
        ->excludes("--json");
    add_profile(command, replay_.profile,
                "Judge under this profile, not the file's or the nearest");
    add_timeout(command, replay_.timeout);
    add_access(command, replay_.access);
    add_unsafe(command, replay_.access);
  }

  void add_explain() {
    CLI::App& command = add_command("explain", "What is in this value?", explain_);
    command.footer(
        "Exit status: 0 the value is valid; 1 it is damaged; 2 the file cannot be read.");
    command.add_option("FILE", explain_.file, "The value; - for standard input")
        ->required()
        ->type_name("");
    add_choice(command, "--estimator", explain_.estimator, hll::kEstimators,
               "The estimator of the verdict")
        ->default_str("ertl");
    add_choice(command, "--format", explain_.format, kValueFormats,
               "The file's form, if it is not to be worked out");
    command.add_flag("--all", explain_.all_opcodes, "List every opcode");
  }

  CLI::App app_{"A fuzzing and conformance suite for Redis HyperLogLog.", "hllcheck"};
  OutputOptions output_;
  AuditCall audit_;
  ConformCall conform_;
  FuzzCall fuzz_;
  ScanOptions scan_;
  VectorsCall vectors_;
  ReplayCall replay_;
  ExplainCall explain_;
  std::function<Status(Output&)> chosen_;
};

// A message may repeat an argument, and an argument may hold a password.
int fail(std::string message, Status status, std::span<char*> arguments) {
  for (const std::string_view argument : arguments) {
    const std::string_view address =
        argument.substr(argument.starts_with("--") ? argument.find('=') + 1 : 0);
    const std::string masked = without_password(address);
    for (std::size_t at = 0;
         masked != address && (at = message.find(address, at)) != std::string::npos;
         at += masked.size()) {
      message.replace(at, address.size(), masked);
    }
  }
  std::cerr << "hllcheck: " << printable(message) << '\n';
  return static_cast<int>(status);
}

}  // namespace
}  // namespace hllcheck

int main(int argc, char** argv) {
  using namespace hllcheck;
  become_spawner_if_asked(argc, argv);
  try {
    catch_interrupts();
    const Status status = CommandLine().run(argc, argv);
    throw_if_interrupted();
    return static_cast<int>(status);
  } catch (const Interrupted& interrupt) {
    // All is cleaned up. Dying of the signal tells a calling shell to stop as well.
    std::signal(interrupt.signal, SIG_DFL);
    std::raise(interrupt.signal);
    return 128 + interrupt.signal;
  } catch (const InputError& error) {
    return fail(error.what(), Status::bad_input, {argv, argv + argc});
  } catch (const std::exception& error) {
    return fail(error.what(), Status::not_checked, {argv, argv + argc});
  }
}
