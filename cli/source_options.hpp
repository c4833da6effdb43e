// The options of the commands that read stored values.
#pragma once

#include "cli/options.hpp"
#include "conformance/data/source/open_source.hpp"

namespace hllcheck::cli {

inline constexpr const char* kSourcesHelp = R"(A source is one of:
  FILE                           an RDB file or an append-only file; also in gzip, zstd, xz, tar or zip
  FOLDER                         every backup under it
  -                              standard input
  FILE?db=N                      one database of a backup
  redis://, rediss://, unix://   a server, a node of a cluster or a Sentinel, which is only read
  valkey://, valkeys://          the same)";

inline void add_source(CLI::App& command, SourceOptions& source, std::size_t& most_keys) {
  command
      .add_option("--with", source.loader,
                  "Have this server load each backup, for a format that only it knows")
      ->type_name("TARGET");
  command.add_option("--match", source.match, "Read only keys that match this pattern")
      ->type_name("PATTERN");
  add_number<std::uint64_t>(command, "--rate", source.rate, 0, 1'000'000'000,
                            "Ask a server for at most this many keys a second; 0 for no limit");
  add_number<std::size_t>(command, "--max-keys", most_keys, 1, 1'000'000'000,
                          "Keys to list for each kind of finding");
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
    const DataReport result = run(options, baselines.baseline());
    print(output.page(), result.report);
    baselines.add_to(output, result.report);
    return output.finish(result.json, result.report);
  };
}

}  // namespace hllcheck::cli
