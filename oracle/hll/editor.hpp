// Changing a stored value in place, byte for byte as a server does.
#pragma once

#include <optional>
#include <string>

#include "hll/header.hpp"
#include "hll/profile.hpp"
#include "hll/sparse.hpp"

namespace hll {

/// The default of hll-sparse-max-bytes.
inline constexpr std::uint64_t kDefaultSparseLimit = 3000;

enum class Edit {
  unchanged,
  changed,
  /// The server replies INVALIDOBJ. This edit changed nothing.
  refused,
  /// What the value now holds is not defined.
  undefined,
  /// The server may corrupt its memory.
  unsafe,
};

/// Edits a value whose body may be malformed. Nothing else may change the value meanwhile.
class Editor {
 public:
  /// Throws std::bad_variant_access unless the value passes read_header().
  Editor(std::string& value, const Profile& profile, std::uint64_t sparse_limit);

  Edit raise(Placement placement);
  Edit turn_dense();
  void mark_stale();
  void cache_count(std::uint64_t count);

  [[nodiscard]] const Header& header() const { return header_; }

 private:
  /// The start of an opcode.
  struct Position {
    std::size_t offset = 0;
    std::size_t first_index = 0;
  };
  struct Found {
    Position at;
    /// The opcode before, or the first one if there is none.
    Position before;
    sparse::Opcode opcode;
  };

  [[nodiscard]] std::optional<Found> find(std::size_t index, Position from) const;
  Edit raise_sparse(Placement placement);
  Edit raise_by_turning_dense(Placement placement);
  void tidy_up(std::size_t offset);

  std::string& value_;
  Profile profile_;
  std::uint64_t sparse_limit_;
  Header header_;
  /// Where the last edit began, so that raises in index order need not walk from the start.
  Position resume_;
};

}  // namespace hll
