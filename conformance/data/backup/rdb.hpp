// Reads RDB files and DUMP payloads as a stream, in bounded memory.
#pragma once

#include <map>

#include "conformance/data/backup/input.hpp"
#include "conformance/data/value/reading.hpp"

namespace hllcheck::conformance {

/// The most bytes in a string, and the most items in a collection.
inline constexpr std::uint64_t kLongestField = std::uint64_t{4} << 30;

/// Throws BadBackup for a length over kLongestField.
std::uint64_t within_limit(std::uint64_t length, const Input& input);

/// Something that a newer or a different server may write. The rest of the file cannot be parsed.
struct UnknownFormat : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Reads the fields of an RDB file and computes their checksum. Throws BadBackup and UnknownFormat.
class RdbFields {
 public:
  explicit RdbFields(Input& input) : input_(input) {}

  /// The number of fields of each template for hashes, by its id.
  std::map<std::uint64_t, std::uint64_t> hash_templates;

  /// Valid until the next call.
  std::string_view bytes(std::size_t count) {
    if (window_.size() - used_ < count) {
      refill(count);
    }
    used_ += count;
    return {window_.data() + used_ - count, count};
  }
  std::uint8_t byte() { return static_cast<std::uint8_t>(bytes(1)[0]); }
  void skip(std::uint64_t count);

  std::uint64_t number() { return number_after(byte()); }
  /// A number of bytes or of items.
  std::uint64_t length() { return within_limit(number(), input_); }

  /// Starts on a string, and returns its size.
  std::uint64_t open_string();
  /// The next piece of the string: all the rest, or at least `least` bytes. Empty at its end.
  /// Valid until the next call.
  std::string_view piece(std::size_t least);
  /// Steps over the rest of the string.
  void close_string();

  void skip_string() {
    open_string();
    close_string();
  }
  /// At most the first `most` bytes of a string go into `text`. Returns the full size.
  std::uint64_t read_string(std::string& text, std::size_t most);

  /// Consumes the bytes that were read from the input, and returns the checksum so far.
  std::uint64_t settle();
  [[nodiscard]] std::uint64_t offset() const { return input_.offset() + used_; }
  [[nodiscard]] const std::string& name() const { return input_.name(); }

  [[noreturn]] void refuse(std::string_view reason) const;

 private:
  enum class Form { plain, integer, compressed };

  void refill(std::size_t count);
  std::uint64_t number_after(std::uint8_t first);
  std::string_view decompressed_piece(std::size_t least);

  Input& input_;
  std::string_view window_;
  std::size_t used_ = 0;
  std::uint64_t sum_ = 0;

  // The state of the open string.
  Form form_ = Form::plain;
  std::uint64_t stored_left_ = 0;
  std::uint64_t size_left_ = 0;
  std::string decoded_;
  std::string packed_;
};

/// Since RDB format 12, Redis and Valkey give different meanings to the same type numbers.
enum class Dialect { redis, valkey };

/// Steps over what follows a key's name.
using ValueSkipper = void (*)(RdbFields&);

/// Null if `type` is no known type of key, or is that of a string.
ValueSkipper skipper_for(std::uint8_t type, Dialect dialect);

/// Steps over a record that says nothing about a string's bytes, database or expiry. False if
/// `opcode` is not one of those.
bool skip_record(RdbFields& fields, std::uint8_t opcode, Dialect dialect);

inline constexpr std::size_t kLongestKey = 16 << 20;

/// How much to keep of the string of one key.
struct BytesWanted {
  std::size_t of_value = kEnoughOfAValue;
  /// At least its first 16 bytes are kept.
  std::size_t of_other_string = 0;
};

/// Nothing unless the bytes start as an RDB file does.
std::optional<Dialect> rdb_dialect_of(std::string_view start);

/// Reads the keys of one RDB file. Throws BadBackup and UnknownFormat.
class RdbReader {
 public:
  using MostBytes = std::function<BytesWanted(const RdbReader&, const std::string& key)>;

  /// The input must start as an RDB file does.
  RdbReader(Input& input, MostBytes most_bytes);

  /// Reads the next key into `stored`. At the end of the file it verifies the checksum, returns
  /// false, and leaves the input at what follows.
  bool next(StoredValue& stored);

  [[nodiscard]] unsigned format() const { return format_; }
  [[nodiscard]] bool knows_format() const;
  [[nodiscard]] std::uint64_t offset() const { return fields_.offset(); }

  // These are known once the first key has been read.
  /// Whether the file says that it is the base of an append-only file.
  [[nodiscard]] bool starts_a_log() const { return starts_a_log_; }
  /// The server that wrote the file, such as "redis 7.2.4"; empty if the file does not say.
  [[nodiscard]] const std::string& writer() const { return writer_; }
  /// In seconds since 1970.
  [[nodiscard]] std::optional<std::int64_t> saved_at() const { return saved_at_; }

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
  std::optional<std::int64_t> saved_at_;
  std::map<std::uint32_t, KeyCount> key_counts_;
  KeyCount* count_ = nullptr;
  std::set<std::uint32_t> databases_with_empty_name_;
};

struct DumpPayload {
  /// It ends in the checksum of the rest, or in zeros, which stand for no checksum.
  bool is_intact = false;
  /// Nothing if it contains a different type, or an incomplete string.
  std::optional<std::string> string;
  bool holds_other_type = false;
};

/// Safe on any bytes. A string over kLongestString is not read.
DumpPayload read_dump_payload(std::string_view payload);

}  // namespace hllcheck::conformance
