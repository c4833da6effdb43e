// Where the user's data is: a running server, a whole cluster, or an RDB file.
#pragma once

#include <functional>

#include "harness/net/address.hpp"
#include "harness/report/report.hpp"
#include "harness/system/progress.hpp"
#include "harness/target/host.hpp"

namespace hllcheck {

struct SourceOptions {
  /// An address, or the path of an RDB file.
  std::string name;
  Access access;
  /// The target that loads a file; by default one that is new enough.
  std::string loader;
  /// A pattern for SCAN, if not empty.
  std::string match;
  /// Keys a second; 0 for no limit.
  std::uint64_t rate = 0;
  Duration timeout{};
};

/// One server that holds a share of the keys.
struct DataNode {
  std::string name;
  std::function<std::unique_ptr<Connection>()> connect;
  /// If not every database is to be read.
  std::optional<std::uint32_t> database;
};

struct DataSource {
  TargetReport about;
  std::vector<DataNode> nodes;
  std::uint64_t sparse_limit = 0;
  std::vector<std::string> notes;
  /// Parts of the data that are known to be out of reach.
  std::vector<Gap> gaps;
  /// The scratch server that holds a copy of the file.
  std::unique_ptr<Host> loaded;
};

/// Throws InputError for a file that is no whole RDB file, and CheckError.
DataSource open_source(const SourceOptions& options, Progress& progress);

}  // namespace hllcheck
