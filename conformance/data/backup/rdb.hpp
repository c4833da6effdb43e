// Reads RDB files and DUMP payloads as a stream, in bounded memory.
#pragma once

#include "conformance/data/backup/rdb_types.hpp"
#include "conformance/data/value/reading.hpp"

namespace hllcheck::conformance {

inline constexpr std::size_t kLongestKey = 16 << 20;

/// How much to keep of the string of one key.
struct BytesWanted {
  std::size_t of_value = kEnoughOfAValue;
  /// At least its first 16 bytes are kept.
  std::size_t of_other_string = 0;
};

/// Nothing unless the bytes start as an RDB file does.
std::optional<Dialect> rdb_dialect_of(std::string_view start);

/// It throws BadBackup and UnknownFormat.
class RdbReader {
 public:
  using MostBytes = std::function<BytesWanted(const RdbReader&, const std::string& key)>;

  /// The input must start as an RDB file does.
  RdbReader(Input& input, MostBytes most_bytes);

  /// Reads the next key into `stored`. At the end of the file it verifies the checksum, gives
  /// false, and leaves the input at what follows.
  bool next(StoredValue& stored);

  [[nodiscard]] unsigned format() const { return format_; }
  [[nodiscard]] bool knows_format() const;
  [[nodiscard]] std::uint64_t offset() const { return fields_.offset(); }

  // These are known once the first key has been read.
  /// It says that it is the start of an append-only file.
  [[nodiscard]] bool starts_a_log() const { return starts_a_log_; }
  /// Of the server that wrote it, such as "redis 7.2.4"; empty if it does not say.
  [[nodiscard]] const std::string& writer() const { return writer_; }

  // These are known at the end.
  [[nodiscard]] const std::map<std::uint32_t, KeyCount>& key_counts() const { return key_counts_; }
  /// Whether it had a checksum.
  [[nodiscard]] bool was_verified() const { return was_verified_; }

 private:
  KeyCount& count_of_database();
  void read_database_size();
  void read_property();
  KeyKind read_key(std::uint8_t type, StoredValue& stored);
  void verify_checksum();

  RdbFields fields_;
  MostBytes most_bytes_;
  Dialect dialect_ = Dialect::redis;
  unsigned format_ = 0;
  std::uint32_t database_ = 0;
  bool starts_a_log_ = false;
  bool was_verified_ = false;
  std::string writer_;
  std::map<std::uint32_t, KeyCount> key_counts_;
  KeyCount* count_ = nullptr;
  std::set<std::uint32_t> databases_with_empty_name_;
};

struct DumpPayload {
  /// It ends in the checksum of the rest, or in zeros, which stand for no checksum.
  bool is_intact = false;
  /// Nothing if it holds another type, or no whole string.
  std::optional<std::string> string;
  bool holds_other_type = false;
};

/// Safe on any bytes. A string over kLongestString is not read.
DumpPayload read_dump_payload(std::string_view payload);

}  // namespace hllcheck::conformance
