#include <gtest/gtest.h>

#include "hll/testing.hpp"

namespace hll::testing {
namespace {

TEST(Value, EmptyIsANewKey) { EXPECT_EQ(serialize(Value{}), sparse_value("7fff")); }

TEST(Value, ReadsTheHeader) {
  const Result<Value> value =
      parse(unhex("48594c4c01aabbcc0102030405060708"
                  "7fff"));
  ASSERT_TRUE(value);
  EXPECT_EQ(value->header,
            (Header{Encoding::sparse, {0xaa, 0xbb, 0xcc}, 0x0807060504030201, false}));
}

TEST(Value, PacksDenseRegistersLowBitFirst) {
  Registers registers{};
  registers[0] = 1;
  registers[1] = 0x3f;
  registers[16383] = 0x21;
  const std::string body = dense::encode(registers);
  EXPECT_EQ(body.substr(0, 3), unhex("c10f00"));
  EXPECT_EQ(body.substr(12285), unhex("000084"));
}

TEST(Value, TurnsDenseForARankAbove32) {
  Value value;
  value.add(element_for({1, 32}));
  EXPECT_EQ(serialize(value), sparse_value("00fc7ffd"));
  value.add(element_for({1, 33}));
  EXPECT_EQ(serialize(value).size(), kDenseSize);
}

TEST(Value, NamesTheDamageAndItsOffset) {
  const std::string dense = dense_value({});
  const std::vector<std::pair<std::string, Error>> damaged{
      {"", {Damage::too_short, 0}},
      {"HYLL", {Damage::too_short, 4}},
      {"HYlL" + dense.substr(4), {Damage::bad_magic, 2}},
      {"HYLL\2" + dense.substr(5), {Damage::bad_encoding, 4}},
      {dense.substr(0, 12303), {Damage::bad_dense_length, 12303}},
      {dense + "x", {Damage::bad_dense_length, 12304}},
      {sparse_value(""), {Damage::too_few_registers, 16}},
      {sparse_value("7ffe"), {Damage::too_few_registers, 18}},
      {sparse_value("7fff80"), {Damage::too_many_registers, 18}},
      {sparse_value("7ffe81"), {Damage::too_many_registers, 18}},
      {sparse_value("7ffe40"), {Damage::cut_opcode, 18}}};
  for (const auto& [bytes, error] : damaged) {
    const Result<Value> value = parse(bytes);
    ASSERT_FALSE(value);
    EXPECT_EQ(value.error(), error) << describe(error.damage);
  }
}

TEST(Value, ClassesEveryKindOfString) {
  const std::string wrapping = sparse_value("") + repeated(unhex("7fff"), 131072);
  EXPECT_EQ(classify(sparse_value("7fff")), InputClass::sparse);
  EXPECT_EQ(classify(dense_value(all_at(51))), InputClass::dense);
  EXPECT_EQ(classify(dense_value(all_at(52))), InputClass::forged_registers);
  EXPECT_EQ(classify("12"), InputClass::bad_header);
  EXPECT_EQ(classify(sparse_value("7ffe40")), InputClass::cut_opcode);
  EXPECT_EQ(classify(sparse_value("7ffd40")), InputClass::short_body);
  EXPECT_EQ(classify(sparse_value("7fff00")), InputClass::long_body);
  EXPECT_EQ(classify(sparse_value("7ffe81")), InputClass::long_body);
  EXPECT_EQ(classify(sparse_value("7fff80")), InputClass::surplus_val);
  EXPECT_EQ(classify(wrapping), InputClass::wrapping_total);
  EXPECT_EQ(classify(wrapping.substr(0, wrapping.size() - 1) + "\xfe"), InputClass::long_body);
}

TEST(Value, CodecsRefuseWhatTheyCannotHold) {
  std::string body;
  EXPECT_THROW(sparse::append(body, {sparse::Kind::zero, 0, 65}), std::out_of_range);
  EXPECT_THROW(sparse::append(body, {sparse::Kind::val, 33, 1}), std::out_of_range);
  EXPECT_THROW(sparse::append(body, {sparse::Kind::val, 1, 0}), std::out_of_range);
  EXPECT_THROW((void)dense::decode("short"), std::length_error);
}

}  // namespace
}  // namespace hll::testing
