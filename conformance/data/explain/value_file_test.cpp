#include "conformance/data/explain/value_file.hpp"

#include <gtest/gtest.h>

#include "conformance/data/backup/testing.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "hll/testing.hpp"

namespace hllcheck::conformance {
namespace {

using hll::testing::sparse_value;

std::string payload_of(const std::string& typed) {
  const std::string summed = typed + std::string("\x0b\0", 2);
  return summed + testing::little_endian_bytes(crc64(summed));
}

TEST(ValueFile, EveryFormGivesTheSameBytesWithAnyMarkOrLineEnd) {
  const std::string value = sparse_value("60f38050b1844bfb80425a");
  const std::string escaped = quote(value).substr(1, quote(value).size() - 2);
  const std::string payload = payload_of('\0' + testing::rdb_string(value));
  const std::vector<std::string> forms{
      value,
      to_hex(value),
      upper_case(to_hex(value)),
      quote(value),
      "1) " + quote(value),
      escaped,
      "SFlMTAEAAAAAAAAAAAAAgGDzgFCxhEv7gEJa",
      "b'" + escaped + "'",
      "bytearray(b\"" + escaped + "\")",
      quote(escaped),
      R"("HYLL\u0001\u0000\u0000\u0000\u0000\u0000\u0000\u0000\u0000\u0000\u0000\u0080`\u00f3\u0080P\u00b1\u0084K\u00fb\u0080BZ")",
      "[72,89,76,76,1,0,0,0,0,0,0,0,0,0,0,-128,96,243,128,80,-79,132,75,251,128,66,90]",
      payload,
      quote(payload),
      to_hex(payload)};
  for (const std::string& form : forms) {
    for (const char* mark : {"", "\xef\xbb\xbf"}) {
      for (const char* end : {"", "\n", "\r\n"}) {
        EXPECT_EQ(read_value(mark + form + end, {}).bytes, value) << quote(mark + form + end);
      }
    }
  }
}

TEST(ValueFile, ANewlineThatIsAnOpcodeIsKeptAndTheChoiceIsReported) {
  const std::string value = sparse_value("7ff40a");
  for (const std::string& file : {value, value + "\n"}) {
    EXPECT_EQ(read_value(file, {}).bytes, value);
    EXPECT_EQ(read_value(file, {}).ambiguities.size(), 1);
  }
  EXPECT_EQ(read_value(value + "\n", ValueFormat::raw).bytes, value + "\n");
}

TEST(ValueFile, OtherTextIsRefusedRatherThanReadAsDamage) {
  for (const char* file :
       {"48594c4c010", "48594c4c01zz", "\"HYLL\\x01", "SFlMTAE*", "", "(nil)\n", "HYLL^A^@^@",
        "some words that happen to be base64 too",
        "72 89 76 76 01 00 00 00 00 00 00 00 00 00 00 128 1", "\"HYLL\\001\\000\"",
        "{\"k\": \"HYLL\\u0001\"}", "[72, 89, 300]", "caf\xc3\xa9"}) {
    EXPECT_THROW(read_value(file, {}), InputError) << file;
  }
}

TEST(ValueFile, APayloadThatIsTruncatedOrOfADifferentTypeIsRefused) {
  const std::string payload = payload_of('\0' + testing::rdb_string(sparse_value("7fff")));
  EXPECT_THROW(read_value(payload.substr(0, payload.size() - 1), {}), InputError);
  EXPECT_THROW(read_value(quote(payload_of("\x02\x01\x01x")), {}), InputError);
  EXPECT_THROW(read_value(sparse_value("7fff"), ValueFormat::dump), InputError);
}

}  // namespace
}  // namespace hllcheck::conformance
