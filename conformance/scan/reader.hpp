// Finds the HyperLogLogs of a source by their content. It only reads, and in bounded memory.
#pragma once

#include "conformance/scan/source.hpp"

namespace hllcheck {

struct StoredValue {
  std::uint32_t database = 0;
  std::string key;
  std::uint64_t size = 0;
  /// The value; only its start, if it is longer than was asked for.
  std::string bytes;
  /// What the runs total if its body is read as sparse, up to a little over 2^31.
  std::uint64_t run_total = 0;
  /// Nothing if the server does not say.
  std::optional<bool> expires;
};

/// No valid value is longer, even as text.
inline constexpr std::size_t kEnoughOfAValue = 64 << 10;

struct Reading {
  std::uint64_t keys = 0;
  std::uint64_t strings = 0;
  /// Why some of the data was not read. The result is then partial.
  std::vector<Gap> gaps;
  /// What may exist, but could not be asked about.
  std::vector<std::string> doubts;
};

Reading read_values(const DataSource& source, const SourceOptions& options, std::size_t most_bytes,
                    Progress& progress, const std::function<void(const StoredValue&)>& visit);

}  // namespace hllcheck
