// The kinds of option that several commands have.
#pragma once

#include <CLI/CLI.hpp>

#include <charconv>
#include <map>

#include "cli/baselines.hpp"
#include "cli/command.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/net/address.hpp"
#include "harness/system/user_files.hpp"

namespace hllcheck::cli {

// CLI11 would read 010 as 8, and -1 as the largest number there is.
template <typename Number>
CLI::Option* add_number(CLI::App& command, const std::string& flag, Number& number, Number least,
                        Number most, const std::string& help) {
  const auto read = [&number, flag, least, most](const std::string& text) {
    const char* end = text.data() + text.size();
    const auto result = std::from_chars(text.data(), end, number);
    if (result.ec != std::errc{} || result.ptr != end || number < least || number > most) {
      throw InputError(flag + " must be an integer from " + std::to_string(least) + " to " +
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

inline void add_timeout(CLI::App& command, Duration& timeout) {
  const auto read = [&timeout](double seconds) {
    timeout = Duration(static_cast<Duration::rep>(seconds * 1000));
  };
  command
      .add_option_function<double>(
          "--timeout", read, "Report a hang if a server does not reply within this many seconds")
      ->check(CLI::Range(0.1, 3600.0).description(""))
      ->type_name("SECONDS")
      ->default_str(std::to_string(kDefaultTimeout.count() / 1000));
}

inline void add_baseline(CLI::App& command, BaselineFiles& files) {
  command
      .add_option(
          "--baseline", files.baseline,
          "Accept the known findings in this file, so that only new ones give exit status 1")
      ->type_name("FILE");
  command
      .add_option("--write-baseline", files.write_baseline,
                  "Add this run's findings to this baseline file")
      ->type_name("FILE");
}

inline void add_verbose(CLI::App& command, OutputOptions& output) {
  command.add_flag("--verbose", output.verbose,
                   "Print the details of every finding and measurement");
}

inline void add_crash_cases(CLI::App& command, OutputOptions& output) {
  const std::map<std::string, CrashCases> named{
      {"all", CrashCases::all}, {"new", CrashCases::new_in_change}, {"none", CrashCases::none}};
  command
      .add_option_function<std::string>(
          "--crash-cases",
          [&output, named](const std::string& text) { output.crash_cases = named.at(text); },
          "Which crashes to print the commands for, in case the log is public. new means crashes "
          "that --base does not have")
      ->check(CLI::IsMember(named).description(""))
      ->type_name("all|new|none")
      ->default_str("all");
}

inline void add_seed(CLI::App& command, std::uint64_t& seed, const std::string& help) {
  add_number<std::uint64_t>(command, "--seed", seed, 0, ~std::uint64_t{0}, help);
}

inline void add_profile(CLI::App& command, std::string& profile, const std::string& help) {
  std::vector<std::string> names;
  for (const hll::Profile& one : hll::profiles()) {
    names.emplace_back(one.name);
  }
  const std::string listed = help + ": " + joined(names, ", ") +
                             ". Use generic for a HyperLogLog that is not meant to match Redis";
  names.emplace_back(kGenericProfile);
  command.add_option("--profile", profile, listed)
      ->check(CLI::IsMember(names).description(""))
      ->type_name("NAME");
}

/// `precision` stays 0 unless the option is given.
inline void add_precision(CLI::App& command, unsigned& precision) {
  add_number(command, "--precision", precision, kLowestPrecision, kHighestPrecision,
             "With --profile generic: the target has 2^P registers")
      ->type_name("P")
      ->default_str(std::to_string(kUsualPrecision));
}

/// Of the generic profile; nothing under any other.
inline std::optional<unsigned> generic_precision(const std::string& profile, unsigned precision) {
  if (profile == kGenericProfile) {
    return precision == 0 ? kUsualPrecision : precision;
  }
  if (precision != 0) {
    throw InputError(
        "--precision requires --profile generic, because Redis always has 2^14 registers");
  }
  return std::nullopt;
}

inline void add_reports(CLI::App& command, OutputOptions& output) {
  command.add_option("--html", output.html, "Write the report as one self-contained HTML page")
      ->type_name("FILE");
  command.add_option("--junit", output.junit, "Write the report as JUnit XML")->type_name("FILE");
  command
      .add_option("--markdown", output.markdown,
                  "Write the report as Markdown, for a CI job's summary")
      ->type_name("FILE");
  const auto read_sarif = [&command, &output](const std::string& file) {
    output.sarif = file;
    const CLI::Option* baseline = command.get_option_no_throw("--baseline");
    output.baseline =
        baseline != nullptr && baseline->count() > 0 ? baseline->results().back() : "";
  };
  CLI::Option* sarif =
      command
          .add_option_function<std::string>("--sarif", read_sarif,
                                            "Write the report as SARIF, for code scanning")
          ->type_name("FILE");
  command
      .add_option("--sarif-location", output.sarif_location,
                  "Attach the SARIF results to this file in your repository. The default is a "
                  "source file of the target, or else the baseline")
      ->needs(sarif)
      ->type_name("FILE[:LINE]");
}

/// For CLI::Option::each(). It comes before any work, so that no report can replace the file.
inline void note_named_input(const std::string& name) { note_input(name); }

/// The same for a target that is a file. A tree is only copied, so a report may lie in it.
inline void note_target(const std::string& name) {
  const std::string path = name.substr(name.starts_with("source:") ? 7 : 0);
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored)) {
    note_input(path);
  }
}

inline constexpr const char* kRunningGroup = "Running servers";

inline void add_access(CLI::App& command, Access& access) {
  command
      .add_option("--user", access.user,
                  "The ACL user to log in as. Put the password in $HLLCHECK_PASSWORD")
      ->type_name("NAME")
      ->group(kRunningGroup);
  command.add_option("--cacert", access.tls.ca_file, "The CA certificates to trust for TLS")
      ->each(note_named_input)
      ->type_name("FILE")
      ->group(kRunningGroup);
  command.add_option("--cert", access.tls.certificate_file, "The client certificate for TLS")
      ->each(note_named_input)
      ->type_name("FILE")
      ->group(kRunningGroup);
  command.add_option("--key", access.tls.key_file, "The private key of the client certificate")
      ->each(note_named_input)
      ->type_name("FILE")
      ->needs("--cert")
      ->group(kRunningGroup);
  command
      .add_option("--sni", access.tls.server_name,
                  "The server name for TLS, if it differs from the host")
      ->type_name("NAME")
      ->group(kRunningGroup);
}

inline CLI::Option* add_unsafe(CLI::App& command, Access& access) {
  access.offers_unsafe = true;
  return command.add_flag(
      "--unsafe", access.unsafe,
      "Turn off the sandbox for scripts and cmd: targets, and send running servers every check. "
      "This can crash a running server, and temporarily changes its settings");
}

inline void add_probe(CLI::App& command, bool& probes) {
  command
      .add_flag("--probe", probes,
                "Test a running server for CVE-2025-32023 with one small malformed value. Not "
                "allowed before Redis 5.0.4. It can crash a server that is not Redis or Valkey")
      ->group(kRunningGroup);
}

}  // namespace hllcheck::cli
