#include "conformance/spec/check/requirement.hpp"

namespace hllcheck::conformance {

std::string_view name(Level level) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"commands", "accuracy", "estimates", "format", "bytes", "robustness", "server"});
  return kNames.at(static_cast<std::size_t>(level));
}

std::string_view describe(Level level) {
  constexpr auto kClaims = std::to_array<std::string_view>(
      {"Clients get the replies that they expect, whatever is stored inside.",
       "Counts are at least as accurate as Redis's.", "Counts equal Redis's, to the digit.",
       "Values can be carried to and from Redis.", "Stored bytes are identical to Redis's.",
       "No value or key can bring it down, and damage is refused.",
       "HyperLogLogs work with the rest of the server as they do in Redis."});
  return kClaims.at(static_cast<std::size_t>(level));
}

}  // namespace hllcheck::conformance
