// A case: a short list of commands, with repeats and series left unexpanded.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/case/circumstance.hpp"
#include "hll/registers.hpp"
#include "hll/reply.hpp"

namespace hllcheck::harness {

struct Piece {
  std::string bytes;
  std::uint64_t repeat = 1;

  bool operator==(const Piece&) const = default;
};

/// One argument for each number from `first` to `last`, upwards or downwards.
struct Series {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  /// 0 gives the number in decimal. Otherwise, the element with that index and this rank.
  std::uint8_t rank = 0;

  /// One less than the number of arguments, so that it cannot overflow.
  [[nodiscard]] std::uint64_t span() const { return first < last ? last - first : first - last; }
  [[nodiscard]] std::uint64_t at(std::uint64_t i) const {
    return first < last ? first + i : first - i;
  }
  bool operator==(const Series&) const = default;
};

/// The pieces, one after another. With a series, they are the prefix of each of its arguments.
struct Argument {
  std::vector<Piece> pieces;
  std::optional<Series> series;

  Argument() = default;
  Argument(std::string bytes) : pieces{{std::move(bytes)}} {}
  Argument(const char* word) : Argument(std::string(word)) {}
  explicit Argument(std::vector<Piece> parts) : pieces(std::move(parts)) {}

  static Argument numbers(std::string prefix, std::uint64_t first, std::uint64_t last);
  static Argument elements(std::size_t first_index, std::size_t last_index, std::uint8_t rank);
  static Argument element(hll::Placement placement);

  /// The pieces expanded; the series is left out.
  [[nodiscard]] std::string bytes() const;
  /// Whether it is one piece, without a repeat or a series.
  [[nodiscard]] bool is_literal() const {
    return !series && pieces.size() == 1 && pieces[0].repeat == 1;
  }
  bool operator==(const Argument&) const = default;
};

/// Whether it is just this word, written plainly.
inline bool is_word(const Argument& argument, std::string_view word) {
  return argument.is_literal() && argument.pieces[0].bytes == word;
}

using Step = std::vector<Argument>;

struct Case {
  std::vector<Step> steps;
  /// Without circumstances, one client sends the steps in a pipeline to a server with default
  /// settings.
  Circumstances circumstances;

  void add(Step step) { steps.push_back(std::move(step)); }
  void add_all(const Case& more) { extend(steps, more.steps); }
  bool operator==(const Case&) const = default;
};

/// The size of something once it is expanded. Both numbers saturate.
struct Extent {
  std::uint64_t bytes = 0;
  std::uint64_t arguments = 0;

  Extent& operator+=(Extent more);
};

inline constexpr Extent kLargestCase{std::uint64_t{512} << 20, 10'000'000};

Extent extent_of(const Argument& argument);
Extent extent_of(const Step& step);
Extent extent_of(const Case& whole);

hll::Command expand(const Step& step);

/// The step that sets hll-sparse-max-bytes.
Step set_sparse_limit(std::uint64_t bytes);

}  // namespace hllcheck::harness
