#include "fuzz/runtime/fiber.hpp"

#include <gtest/gtest.h>

namespace hllcheck::fuzz {
namespace {

int last_turn = 0;
bool ran_as_fiber = false;

void count_turns() {
  for (int turn = 1;; ++turn) {
    last_turn = turn;
    ran_as_fiber = Fiber::is_current();
    Fiber::yield();
  }
}

TEST(Fiber, RunsOnlyWhenResumedAndKeepsItsOwnStack) {
  Fiber first(count_turns);
  Fiber second(count_turns);
  EXPECT_EQ(last_turn, 0);
  first.resume();
  first.resume();
  second.resume();
  EXPECT_EQ(last_turn, 1);
  first.resume();
  EXPECT_EQ(last_turn, 3);
  EXPECT_TRUE(ran_as_fiber);
  EXPECT_FALSE(Fiber::is_current());
}

}  // namespace
}  // namespace hllcheck::fuzz
