// How much a server can still take before it evicts a key or refuses a write.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace hllcheck::harness {

struct FreeMemory {
  /// Bytes left under maxmemory; nothing if there is no limit. Clients' buffers count too.
  std::optional<std::uint64_t> bytes;
  /// At the limit it evicts keys. Otherwise it refuses writes, those of other clients too.
  bool evicts = false;
};

/// From the text of INFO. Nothing if that does not tell, as on some managed services.
std::optional<FreeMemory> free_memory_in(std::string_view info);

/// Counts the keys that a server evicts while hllcheck is at work on it.
class EvictionCount {
 public:
  /// From the text of INFO.
  void update(std::string_view info);

  [[nodiscard]] bool is_reported() const { return last_.has_value(); }
  [[nodiscard]] std::uint64_t since_first() const { return since_first_; }

 private:
  std::optional<std::uint64_t> last_;
  std::uint64_t since_first_ = 0;
};

}  // namespace hllcheck::harness
