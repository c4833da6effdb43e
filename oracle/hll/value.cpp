#include "hll/value.hpp"

#include "hll/dense.hpp"
#include "hll/hash.hpp"
#include "hll/sparse.hpp"

namespace hll {

bool Value::add(std::string_view element) {
  const Placement placement = place(element);
  if (placement.rank <= registers[placement.index]) {
    return false;
  }
  registers[placement.index] = placement.rank;
  header.stale = true;
  return true;
}

void Value::merge(const Value& other) {
  merge_into(registers, other.registers);
  header.stale = true;
}

Result<Value> parse(std::string_view bytes) {
  const Result<Header> header = read_header(bytes);
  if (!header) {
    return header.error();
  }
  if (header->encoding == Encoding::dense) {
    return Value{*header, dense::decode(body_of(bytes))};
  }
  const Result<Registers> registers = sparse::decode(body_of(bytes));
  if (!registers) {
    return registers.error();
  }
  return Value{*header, *registers};
}

std::string serialize(const Value& value) {
  Header header = value.header;
  std::optional<std::string> body;
  if (header.encoding == Encoding::sparse) {
    body = sparse::encode(value.registers);
  }
  if (!body) {
    header.encoding = Encoding::dense;
    body = dense::encode(value.registers);
  }
  std::string bytes;
  write_header(header, bytes);
  bytes += *body;
  return bytes;
}

}  // namespace hll
