// One of the user's HyperLogLogs, as every kind of source gives it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hllcheck::conformance {

/// No valid value is longer, even as text.
inline constexpr std::size_t kEnoughOfAValue = 128 << 10;
/// The longest string that a server accepts by default.
inline constexpr std::size_t kLongestString = 512 << 20;

struct Expiry {
  /// In milliseconds since 1970; nothing if the key has no expiry.
  std::optional<std::int64_t> at;
  /// False if the server does not say.
  bool is_known = true;

  [[nodiscard]] bool is_before(std::int64_t time) const { return at && *at < time; }
};

enum class KeyKind {
  /// A string that starts like a HyperLogLog.
  value,
  other_string,
  other_type,
};

struct StoredValue {
  std::uint32_t database = 0;
  std::string key;
  std::uint64_t size = 0;
  /// The value; only its start, if it is longer than was asked for.
  std::string bytes;
  /// It is sparse, and its runs total 2^31 or more.
  bool runs_wrap = false;
  Expiry expiry;
  /// Only a backup holds such keys.
  bool has_expired = false;
  /// The server or the file that holds it.
  std::string node;
  KeyKind kind = KeyKind::value;

  [[nodiscard]] bool is_whole() const { return size == bytes.size(); }
};

/// Fills in a value's bytes from pieces, in bounded memory.
class ValueBuilder {
 public:
  ValueBuilder(StoredValue& value, std::size_t most_bytes);

  void add(std::string_view piece);
  /// Whether the rest of a value of this size can still change the result.
  [[nodiscard]] bool needs_more(std::uint64_t size) const;

 private:
  void count_runs(std::string_view piece);

  StoredValue& value_;
  std::size_t most_bytes_;
  bool is_sparse_ = false;
  bool in_xzero_ = false;
  std::uint64_t run_total_ = 0;
};

/// A value with no key.
StoredValue value_of(std::string_view bytes);

}  // namespace hllcheck::conformance
