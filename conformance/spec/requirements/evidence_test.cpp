// A requirement must not pass on a target on which the thing that it is about never happened.
#include <gtest/gtest.h>

#include "conformance/spec/requirements/topics.hpp"
#include "harness/base/crc64.hpp"
#include "harness/target/fake_target.hpp"

namespace hllcheck::conformance::evidence_test {
namespace {

using ReplyEdit = std::function<void(const hll::Command&, hll::Reply&)>;

std::unique_ptr<FakeTarget> target_with(const ReplyEdit& edit = {}) {
  return std::make_unique<FakeTarget>(
      "fake", [edit](const hll::Command& command, hll::Model& /*model*/, hll::Reply& reply) {
        if (edit) {
          edit(command, reply);
        }
        return std::optional<Failure>();
      });
}

Result result_of(std::string_view id, std::unique_ptr<FakeTarget> target) {
  TargetState state;
  return run_check(*redis_checks().find(id), {std::move(target)}, {}, state).result();
}

TEST(RequirementEvidence, StaysOpenNeedsAnErrorReply) {
  const auto never_refuse = [](const hll::Command& /*command*/, hll::Reply& reply) {
    reply = reply.is_error() ? hll::Reply::integer(0) : reply;
  };
  EXPECT_EQ(result_of("protocol.stays-open", target_with()), Result::passed);
  EXPECT_EQ(result_of("protocol.stays-open", target_with(never_refuse)), Result::not_tested);
}

TEST(RequirementEvidence, TheProbeForSimdIsNoComparison) {
  std::unique_ptr<FakeTarget> target = target_with();
  target->own_facts().features = {Feature::dump, Feature::identical, Feature::pfdebug};
  EXPECT_EQ(result_of("merging.dense-bodies", std::move(target)), Result::not_supported);
}

TEST(RequirementEvidence, AServerWithoutRestoreDoesNotPassForRefusingANewerFormat) {
  const auto lack_restore = [](const hll::Command& command, hll::Reply& reply) {
    reply = command[0] == "DUMP" ? hll::Reply::bulk(with_checksum("payload")) : reply;
    reply = command[0] == "RESTORE" ? hll::Reply::error("ERR unknown command 'RESTORE'") : reply;
  };
  EXPECT_EQ(result_of("storage.newer-format", target_with(lack_restore)), Result::not_supported);
}

// This server never aborts EXEC, and each of its writes has a wrong reply.
TEST(RequirementEvidence, WatchNeedsACommandThatWrote) {
  const auto misreport_writes = [](const hll::Command& command, hll::Reply& reply) {
    if (is_pf_write(command) && !reply.is_error()) {
      reply = hll::Reply::integer(0);
    }
  };
  EXPECT_EQ(result_of("clients.watch-writes", target_with()), Result::failed);
  EXPECT_EQ(result_of("clients.watch-writes", target_with(misreport_writes)), Result::not_tested);
}

TEST(RequirementEvidence, AUnionMustBeCountedWithinItsBound) {
  const auto result_at = [](std::int64_t percent) {
    std::unique_ptr<FakeTarget> target =
        target_with([percent](const hll::Command& command, hll::Reply& reply) {
          reply.number = command[0] == "PFCOUNT" ? reply.number * percent / 100 : reply.number;
        });
    target->own_facts().safety.hides_memory_limit = true;  // so that its commands are short
    return result_of("accuracy.union", std::move(target));
  };
  EXPECT_EQ(result_at(100), Result::passed);
  EXPECT_EQ(result_at(108), Result::failed);
}

}  // namespace
}  // namespace hllcheck::conformance::evidence_test
