#include "harness/case/case.hpp"

#include <limits>

#include "hll/hash.hpp"

namespace hllcheck::harness {
namespace {

constexpr std::uint64_t kSaturated = std::numeric_limits<std::uint64_t>::max();

std::uint64_t saturating_sum(std::uint64_t first, std::uint64_t second) {
  return second > kSaturated - first ? kSaturated : first + second;
}

std::uint64_t saturating_product(std::uint64_t first, std::uint64_t second) {
  return first != 0 && second > kSaturated / first ? kSaturated : first * second;
}

std::uint64_t length_of(const std::vector<Piece>& pieces) {
  std::uint64_t length = 0;
  for (const Piece& piece : pieces) {
    length = saturating_sum(length, saturating_product(piece.bytes.size(), piece.repeat));
  }
  return length;
}

void append_repeated(std::string& bytes, const Piece& piece) {
  const std::size_t start = bytes.size();
  const std::size_t length = piece.bytes.size() * piece.repeat;
  if (length == 0) {
    return;
  }
  bytes += piece.bytes;
  // Doubling what is there takes a few large copies instead of millions of small ones.
  for (std::size_t done = piece.bytes.size(); done < length; done = bytes.size() - start) {
    bytes.append(bytes, start, std::min(done, length - done));
  }
}

template <typename Parts>
Extent total_extent(const Parts& parts) {
  Extent total;
  for (const auto& part : parts) {
    total += extent_of(part);
  }
  return total;
}

}  // namespace

Argument Argument::numbers(std::string prefix, std::uint64_t first, std::uint64_t last) {
  Argument argument = prefix.empty() ? Argument() : Argument(std::move(prefix));
  argument.series = Series{first, last, 0};
  return argument;
}

Argument Argument::elements(std::size_t first_index, std::size_t last_index, std::uint8_t rank) {
  Argument argument;
  argument.series = Series{first_index, last_index, rank};
  return argument;
}

Argument Argument::element(hll::Placement placement) {
  return elements(placement.index, placement.index, placement.rank);
}

std::string Argument::bytes() const {
  std::string all;
  all.reserve(length_of(pieces));
  for (const Piece& piece : pieces) {
    append_repeated(all, piece);
  }
  return all;
}

Extent& Extent::operator+=(Extent more) {
  bytes = saturating_sum(bytes, more.bytes);
  arguments = saturating_sum(arguments, more.arguments);
  return *this;
}

Extent extent_of(const Argument& argument) {
  const std::uint64_t length = length_of(argument.pieces);
  if (!argument.series) {
    return {length, 1};
  }
  const Series& series = *argument.series;
  const std::uint64_t suffix =
      series.rank != 0 ? 8 : std::to_string(std::max(series.first, series.last)).size();
  const std::uint64_t count = saturating_sum(series.span(), 1);
  return {saturating_product(saturating_sum(length, suffix), count), count};
}

Extent extent_of(const Step& step) { return total_extent(step); }

Extent extent_of(const Case& whole) { return total_extent(whole.steps); }

hll::Command expand(const Step& step) {
  hll::Command command;
  command.reserve(extent_of(step).arguments);
  for (const Argument& argument : step) {
    std::string bytes = argument.bytes();
    if (!argument.series) {
      command.push_back(std::move(bytes));
      continue;
    }
    const Series& series = *argument.series;
    for (std::uint64_t i = 0; i <= series.span(); ++i) {
      command.push_back(bytes + (series.rank == 0 ? std::to_string(series.at(i))
                                                  : hll::element_for({series.at(i), series.rank})));
    }
  }
  return command;
}

Step set_sparse_limit(std::uint64_t bytes) {
  return {"CONFIG", "SET", "hll-sparse-max-bytes", std::to_string(bytes)};
}

}  // namespace hllcheck::harness
