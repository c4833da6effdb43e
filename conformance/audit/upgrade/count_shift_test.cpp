#include "conformance/audit/upgrade/count_shift.hpp"

#include <gtest/gtest.h>

namespace hllcheck::conformance {
namespace {

TEST(CountShifts, TheTypicalAndTheWorstAreGivenBySize) {
  CountShifts shifts;
  shifts.add(10, 10);
  EXPECT_FALSE(shifts.any());
  for (const std::int64_t after : {1001, 998, 1030}) {
    shifts.add(1000, after);
  }
  const Table table = shifts.table("", "sets");
  ASSERT_EQ(table.rows.size(), 2U);
  EXPECT_EQ(table.rows[1][0].text + " " + table.rows[1][2].text + " " + table.rows[1][3].text,
            "1,000 to 9,999 0.20% 3.00%");
}

}  // namespace

}  // namespace hllcheck::conformance
