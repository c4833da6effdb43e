// Reading and writing whole values, as GET returns them and SET takes them.
#pragma once

#include <string>
#include <string_view>

#include "hll/error.hpp"
#include "hll/header.hpp"
#include "hll/registers.hpp"

namespace hll {

/// The default is an empty HyperLogLog.
struct Value {
  Header header;
  Registers registers{};

  /// Adds an element, and says whether a register rose. If so, the cached count goes stale.
  bool add(std::string_view element);
  /// Unites another value with this one. The cached count goes stale.
  void merge(const Value& other);

  bool operator==(const Value&) const = default;
};

/// Safe on any bytes. Stricter than Redis, which checks only the part that it reads.
[[nodiscard]] Result<Value> parse(std::string_view bytes);

/// Writes the header's encoding, with the fewest bytes; dense if a register is above 32.
/// To get the very bytes that a server would hold, use Model.
[[nodiscard]] std::string serialize(const Value& value);

}  // namespace hll
