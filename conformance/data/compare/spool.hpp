// What was read of one side, on disk, so that memory does not grow with the keys. It is split by
// the keys' names, and the two sides are then matched one part at a time.
#pragma once

#include <array>
#include <vector>

#include "conformance/data/value/stored_value.hpp"
#include "harness/system/descriptor.hpp"
#include "harness/system/digest.hpp"

namespace hllcheck {

/// Enough of a key to tell that the other side has the same.
struct Fingerprint {
  std::uint32_t database = 0;
  /// False for a key that is no HyperLogLog; nothing below is then set.
  bool is_value = false;
  bool is_sound = false;
  bool has_wrong_cache = false;
  bool runs_wrap = false;
  Expiry expiry;
  std::array<char, 16> header{};
  std::array<char, 16> body_digest{};
  std::uint64_t size = 0;
  std::uint32_t node = 0;
  /// Where its bytes are, if they were kept.
  std::uint32_t kept = 0;
  std::uint64_t kept_at = 0;

  [[nodiscard]] bool has_body_of(const Fingerprint& other) const;
};

struct SpooledKey {
  std::string key;
  Fingerprint print;
};

/// Every call throws CheckError if the disk is full.
class Spool {
 public:
  static constexpr std::size_t kParts = 256;

  /// A backup cannot be asked for a key again, so its values are kept.
  explicit Spool(bool keeps_bytes);

  void add(const StoredValue& stored);
  void add_other(std::uint32_t database, std::string_view key);

  /// Sorted by key, and then by database.
  std::vector<SpooledKey> part(std::size_t number) const;
  /// If its bytes were kept.
  [[nodiscard]] StoredValue value_of(const SpooledKey& spooled) const;

 private:
  struct Extent {
    std::uint64_t at = 0;
    std::size_t size = 0;
  };
  struct Part {
    std::vector<Extent> written;
    std::string pending;
  };

  void add_record(std::string_view key, const Fingerprint& print);
  Extent write(std::string_view bytes);
  [[nodiscard]] std::string read(Extent extent) const;

  bool keeps_bytes_;
  Sha256 digest_;
  Descriptor file_;
  std::uint64_t file_size_ = 0;
  std::array<Part, kParts> parts_;
  std::vector<std::string> nodes_;
};

}  // namespace hllcheck
