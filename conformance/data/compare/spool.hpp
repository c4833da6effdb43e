// The keys of one side, kept on disk so that memory does not grow with their number. They are
// partitioned by name, and the two sides are matched one part at a time.
#pragma once

#include <array>
#include <tuple>
#include <vector>

#include "conformance/data/value/stored_value.hpp"
#include "harness/system/descriptor.hpp"
#include "hll/header.hpp"

namespace hllcheck::conformance {

struct Provenance {
  /// The index of the source within its side.
  std::uint32_t source = 0;
  /// The rule by which it was renamed.
  std::uint32_t rule = 0;
  /// A backup cannot be asked for a key again, so its values are kept.
  bool keeps_bytes = false;
};

/// Enough information about a key to check that the other side has the same value.
struct Fingerprint {
  std::uint32_t database = 0;
  Provenance from;
  /// False for a key that is not a HyperLogLog; nothing below is then set.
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

  [[nodiscard]] bool is_dense() const { return header[hll::kMagic.size()] == 0; }
  [[nodiscard]] std::string_view digest() const { return {body_digest.data(), body_digest.size()}; }
};

Fingerprint fingerprint_of(const StoredValue& stored);

struct SpooledKey {
  /// The name that the key should have in NEW.
  std::string key;
  Fingerprint fingerprint;
  bool is_paired = false;

  [[nodiscard]] auto place() const {
    return std::tie(key, fingerprint.database, fingerprint.from.source, fingerprint.from.rule);
  }
};

/// Every call throws CheckError if the disk is full.
class Spool {
 public:
  static constexpr std::size_t kParts = 256;

  Spool();

  void add(std::string_view key, const StoredValue& stored, Provenance from);
  void add_other(std::string_view key, std::uint32_t database, std::uint32_t source);

  /// The keys of one part, sorted by SpooledKey::place().
  std::vector<SpooledKey> part(std::size_t number) const;
  /// Reads back a value whose bytes were kept.
  [[nodiscard]] StoredValue value_of(const std::string& key, const Fingerprint& fingerprint) const;
  [[nodiscard]] const std::string& node_of(const Fingerprint& fingerprint) const {
    return nodes_.at(fingerprint.node);
  }

 private:
  struct Extent {
    std::uint64_t at = 0;
    std::size_t size = 0;
  };
  struct Part {
    std::vector<Extent> written;
    std::string pending;
  };

  void add_record(std::string_view key, const Fingerprint& fingerprint);
  Extent write(std::string_view bytes);
  [[nodiscard]] std::string read(Extent extent) const;

  Descriptor file_;
  std::uint64_t file_size_ = 0;
  std::array<Part, kParts> parts_;
  std::vector<std::string> nodes_;
};

}  // namespace hllcheck::conformance
