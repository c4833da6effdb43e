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

constexpr const char* kTargetsHelp = R"(A target is the server or library to test:
  redis@7.2.8, valkey@9.1.0      that release, installed from conda-forge on first use
  kvrocks@VERSION, fakeredis@VERSION
  redis@7.2, redis@latest        the newest release of that series, or of all
  redis@6.2..8.8                 the newest release of each series in that range
  PATH                           an executable that accepts redis-server's flags
  cmd:COMMAND                    any other server; {port}, {socket} and {dir} are filled in
  source:DIR, source:TARBALL     a Redis or Valkey source tree, which is built with sanitizers
  library:ARGUMENTS              a C, C++ or Rust library; the arguments go to the compiler
  adapter:COMMAND                a library in any language, behind a small adapter program
  redis://, rediss://, unix://   a running server, which receives only harmless commands)";

constexpr const char* kStatusHelp = R"(Exit status:
  0  nothing needs your attention
  1  there is a finding to act on
  2  the arguments or an input file are invalid
  3  there is no such finding, but something could not be examined)";

std::string masked(std::string_view word) {
  return is_command_target(word) ? masked_command(word) : without_password(word);
}

// A message may repeat an argument, and an argument may hold a password.
std::string without_passwords(std::string message, std::span<char*> arguments) {
  for (const std::string_view argument : arguments) {
    const std::string_view address =
        argument.substr(argument.starts_with("--") ? argument.find('=') + 1 : 0);
    const std::string safe = masked(address);
    for (std::size_t at = 0;
         safe != address && (at = message.find(address, at)) != std::string::npos;
         at += safe.size()) {
      message.replace(at, address.size(), safe);
    }
  }
  return message;
}

Call call_of(const CLI::App& command) {
  Call call{command.get_name()};
  for (const bool is_positional : {true, false}) {
    for (const CLI::Option* option : command.get_options()) {
      for (const std::string& value :
           option->get_positional() == is_positional ? option->results() : CLI::results_t()) {
        const std::string flag = is_positional ? "" : "--" + option->get_lnames().front();
        std::vector<std::string> words(is_positional ? 0 : 1, flag);
        if (option->get_expected_max() > 0) {
          words.push_back(masked(value));
        }
        call.options.push_back({flag, words});
      }
    }
  }
  return call;
}

// CLI11's own words for the two most common mistakes name neither the command nor a way out.
std::string usage_error(const CLI::App& app, const CLI::ParseError& error) {
  const CLI::App& command = app.get_subcommands().empty() ? app : *app.get_subcommands().front();
  const std::string name = &command == &app ? "hllcheck" : "hllcheck " + command.get_name();
  const std::vector<std::string> extras = app.remaining(true);
  std::string message = error.what();
  if (dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr && !extras.empty()) {
    const char* kind = extras.front().starts_with('-') ? "unknown option "
                       : &command == &app              ? "unknown command "
                                                       : "unexpected argument ";
    message = kind + extras.front();
  }
  for (const CLI::Option* option : command.get_options()) {
    if (dynamic_cast<const CLI::RequiredError*>(&error) != nullptr && option->get_required() &&
        option->count() == 0) {
      message = "the argument " + option->get_name() +
                " is missing. It means: " + option->get_description();
      break;
    }
  }
  return message + ".\nTo see the usage, run:\n  " + name + " --help";
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "hllcheck " HLLCHECK_VERSION);
    app_.footer(std::string(kTargetsHelp) + "\n\n" + kStatusHelp);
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
            "Print the man page, or the completion script for bash and zsh")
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
      throw InputError(usage_error(app_, error));
    }
    if (!chosen_) {
      throw InputError("name a command, such as audit or scan.\n\n" + app_.help());
    }
    clear_abandoned_scratch_folders();
    Output output(output_, call_);
    try {
      return chosen_(output);
    } catch (const InputError&) {
      throw;
    } catch (const std::exception& error) {
      output.finish_with_gap(call_.command,
                             without_passwords(reason_for(error), {argv, argv + argc}));
      throw;
    }
  }

 private:
  void add_command(const Command& command) {
    CLI::App& parser = *app_.add_subcommand(command.name, command.summary);
    parser
        .add_option("--json", output_.json,
                    "Write a JSON report to this file, or to standard output if FILE is -")
        ->type_name("FILE");
    parser.add_flag("-q,--quiet", output_.quiet, "Do not show progress");
    parser.footer(kTargetsHelp);
    parser.callback([this, &parser, action = command.define(parser, output_)] {
      call_ = call_of(parser);
      chosen_ = action;
    });
    const std::string own = parser.get_footer();
    parser.footer(std::string("Example:\n  ") + command.example + "\n\n" +
                  (own.empty() ? "" : own + "\n\n") + kStatusHelp);
  }

  CLI::App app_{
      "hllcheck finds HyperLogLog bugs in Redis upgrades, servers and libraries, and in your data.",
      "hllcheck"};
  OutputOptions output_;
  Call call_;
  Action chosen_;
};

int fail(const std::string& message, Status status, std::span<char*> arguments) {
  // A message of several lines ends in a command or in a log, which must stay as it is.
  const std::string text = contains(message, '\n') ? message : as_sentence(message);
  std::cerr << "hllcheck: " << printable(without_passwords(text, arguments)) << '\n';
  return static_cast<int>(status);
}

// An allocation can also fail where no exception may leave, as in a destructor. The guard processes
// then end the servers, and the next run removes the temporary folders.
[[noreturn]] void end_on_shortage() {
  try {
    if (const std::exception_ptr error = std::current_exception()) {
      std::rethrow_exception(error);
    }
  } catch (const std::bad_alloc&) {
    std::cerr << "hllcheck: " << kLittleMemoryAdvice << '\n';
    std::_Exit(static_cast<int>(Status::not_checked));
  } catch (const std::exception& error) {
    std::cerr << "hllcheck: internal error: " << printable(error.what()) << '\n';
  }
  std::abort();
}

}  // namespace
}  // namespace hllcheck::cli

int main(int argc, char** argv) {
  using namespace hllcheck::cli;
  std::set_terminate(end_on_shortage);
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
    return fail(reason_for(error), Status::not_checked, {argv, argv + argc});
  }
}
