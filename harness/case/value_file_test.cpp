#include "harness/case/value_file.hpp"

#include <gtest/gtest.h>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "hll/testing.hpp"

namespace hllcheck {
namespace {

using hll::testing::sparse_value;

TEST(ValueFile, EveryFormGivesTheSameBytesWithAnyMarkOrLineEnd) {
  const std::string value = sparse_value("60f38050b1844bfb80425a");
  for (const std::string& form : {value, to_hex(value), upper_case(to_hex(value)), quote(value),
                                  std::string("SFlMTAEAAAAAAAAAAAAAgGDzgFCxhEv7gEJa")}) {
    for (const char* mark : {"", "\xef\xbb\xbf"}) {
      for (const char* end : {"", "\n", "\r\n"}) {
        EXPECT_EQ(read_value(mark + form + end, {}).bytes, value) << quote(mark + form + end);
      }
    }
  }
}

TEST(ValueFile, ANewlineThatIsAnOpcodeIsKeptAndTheChoiceIsTold) {
  const std::string value = sparse_value("7ff40a");
  for (const std::string& file : {value, value + "\n"}) {
    EXPECT_EQ(read_value(file, {}).bytes, value);
    EXPECT_EQ(read_value(file, {}).ambiguities.size(), 1);
  }
  EXPECT_EQ(read_value(value + "\n", ValueFormat::raw).bytes, value + "\n");
}

TEST(ValueFile, BrokenTextIsRefusedRatherThanReadAsDamage) {
  for (const char* file :
       {"48594c4c010", "48594c4c01zz", "\"HYLL\\x01", "SFlMTAE*", "", "(nil)\n"}) {
    EXPECT_THROW(read_value(file, {}), InputError) << file;
  }
}

}  // namespace
}  // namespace hllcheck
