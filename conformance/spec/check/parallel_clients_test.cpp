#include "conformance/spec/check/parallel_clients.hpp"

#include <gmock/gmock.h>

#include "harness/target/fake_target.hpp"

namespace hllcheck::conformance::parallel_clients_test {
namespace {

using Bug = std::function<void(const hll::Command&, hll::Model&, hll::Reply&)>;

// What is wrong with a round on a server that has the bug only on the keys that clients race for.
std::string wrong_with(const Round& round, const Bug& bug) {
  const FakeTarget target("fake",
                          [&](const hll::Command& command, hll::Model& model, hll::Reply& reply) {
                            if (bug && command.size() > 1 && command[1].starts_with("parallel:")) {
                              bug(command, model, reply);
                            }
                            return std::optional<Failure>();
                          });
  Fixture fixture(Duration(5000));
  Client& serial = fixture.start(target, "serial");
  const std::array clients{&fixture.join(serial, "client"), &fixture.join(serial, "client")};
  try {
    play_round(serial, clients, round);
  } catch (const Mismatch& mismatch) {
    return mismatch.expected;
  }
  return fixture.comparisons() > 0 ? "" : "nothing was compared";
}

Round adds_and_a_count() {
  return {{{"PFADD", "k", "a"}, {"PFCOUNT", "k", "other"}}, {{"PFADD", "k", "b"}}};
}

TEST(ParallelClients, ACorrectServerPasses) { EXPECT_EQ(wrong_with(adds_and_a_count(), {}), ""); }

TEST(ParallelClients, ALostElementShowsInTheFinalCount) {
  const auto overwrite = [](const hll::Command& command, hll::Model& model, hll::Reply& /*reply*/) {
    if (command[0] == "PFADD") {
      model.run({"DEL", command[1]});
      model.run(command);
    }
  };
  EXPECT_EQ(wrong_with(adds_and_a_count(), overwrite),
            "the final count of k is 2, as when one client sends all the commands");
}

TEST(ParallelClients, ACountMustLieBetweenThoseBeforeAndAfter) {
  const auto overcount = [](const hll::Command& command, hll::Model& /*model*/, hll::Reply& reply) {
    reply.number += command[0] == "PFCOUNT" ? 5 : 0;
  };
  EXPECT_EQ(wrong_with(adds_and_a_count(), overcount),
            "PFCOUNT k other returns a count from 0 to 2");
}

TEST(ParallelClients, OnlyOneClientMayBeToldThatItAddedAnElement) {
  const Round same(2, {hll::Command{"PFADD", "k", "a"}});
  const auto always_new = [](const hll::Command& /*command*/, hll::Model& /*model*/,
                             hll::Reply& reply) { reply.number = 1; };
  EXPECT_EQ(wrong_with(same, {}), "");
  EXPECT_EQ(wrong_with(same, always_new), "PFADD k a replies 1 to 1 of the clients");
}

TEST(ParallelClients, AnErrorIsABugButARefusalToServeIsAGap) {
  const auto failing_with = [](const char* error) {
    return [error](const hll::Command& /*command*/, hll::Model& /*model*/, hll::Reply& reply) {
      reply = hll::Reply::error(error);
    };
  };
  EXPECT_EQ(wrong_with(adds_and_a_count(), failing_with("ERR locked")), "no error from PFADD k a");
  EXPECT_THROW(wrong_with(adds_and_a_count(), failing_with("NOPERM no")), CheckError);
}

}  // namespace
}  // namespace hllcheck::conformance::parallel_clients_test
