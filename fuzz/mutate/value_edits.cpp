#include "fuzz/mutate/edits.hpp"
#include "harness/case/case_file.hpp"
#include "harness/generate/values.hpp"
#include "hll/dense.hpp"

namespace hllcheck::fuzz {
namespace {

// Longer values are edited only as opcodes.
constexpr std::size_t kLongestEditedAsBytes = 32 << 10;

struct SparseValue {
  std::string header;
  SparseBody body;

  [[nodiscard]] Argument argument() const {
    std::vector<Piece> pieces = pieces_of(body);
    pieces.insert(pieces.begin(), {header});
    return Argument(std::move(pieces));
  }
};

std::optional<SparseValue> as_sparse(Argument value) {
  if (value.pieces.empty() || value.pieces[0].repeat != 1) {
    return std::nullopt;
  }
  std::string& first = value.pieces[0].bytes;
  const std::string header = first.substr(0, hll::kHeaderSize);
  if (!hll::read_header(header)) {  // a dense header fails here, for want of its body
    return std::nullopt;
  }
  first.erase(0, hll::kHeaderSize);
  return SparseValue{header, body_from(value.pieces)};
}

bool is_dense_sized(const Argument& value) { return extent_of(value).bytes == hll::kDenseSize; }

void edit_registers(std::string& bytes, Random& random) {
  hll::Registers registers = hll::dense::decode(hll::body_of(bytes));
  const std::uint8_t top = random.one_in(8) ? hll::kMaxRegister : hll::kMaxRank;
  const std::uint8_t value = random.one_in(6) ? 0 : random_rank(random, top);
  const std::size_t index = random_index(random);
  switch (random.below(8)) {
    case 0:
      registers.fill(value);
      break;
    case 3:
    case 4:
      set_some_registers(registers, top, random);
      break;
    case 1:
    case 2:
      std::fill_n(&registers[index],
                  std::min<std::size_t>(random.pick(kEdgeRuns), hll::kRegisterCount - index),
                  value);
      break;
    default:
      registers[index] = value;
  }
  bytes.replace(hll::kHeaderSize, std::string::npos, hll::dense::encode(registers));
}

void edit_bytes(std::string& bytes, Random& random, ByteMutator engine) {
  const std::size_t size = bytes.size();
  const std::uint64_t choice = random.below(6);
  if (choice < 2 && size > 0 && engine != nullptr) {
    bytes.resize(size + 16);
    bytes.resize(engine(reinterpret_cast<std::uint8_t*>(bytes.data()), size, bytes.size()));
  } else if (choice < 4 && size > 0) {
    const std::size_t at = random.below(random.one_in(2) ? std::min(size, hll::kHeaderSize) : size);
    bytes[at] = static_cast<char>(bytes[at] ^ (1 << random.below(8)));
  } else if (choice == 4 && size > 0) {
    bytes.resize(random.one_in(2) ? size - 1 : random.below(size));
  } else {
    bytes += random.bytes(1);
  }
}

}  // namespace

void set_some_registers(hll::Registers& registers, std::uint8_t top, Random& random) {
  const auto value = static_cast<std::uint8_t>(random.between(0, top));
  if (random.one_in(32)) {
    registers.fill(random.pick({value, top, std::uint8_t{0}}));
    return;
  }
  if (!random.one_in(4)) {
    // A quarter of them, wherever they lie.
    const std::uint64_t factor = random.bits();
    std::uint64_t mixed = random.bits();
    for (std::uint8_t& one : registers) {
      one = (mixed += factor) >> 62U == 0 ? value : one;
    }
    return;
  }
  // A pattern that is short to write down.
  const std::size_t stride = random.pick({1U, 1U, 2U, 4U});
  const std::size_t cut = random.one_in(4) ? 0 : random.below(hll::kRegisterCount);
  const bool is_below_cut = cut != 0 && random.one_in(2);
  for (std::size_t index = (is_below_cut ? 0 : cut) + random.below(stride);
       index < (is_below_cut ? cut : hll::kRegisterCount); index += stride) {
    registers[index] = value;
  }
}

Argument new_value(Random& random, std::optional<hll::Encoding> encoding) {
  if (random.one_in(8)) {
    return Argument(fold(random_malformed_value(random)));
  }
  if (encoding ? encoding == hll::Encoding::sparse : !random.one_in(4)) {
    return Argument(fold(random_sparse_value(random)));
  }
  const hll::Header header = random_header(random);
  return Argument(fold(dense_value(random_registers(random), header)));
}

void edit_value(Argument& value, Random& random, ByteMutator engine) {
  const bool as_bytes = random.one_in(8);
  const bool is_long = extent_of(value).bytes > kLongestEditedAsBytes;
  if (std::optional<SparseValue> sparse = as_sparse(value); sparse && (!as_bytes || is_long)) {
    if (random.one_in(12)) {
      hll::write_header(random_header(random), sparse->header);
    } else {
      edit_body(sparse->body, random);
    }
    value = sparse->argument();
    return;
  }
  std::string bytes = is_long ? "" : value.bytes();
  if (as_bytes || bytes.size() != hll::kDenseSize) {
    edit_bytes(bytes, random, engine);
  } else if (random.one_in(12)) {
    hll::Header header = random_header(random);
    header.encoding = hll::Encoding::dense;
    hll::write_header(header, bytes);
  } else {
    edit_registers(bytes, random);
  }
  value = Argument(fold(bytes));
}

void splice_values(Argument& value, const Argument& other, Random& random) {
  std::optional<SparseValue> ours = as_sparse(value);
  if (const std::optional<SparseValue> theirs = as_sparse(other); ours && theirs) {
    splice_bodies(ours->body, theirs->body, random);
    value = ours->argument();
  } else if (is_dense_sized(value) && is_dense_sized(other)) {
    const std::size_t cut = random.between(hll::kHeaderSize, hll::kDenseSize);
    value = Argument(fold(value.bytes().substr(0, cut) + other.bytes().substr(cut)));
  } else {
    value = other;
  }
}

}  // namespace hllcheck::fuzz
