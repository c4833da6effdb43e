#include <gmock/gmock.h>

#include "harness/compile/user_code.hpp"

namespace hllcheck::harness {
namespace {

std::string counted_function(const std::string& body) {
  return with_work_counted("define i32 @f() {\n" + body + "}\n");
}

TEST(WorkCount, ChargesEachBlockBeforeItsBranchAndNothingForFreeInstructions) {
  EXPECT_THAT(
      counted_function("  %1 = alloca i32\n  %2 = add i32 1, 2\n  br label %3\n"
                       "3:\n  %4 = phi i32 [ %2, %0 ]\n  %5 = mul i32 %4, 2\n  ret i32 %5\n"),
      testing::StartsWith("define i32 @f() {\n  call void @hllcheck_work_enter()\n"
                          "  %1 = alloca i32\n  %2 = add i32 1, 2\n"
                          "  call void @hllcheck_work_add(i64 2)\n  br label %3\n"
                          "3:\n  %4 = phi i32 [ %2, %0 ]\n  %5 = mul i32 %4, 2\n"
                          "  call void @hllcheck_work_leave(i64 1)\n  ret i32 %5\n}\n"));
}

TEST(WorkCount, ChargesACopyByItsLength) {
  EXPECT_THAT(
      counted_function("  call void @llvm.memcpy.p0.p0.i64(ptr %1, ptr %2, i64 %3, i1 false)\n"),
      testing::HasSubstr("@hllcheck_work_move(i64 %3)\n  call void @llvm.memcpy"));
}

TEST(WorkCount, PutsNothingBetweenATailCallAndItsReturn) {
  const std::string tail_call = "  %1 = musttail call i32 @g()\n  ret i32 %1\n";
  EXPECT_THAT(counted_function(tail_call), testing::HasSubstr("_leave(i64 1)\n" + tail_call));
}

}  // namespace
}  // namespace hllcheck::harness
