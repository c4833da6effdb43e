// hllcheck: parses the arguments, calls a command, and turns errors into exit statuses.
#include <CLI/CLI.hpp>

#include <csignal>
#include <iostream>

#include "cli/command.hpp"
#include "cli/manual.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/net/address.hpp"
#include "harness/system/secrets.hpp"
#include "harness/system/spawner.hpp"

namespace hllcheck::cli {
namespace {

constexpr const char* kTargetsHelp = R"(A target is one of:
  redis@VERSION, valkey@VERSION  installed from conda-forge into the cache
  kvrocks@VERSION, fakeredis@VERSION
  redis@7.2, redis@latest        the newest of a line, or of all
  redis@6.2..8.8                 the newest of each line in a range
  PATH                           any executable that takes redis-server's flags
  cmd:TEMPLATE                   any other server; {port}, {socket} and {dir} are filled in
  source:DIR, source:TARBALL     a Redis or Valkey tree, built with sanitizers outside that tree
  library:ARGUMENTS              a library that links with C; the arguments go to the compiler
  adapter:COMMAND                a library, over standard input and output
  redis://, rediss://, unix://   a server that is already running, under the safety rule

Exit status: 0 nothing to act on; 1 findings to act on; 2 a wrong call or bad input;
3 the check could not be made.)";

// A message may repeat an argument, and an argument may hold a password.
std::string without_passwords(std::string message, std::span<char*> arguments) {
  for (const std::string_view argument : arguments) {
    const std::string_view address =
        argument.substr(argument.starts_with("--") ? argument.find('=') + 1 : 0);
    const std::string masked =
        is_command_target(address) ? masked_command(address) : without_password(address);
    for (std::size_t at = 0;
         masked != address && (at = message.find(address, at)) != std::string::npos;
         at += masked.size()) {
      message.replace(at, address.size(), masked);
    }
  }
  return message;
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "hllcheck " HLLCHECK_VERSION);
    app_.footer(kTargetsHelp);
    app_.require_subcommand(0, 1);
    for (const auto& [place, command] : commands()) {
      add_command(command);
    }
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
    clear_abandoned_scratch_folders();
    Output output(output_);
    try {
      return chosen_(output);
    } catch (const InputError&) {
      throw;
    } catch (const std::exception& error) {
      output.finish_with_gap(name_, without_passwords(error.what(), {argv, argv + argc}));
      throw;
    }
  }

 private:
  void add_command(const Command& command) {
    CLI::App& parser = *app_.add_subcommand(command.name, command.question);
    parser.add_option("--json", output_.json, "Write the JSON report; - for standard output")
        ->type_name("FILE");
    parser.add_flag("-q,--quiet", output_.quiet, "Show no progress");
    parser.callback([this, name = command.name, action = command.define(parser, output_)] {
      name_ = name;
      chosen_ = action;
    });
  }

  CLI::App app_{"A fuzzing and conformance suite for Redis HyperLogLog.", "hllcheck"};
  OutputOptions output_;
  std::string name_;
  Action chosen_;
};

int fail(const std::string& message, Status status, std::span<char*> arguments) {
  std::cerr << "hllcheck: " << printable(without_passwords(message, arguments)) << '\n';
  return static_cast<int>(status);
}

}  // namespace
}  // namespace hllcheck::cli

int main(int argc, char** argv) {
  using namespace hllcheck::cli;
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
