// Why some bytes are not a HyperLogLog.
#pragma once

#include <cstddef>
#include <string_view>
#include <utility>
#include <variant>

namespace hll {

enum class Damage {
  too_short,
  bad_magic,
  bad_encoding,
  bad_dense_length,
  too_few_registers,
  too_many_registers,
  cut_opcode,
};

struct Error {
  Damage damage = Damage::too_short;
  /// The first wrong byte, from the start of the value; its length if bytes are missing.
  std::size_t offset = 0;

  bool operator==(const Error&) const = default;
};

/// A stable name, such as "bad-magic".
[[nodiscard]] std::string_view name(Damage damage);
/// The reason, for people.
[[nodiscard]] std::string_view describe(Damage damage);

/// A T or an Error. Asking for the one that it does not hold throws std::bad_variant_access.
template <typename T>
class Result {
 public:
  Result(T value) : content_(std::move(value)) {}
  Result(Error error) : content_(error) {}

  explicit operator bool() const { return std::holds_alternative<T>(content_); }
  const T& operator*() const { return std::get<T>(content_); }
  const T* operator->() const { return &std::get<T>(content_); }
  [[nodiscard]] const Error& error() const { return std::get<Error>(content_); }

 private:
  std::variant<Error, T> content_;
};

}  // namespace hll
