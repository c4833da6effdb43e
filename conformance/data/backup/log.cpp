#include "conformance/data/backup/log.hpp"

#include "conformance/data/backup/aof_commands.hpp"
#include "conformance/data/backup/backup.hpp"
#include "conformance/data/backup/rdb.hpp"

namespace hllcheck::conformance {
namespace {

void stream_part(Input& input, const LogVisitor& visitor, Reading& reading) {
  visitor.on_start();
  try {
    while (rdb_dialect_of(input.peek(16))) {
      RdbReader reader(input, [](const RdbReader&, const std::string&) {
        return BytesWanted{.of_value = kLongestString};
      });
      for (StoredValue stored{.node = input.name()}; reader.next(stored);) {
        if (stored.kind == KeyKind::value) {
          visitor.on_value(stored);
        }
      }
    }
  } catch (const UnknownFormat& unknown) {
    reading.gaps.push_back(
        {"The rest of " + input.name(), std::string("hllcheck does not know ") + unknown.what()});
    return;
  }
  try {
    for (hll::Command command; read_command(input, command);) {
      visitor.on_command(command);
    }
  } catch (const BadBackup& error) {
    reading.gaps.push_back({"The last commands of " + input.name(), error.what()});
  }
}

BackupHandler log_streamer(const LogVisitor& visitor, Reading& reading) {
  return [&](const Backup& backup) {
    stream_part(backup.start, visitor, reading);
    for (const Backup::Increment& increment : backup.increments) {
      FileInput input(increment.path, increment.name);
      stream_part(input, visitor, reading);
    }
  };
}

}  // namespace

void read_log(const std::string& path, const LogVisitor& visitor, Reading& reading) {
  find_backups(path, log_streamer(visitor, reading), reading, {});
}

void read_log(Input& input, const LogVisitor& visitor, Reading& reading) {
  find_backups(input, log_streamer(visitor, reading), reading);
}

}  // namespace hllcheck::conformance
