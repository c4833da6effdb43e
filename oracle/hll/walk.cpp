#include "hll/walk.hpp"

#include <algorithm>

#include "hll/sparse.hpp"

namespace hll {
namespace {

Walked judge_total(std::uint64_t total) {
  return total == kRegisterCount ? Walked::accepted : Walked::refused;
}

}  // namespace

Walked count_walk(std::string_view body, Walks walks, Histogram& counts) {
  counts = {};
  std::uint64_t total = 0;
  for (std::size_t offset = 0; offset < body.size();) {
    const sparse::Opcode opcode = sparse::opcode_at(body, offset);
    total += opcode.run;
    if (total > kRegisterCount && walks == Walks::fixed_2025) {
      return Walked::refused;
    }
    if (total >= kWrappingTotal) {
      return Walked::unsafe;
    }
    counts[opcode.value] += opcode.run;
    offset += opcode.size();
  }
  return judge_total(total);
}

Walked copy_walk(std::string_view body, Walks walks, Registers& into) {
  std::uint64_t total = 0;
  for (std::size_t offset = 0; offset < body.size();) {
    const sparse::Opcode opcode = sparse::opcode_at(body, offset);
    const std::uint64_t end = total + opcode.run;
    if (end > kRegisterCount && walks == Walks::fixed_2025) {
      return Walked::refused;
    }
    if (end >= kWrappingTotal) {
      return Walked::unsafe;
    }
    if (opcode.kind == sparse::Kind::val) {
      if (end > kRegisterCount) {
        return walks == Walks::unfixed ? Walked::unsafe : judge_total(total);
      }
      for (std::uint64_t i = total; i < end; ++i) {
        into[i] = std::max(into[i], opcode.value);
      }
    }
    total = end;
    offset += opcode.size();
  }
  return judge_total(total);
}

}  // namespace hll
