#include "conformance/data/value/stored_value.hpp"

#include <utility>

#include "hll/header.hpp"
#include "hll/sparse.hpp"
#include "hll/walk.hpp"

namespace hllcheck::conformance {

ValueBuilder::ValueBuilder(StoredValue& value, std::size_t most_bytes)
    : value_(value), most_bytes_(most_bytes) {
  value_.size = 0;
  value_.bytes.clear();
  value_.runs_wrap = false;
}

void ValueBuilder::add(std::string_view piece) {
  const std::size_t before = value_.size;
  const std::size_t held = value_.bytes.size();
  value_.size += piece.size();
  value_.bytes += piece.substr(0, most_bytes_ - held);
  if (value_.size < kEnoughOfAValue) {
    return;  // too short for its runs to wrap
  }
  if (before < kEnoughOfAValue) {
    const hll::Result<hll::Header> header = hll::read_header(value_.bytes);
    is_sparse_ = header && header->encoding == hll::Encoding::sparse;
    count_runs(hll::body_of(value_.bytes));
    piece.remove_prefix(value_.bytes.size() - held);
  }
  count_runs(piece);
}

void ValueBuilder::count_runs(std::string_view piece) {
  if (!is_sparse_ || value_.runs_wrap) {
    return;
  }
  std::uint64_t total = run_total_;
  bool in_xzero = in_xzero_;  // a piece may end inside one
  for (const char& byte : piece) {
    if (std::exchange(in_xzero, false)) {
      total += static_cast<std::uint8_t>(byte);
      continue;
    }
    const hll::sparse::Opcode opcode = hll::sparse::opcode_at({&byte, 1}, 0);
    total += opcode.run;
    in_xzero = opcode.kind == hll::sparse::Kind::xzero;
  }
  run_total_ = total;
  in_xzero_ = in_xzero;
  value_.runs_wrap = total >= hll::kWrappingTotal;
}

bool ValueBuilder::needs_more(std::uint64_t size) const {
  return (is_sparse_ && !value_.runs_wrap) || size <= most_bytes_ ||
         value_.bytes.size() < kEnoughOfAValue;
}

StoredValue value_of(std::string_view bytes) {
  StoredValue value;
  ValueBuilder(value, bytes.size()).add(bytes);
  return value;
}

}  // namespace hllcheck::conformance
