// Builds RDB files and append-only files for tests, and reads them.
#pragma once

#include <map>

#include "conformance/data/backup/backup.hpp"
#include "harness/base/crc64.hpp"
#include "harness/net/resp.hpp"
#include "hll/value.hpp"

namespace hllcheck::conformance::testing {

inline std::string little_endian_bytes(std::uint64_t number, std::size_t size = 8) {
  std::string bytes;
  for (; bytes.size() < size; number >>= 8U) {
    bytes += static_cast<char>(number);
  }
  return bytes;
}

inline std::string rdb_length(std::uint64_t number) {
  const std::string bytes = little_endian_bytes(number);
  return number < 64 ? bytes.substr(0, 1) : '\x81' + std::string(bytes.rbegin(), bytes.rend());
}

inline std::string rdb_string(const std::string& bytes) { return rdb_length(bytes.size()) + bytes; }

inline std::string string_key(const std::string& key, const std::string& bytes) {
  return '\0' + rdb_string(key) + rdb_string(bytes);
}

inline std::string rdb_file(const std::string& records,
                            const std::string& signature = "REDIS0012") {
  const std::string summed = signature + records + '\xff';
  return summed + little_endian_bytes(crc64(summed));
}

inline std::string log_of(const std::vector<hll::Command>& commands) {
  std::string wire;
  for (const hll::Command& command : commands) {
    append_command(wire, command);
  }
  return wire;
}

/// A valid value with the elements "0" to "count - 1", and a stale cached count.
inline std::string value_with(int count, hll::Encoding encoding = hll::Encoding::sparse) {
  hll::Value value{{.encoding = encoding}};
  for (int element = 0; element < count; ++element) {
    value.add(std::to_string(element));
  }
  return hll::serialize(value);
}

struct Contents : Reading {
  std::map<std::string, StoredValue> values;
};

inline Contents contents_of(std::string_view file, std::size_t most_bytes = kEnoughOfAValue) {
  Contents contents;
  MemoryInput input("the file", file);
  const ValueVisitor visitor{[&](const StoredValue& one) { contents.values[one.key] = one; },
                             most_bytes};
  find_backups(
      input, [&](const Backup& backup) { read_backup(backup, {}, visitor, contents); }, contents);
  return contents;
}

}  // namespace hllcheck::conformance::testing
