// Where the user's data is. scan, compare and audit --data all read it through this.
#pragma once

#include "conformance/data/server/deployment.hpp"
#include "conformance/data/value/reading.hpp"
#include "harness/report/report.hpp"
#include "harness/system/run_context.hpp"

namespace hllcheck::conformance {

struct SourceOptions : RunContext {
  /// For a command that has one source: an address, a file, a folder, or - for standard input.
  std::string name;
  Access access;
  /// If not empty, the target that loads each backup, in place of hllcheck's own reader.
  std::string loader;
  /// A pattern for keys, if not empty.
  std::string match;
  /// Keys a second that a server is asked for; 0 for no limit.
  std::uint64_t rate = 0;
};

class Source : NonCopyable {
 public:
  virtual ~Source() = default;

  /// A file's version and digest are known only once it has been read.
  TargetReport about;
  /// The server's hll-sparse-max-bytes, if it reports that.
  std::optional<std::uint64_t> sparse_limit;
  /// The source is a running server that reports being Redis or Valkey.
  bool is_redis_or_valkey = false;
  /// The one database that its name gives, if any.
  std::optional<std::uint32_t> database;

  /// Visits each HyperLogLog, and adds to `reading`, which gaps_in() then judges. Standard input
  /// can be read only once. Throws BadBackup, an InputError, for a single file that is truncated or
  /// damaged.
  virtual void read(const ValueVisitor& visitor, Reading& reading, Progress& progress) = 0;

  /// Null for a backup. The keys of a running server may change, and can be read again by name.
  virtual Deployment* live() { return nullptr; }
};

using DataSource = std::unique_ptr<Source>;

}  // namespace hllcheck::conformance
