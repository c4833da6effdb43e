// The options of the commands that read stored values.
#pragma once

#include "cli/options.hpp"
#include "conformance/data/source/source.hpp"

namespace hllcheck::cli {

inline constexpr const char* kSourcesHelp = R"(A source is one of:
  FILE                           an RDB file or an append-only file; also in gzip, zstd, xz, tar or zip
  FOLDER                         every backup under it
  -                              standard input
  FILE?db=N                      one database of a backup
  redis://, rediss://, unix://   a server, a node of a cluster or a Sentinel, which is only read
  valkey://, valkeys://          the same)";

/// A baseline that is written must have every key, or the next run would find the rest.
inline std::size_t keys_to_list(std::size_t most_keys, const BaselineFiles& files) {
  return files.write_baseline.empty() ? most_keys : ~std::size_t{0};
}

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

}  // namespace hllcheck::cli
