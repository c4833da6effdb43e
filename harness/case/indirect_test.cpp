#include "harness/case/indirect.hpp"

#include <gtest/gtest.h>

#include "harness/case/case_file.hpp"

namespace hllcheck::harness {
namespace {

TEST(IndirectSteps, APayloadIsReadOnlyIfItsChecksumHolds) {
  std::string payload = restore_payload("value");
  EXPECT_EQ(restored_value(payload), "value");
  payload.back() = static_cast<char>(payload.back() ^ 1);
  EXPECT_EQ(restored_value(payload), std::nullopt);
  EXPECT_EQ(restored_value("short"), std::nullopt);
}

TEST(IndirectSteps, RestoreScriptsAndTransactionsAreUndone) {
  Case whole = through_restore({"SET", "k", "value"});
  extend(whole.steps, {Step{"MULTI"}, through_script({"PFCOUNT", "k"}), Step{"EXEC"}});
  EXPECT_EQ(to_text(direct_form(whole)), "SET k value\nPFCOUNT k\n");
}

TEST(IndirectSteps, StepsThatOnlyLookSimilarStay) {
  for (const Case& whole :
       {parse_steps("MULTI; PFCOUNT k"), parse_steps("EVAL 'return 1' 0 PFCOUNT k"),
        Case{{Step{"DEL", "other"}, Step{"RESTORE", "k", "0", restore_payload("v")}}}}) {
    EXPECT_EQ(direct_form(whole), whole) << to_text(whole);
  }
}

}  // namespace
}  // namespace hllcheck::harness
