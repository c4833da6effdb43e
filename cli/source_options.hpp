// The options of the commands that read stored values.
#pragma once

#include "cli/next_steps.hpp"
#include "cli/options.hpp"
#include "conformance/data/source/open_source.hpp"

namespace hllcheck::cli {

inline constexpr const char* kSourcesHelp = R"(A source is a backup or a server to read:
  FILE                           an RDB or append-only file, which may be compressed or in an archive
  FOLDER                         every backup in that folder and its subfolders
  -                              standard input
  FILE?db=N                      one database of a backup
  redis://, rediss://, unix://   a server, a cluster node or a Sentinel. hllcheck only reads from it
  valkey://, valkeys://          the same)";

inline void add_source(CLI::App& command, SourceOptions& source, std::size_t& most_keys) {
  command
      .add_option("--with", source.loader,
                  "Load each backup with this server, if hllcheck cannot read its format")
      ->type_name("TARGET");
  command.add_option("--match", source.match, "Read only keys that match this pattern")
      ->type_name("PATTERN");
  add_number<std::uint64_t>(
      command, "--rate", source.rate, 0, 1'000'000'000,
      "Read at most this many keys per second from a server. 0 means no limit");
  add_number<std::size_t>(command, "--max-keys", most_keys, 1, 1'000'000'000,
                          "List at most this many keys for each kind of finding");
}

/// Adds the options that scan and compare end with, and returns the action that runs the command.
template <typename Options>
Action data_action(CLI::App& command, OutputOptions& reports, const std::shared_ptr<Options>& call,
                   DataReport (*run)(const Options&, const Baseline&),
                   void (*print)(Page&, const Report&)) {
  const auto files = std::make_shared<BaselineFiles>();
  command.footer(kSourcesHelp);
  add_baseline(command, *files);
  add_reports(command, reports);
  add_timeout(command, call->timeout);
  add_access(command, call->access);
  return [=](Output& output) {
    const Baselines baselines(*files);
    Options options = output.with_progress(*call);
    // A baseline that is written must list every key, or the next run would report the rest.
    options.most_keys = files->write_baseline.empty() ? options.most_keys : ~std::size_t{0};
    if (!options.repair.empty()) {
      claim_output(options.repair);
    }
    DataReport result = run(options, baselines.baseline());
    result.report.steps = steps_after_reading(result, output.call(), options.repair);
    print(output.page(), result.report);
    baselines.add_to(output, result.report);
    return output.finish(result.json, result.report);
  };
}

}  // namespace hllcheck::cli
