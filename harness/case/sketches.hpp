// A library of HyperLogLogs, in this process or behind an adapter.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "harness/base/containers.hpp"

namespace hllcheck::harness {

/// Each call is one that the library's claims allow, on sketches that exist.
class Sketches : NonCopyable {
 public:
  using Id = std::size_t;
  /// No id is in it twice.
  using Ids = std::span<const Id>;
  /// Set if the library refused the call. It holds the library's message, which may be empty.
  using Refusal = std::optional<std::string>;

  template <typename Value>
  struct Answer {  // NOLINT(bugprone-exception-escape): it misreads the implicit move
    Value value{};
    Refusal refusal;
  };

  virtual ~Sketches() = default;

  /// Without a precision, the sketch has the library's usual one.
  virtual Answer<Id> create(std::optional<unsigned> precision) = 0;
  virtual Answer<Id> load(std::string_view bytes) = 0;
  /// The sketch will not be used again.
  virtual void drop(Id sketch) = 0;

  /// Whether the sketch changed.
  virtual Answer<bool> add(Id sketch, std::span<const std::string> elements) = 0;
  virtual Answer<bool> add_hashes(Id sketch, std::span<const std::uint64_t> hashes) = 0;
  /// The sources may be none, and never hold `into`.
  virtual Refusal merge(Id into, Ids sources) = 0;

  virtual Answer<std::int64_t> count(Id sketch) = 0;
  /// There is at least one sketch.
  virtual Answer<std::int64_t> count_union(Ids sketches) = 0;
  virtual Answer<std::string> dump(Id sketch) = 0;
  /// The same, but a library that writes into our buffer gets no byte more than it needs.
  virtual Answer<std::string> dump_tightly(Id sketch) { return dump(sketch); }
};

}  // namespace hllcheck::harness
