// From what the user wrote to a source.
#pragma once

#include "conformance/data/source/source.hpp"

namespace hllcheck {

/// `name` is an address, a file, a folder, or - for standard input. Throws InputError, and
/// CheckError for a server that cannot be reached.
DataSource open_source(const std::string& name, const SourceOptions& options, Progress& progress);

/// The same for `options.name`, for a command that reads it only after long work. A plain file is
/// first read once, so that a bad one is refused now.
DataSource open_source(const SourceOptions& options, Progress& progress);

/// As the first, but a Sentinel that watches several primaries gives a source for each.
std::vector<DataSource> open_sources(const std::string& name, const SourceOptions& options,
                                     Progress& progress);

/// Throws InputError if the names of one run do not go together, or with the options.
void check_source_names(std::span<const std::string> names, const SourceOptions& options);

/// Without those that name the same data again, as the parts of one append-only file do.
std::vector<std::string> distinct_source_names(std::span<const std::string> names);

/// Adds the gaps and the notes of a reading.
void add_reading(Results& results, const Reading& reading);

}  // namespace hllcheck
