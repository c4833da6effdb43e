// The options of the commands that read stored values.
#pragma once

#include "cli/options.hpp"
#include "conformance/scan/source.hpp"

namespace hllcheck {

inline void add_source(CLI::App& command, SourceOptions& source, std::size_t& most_keys) {
  command
      .add_option("--with", source.loader,
                  "The server that loads an RDB file; by default one new enough")
      ->type_name("TARGET");
  command.add_option("--match", source.match, "Read only keys that match this pattern")
      ->type_name("PATTERN");
  add_number<std::uint64_t>(command, "--rate", source.rate, 0, 1'000'000'000,
                            "Read at most this many keys a second; 0 for no limit");
  add_number<std::size_t>(command, "--max-keys", most_keys, 1, 1'000'000'000,
                          "Keys to list for each kind of finding");
}

}  // namespace hllcheck
