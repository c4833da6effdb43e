// hllcheck: parses the arguments, calls a command, and turns errors into exit statuses.
#include <CLI/CLI.hpp>

#include <charconv>
#include <csignal>
#include <iostream>

#include "cli/commands.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/system/guard.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck {
namespace {

constexpr const char* kTargetsHelp = R"(A target is one of:
  redis@VERSION, valkey@VERSION  installed from conda-forge into the cache
  PATH                           any executable that takes redis-server's flags
  cmd:TEMPLATE                   any other server; {port}, {socket} and {dir} are filled in
  source:DIR, source:TARBALL     a Redis or Valkey tree, built with sanitizers outside that tree

Exit status: 0 nothing to act on; 1 findings to act on; 2 a wrong call or bad input;
3 the check could not be made.)";

// CLI11 would read 010 as 8, and -1 as the largest number there is.
template <typename Number>
CLI::Option* add_number(CLI::App& command, const std::string& flag, Number& number, Number least,
                        Number most, const std::string& help) {
  const auto read = [&number, flag, least, most](const std::string& text) {
    const char* end = text.data() + text.size();
    const auto result = std::from_chars(text.data(), end, number);
    if (result.ec != std::errc{} || result.ptr != end || number < least || number > most) {
      throw InputError(flag + " takes a whole number from " + std::to_string(least) + " to " +
                       std::to_string(most) + ", not " + quote(text));
    }
  };
  return command.add_option_function<std::string>(flag, read, help)
      ->type_name("N")
      ->default_str(std::to_string(number));
}

// An option whose value is the name() of one of `choices`.
template <typename Result, typename Choices>
CLI::Option* add_choice(CLI::App& command, const std::string& flag, Result& result,
                        const Choices& choices, const std::string& help,
                        std::map<std::string, Result> named = {}) {
  std::vector<std::string> names;
  for (const auto choice : choices) {
    names.emplace_back(name(choice));
  }
  for (const auto& extra : named) {
    names.push_back(extra.first);
  }
  for (const auto choice : choices) {
    named.emplace(name(choice), choice);
  }
  const auto read = [&result, named](const std::string& text) { result = named.at(text); };
  return command.add_option_function<std::string>(flag, read, help)
      ->check(CLI::IsMember(names).description(""))
      ->type_name(joined(names, "|"));
}

void add_timeout(CLI::App& command, Duration& timeout) {
  const auto read = [&timeout](double seconds) {
    timeout = Duration(static_cast<Duration::rep>(seconds * 1000));
  };
  command
      .add_option_function<double>("--timeout", read,
                                   "Seconds without a reply that count as a hang")
      ->check(CLI::Range(0.1, 3600.0).description(""))
      ->type_name("SECONDS")
      ->default_str(std::to_string(kDefaultTimeout.count() / 1000));
}

void add_baseline(CLI::App& command, BaselineFiles& files) {
  command.add_option("--baseline", files.read, "Known findings, which need no action")
      ->type_name("FILE");
  command.add_option("--write-baseline", files.write, "Add this run's findings to a baseline")
      ->type_name("FILE");
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "hllcheck " HLLCHECK_VERSION);
    app_.footer(kTargetsHelp);
    app_.require_subcommand(0, 1);
    add_audit();
    add_fuzz();
    add_replay();
    add_explain();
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
    add_number<std::uint64_t>(command, "--seed", options.seed, 0, ~std::uint64_t{0},
                              "The seed of the random cases");
    add_number<std::size_t>(command, "--cases", options.random_cases, 0, 1'000'000'000,
                            "Random cases, on top of the fixed sweep of edges");
    add_number<std::size_t>(command, "--jobs", options.jobs, 1, 256,
                            "Pairs of servers to run at once");
    add_timeout(command, options.timeout);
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
    add_number<std::uint64_t>(command, "--seed", options.seed, 0, ~std::uint64_t{0},
                              "The seed of the mutations");
    add_timeout(command, options.timeout);
  }

  void add_replay() {
    CLI::App& command = add_command("replay", "Does this finding still occur?", replay_);
    command.add_option("CASE", replay_.file, "A case file; - for standard input")
        ->required()
        ->type_name("");
    CLI::Option* targets =
        command.add_option("TARGET", replay_.targets, "Where to run it")->type_name("");
    command
        .add_flag("--script", replay_.as_script,
                  "Print the case as input for redis-cli, and run nothing")
        ->excludes(targets)
        ->excludes("--json");
    std::vector<std::string> profiles;
    for (const hll::Profile& profile : hll::profiles()) {
      profiles.emplace_back(profile.name);
    }
    command
        .add_option("--profile", replay_.profile,
                    "Judge under this profile, not the file's or the nearest")
        ->check(CLI::IsMember(profiles).description(""))
        ->type_name(joined(profiles, "|"));
    add_timeout(command, replay_.timeout);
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
  FuzzCall fuzz_;
  ReplayCall replay_;
  ExplainCall explain_;
  std::function<Status(Output&)> chosen_;
};

int fail(const std::exception& error, Status status) {
  std::cerr << "hllcheck: " << printable(error.what()) << '\n';
  return static_cast<int>(status);
}

}  // namespace
}  // namespace hllcheck

int main(int argc, char** argv) {
  using namespace hllcheck;
  become_guard_if_asked(argc, argv);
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
    return fail(error, Status::bad_input);
  } catch (const std::exception& error) {
    return fail(error, Status::not_checked);
  }
}
