#include "conformance/data/server/deployment.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/socket.h>

#include <thread>

#include "conformance/data/backup/testing.hpp"
#include "harness/base/resp_socket.hpp"

namespace hllcheck::conformance::testing {
namespace {

using hll::Reply;

// Answers the commands that a scan sends, from keys in memory.
struct FakeNode {
  std::string info =
      "redis_version:7.2.0\r\nredis_mode:standalone\r\nused_memory:1\r\nmaxmemory:0\r\n";
  std::map<std::string, std::string> strings;
  /// Replies that replace the usual ones, by the command's name or by its first two words.
  std::map<std::string, Reply> canned;
  std::set<std::string> hangs_up_on;
  /// Keys that it is importing, and serves only after ASKING.
  std::set<std::string> importing;
  std::vector<std::string> received;

  Reply answer(const hll::Command& command) {
    const std::string& name = command[0];
    const std::string key = command.size() > 1 ? command[1] : "";
    const bool was_asked = !received.empty() && received.back() == "ASKING";
    received.push_back(name);
    for (const std::string& label : {std::string(name).append(" ").append(key), name}) {
      if (canned.contains(label)) {
        return canned.at(label);
      }
    }
    if (importing.contains(key) && !was_asked) {
      return Reply::error("MOVED 1 node:1");
    }
    const std::string bytes = strings.contains(key) ? strings.at(key) : "";
    if (name == "GETRANGE") {
      const std::size_t first = std::min(std::stoul(command[2]), bytes.size());
      return Reply::bulk(bytes.substr(first, std::stoul(command[3]) + 1 - first));
    }
    const auto keys = mapped(strings, [](const auto& one) { return Reply::bulk(one.first); });
    const std::map<std::string, Reply> usual{
        {"INFO", Reply::bulk(info)},
        {"ASKING", Reply::ok()},
        {"DBSIZE", Reply::integer(std::ssize(strings))},
        {"SCAN", Reply::array({Reply::bulk("0"), Reply::array(keys)})},
        {"STRLEN", Reply::integer(std::ssize(bytes))},
        {"TTL", Reply::integer(strings.contains(key) ? -1 : -2)}};
    return usual.contains(name) ? usual.at(name) : Reply::error("ERR unknown command");
  }
};

// Each connection is a socket pair, served by a thread. The port chooses the node.
class FakeNodes : public ::testing::Test {
 protected:
  static void serve(int descriptor, FakeNode& node) {
    RespSocket socket(descriptor);
    while (const std::optional<Reply> request = socket.receive()) {
      const hll::Command command = mapped(request->elements, &Reply::text);
      if (node.hangs_up_on.contains(command[0])) {
        return;
      }
      std::string wire;
      append_reply(wire, node.answer(command));
      socket.send(wire);
    }
  }

  std::unique_ptr<Connection> connect(const Address& address) {
    std::array<int, 2> ends{};
    if (!nodes.contains(address.port) || socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) {
      throw CheckError("connection refused");
    }
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    threads.emplace_back(serve, ends[1], std::ref(nodes.at(address.port)));
    return std::make_unique<Connection>(Descriptor(ends[0], "connect"));
  }

  Sessions new_sessions() {
    return {[this](const Address& address) { return connect(address); }, kDefaultTimeout};
  }

  // Nodes 1 and 2 each serve half of the slots. The key "b" is on node 1, and "a" on node 2.
  void form_cluster() {
    const auto range = [](int from, int to, int port) {
      const Reply owner = Reply::array(
          {Reply::bulk("node"), Reply::integer(port), Reply::bulk(std::to_string(port))});
      return Reply::array({Reply::integer(from), Reply::integer(to), owner});
    };
    first.canned["CLUSTER SLOTS"] = Reply::array({range(0, 8191, 1), range(8192, 16383, 2)});
    first.canned["CLUSTER NODES"] = Reply::bulk("1 node:1@2 myself,master - 0 0 1 up 0-8191");
    nodes[2].canned["CLUSTER NODES"] =
        Reply::bulk("2 node:2@3 myself,master - 0 0 1 up 8192-16383");
  }

  Topology topology() { return find_topology(sessions, entry, {entry}, ""); }

  Lookup look_up(const std::string& key, Counting counting = Counting::not_asked) {
    return KeyLookup(sessions, entry, topology(), kEnoughOfAValue).find(0, {&key, 1}, counting)[0];
  }

  Contents read_all() {
    Contents found;
    Progress quiet(true);
    open_deployments(new_sessions(), entry, {})
        .at(0)
        ->read({[&](const StoredValue& one) { found.values[one.key] = one; }}, found, quiet);
    return found;
  }

  const Address entry{.host = "node", .port = 1};
  std::map<int, FakeNode> nodes;
  FakeNode& first = nodes[1];
  std::vector<std::jthread> threads;
  Sessions sessions = new_sessions();
};

TEST(ReadCommand, ASubcommandIsAWordOfItsOwnAndACountNeverWrites) {
  EXPECT_EQ(ReadCommand("CONFIG GET", "dir").words(), (hll::Command{"CONFIG", "GET", "dir"}));
  EXPECT_EQ(ReadCommand::count("k").words(), (hll::Command{"PFCOUNT", "k", "k"}));
  EXPECT_FALSE((std::is_constructible_v<ReadCommand, hll::Command>));
  EXPECT_FALSE((std::is_constructible_v<ReadCommand, std::string>));
}

TEST_F(FakeNodes, ASessionOutlivesAProxyThatHangsUpOnUnknownCommands) {
  first.hangs_up_on = {"INFO", "HELLO", "CLUSTER"};
  Session& session = sessions.of({entry});
  EXPECT_TRUE(session.hangs_up());
  EXPECT_EQ(refusal_text(session.ask({"CLUSTER SLOTS"})),
            "the server closes the connection when it receives CLUSTER");
  EXPECT_EQ(session.ask({"DBSIZE"}), Reply::integer(0));
}

TEST_F(FakeNodes, ALostNodeStaysLostUntilItIsRetried) {
  first.hangs_up_on = {"DBSIZE"};
  EXPECT_THROW(sessions.of({entry}).ask({"DBSIZE"}), NodeLost);
  EXPECT_THROW(sessions.of({entry}), NodeLost);
  sessions.retry_all();
  EXPECT_EQ(sessions.of({entry}).facts().full_version(), "redis 7.2.0");
}

TEST_F(FakeNodes, AFullServerGetsNothingButInfoAndIsNotRetried) {
  first.info = "used_memory:1000000\r\nmaxmemory:1001000\r\nmaxmemory_policy:allkeys-lru\r\n";
  EXPECT_THROW(sessions.of({entry}).ask({"DBSIZE"}), NodeOutOfMemory);
  sessions.retry_all();
  EXPECT_THROW(sessions.of({entry}), NodeOutOfMemory);
  EXPECT_THAT(first.received, ::testing::Each("INFO"));
}

TEST_F(FakeNodes, ATightBudgetSplitsAPipelineButNeverAfterAsking) {
  first.info = "used_memory:0\r\nmaxmemory:200000\r\nmaxmemory_policy:allkeys-lru\r\n";
  Session& session = sessions.of({entry});
  for (int i = 0; i < 20; ++i) {
    session.queue({"ASKING"});
    session.queue({"TTL", "k"}, 20'000);
  }
  EXPECT_EQ(session.replies().size(), 40U);
  EXPECT_GE(std::ranges::count(first.received, "INFO"), 10);
  for (std::size_t i = 1; i < first.received.size(); ++i) {
    EXPECT_EQ(first.received[i - 1] == "ASKING", first.received[i] == "TTL") << i;
  }
}

TEST_F(FakeNodes, EachNodeMustConfirmItsSlots) {
  form_cluster();
  EXPECT_EQ(topology().slots_of(1).count(), 8192U);
  nodes[2].canned["CLUSTER NODES"] = Reply::bulk(
      "2 node:2@3 myself,master - 0 0 1 up 8192-16380 [9000->-3]\n3 node:3@4 master - 0 0 1 up");
  const Topology found = topology();
  EXPECT_TRUE(found.is_disputed);
  EXPECT_EQ(found.slots_of(Topology::kNoOwner).count(), 3U);
  EXPECT_TRUE(found.migrating[9000]);
  EXPECT_EQ(found.nodes.at(2).name(), "redis://node:3");
}

TEST_F(FakeNodes, AClusterWhoseOtherNodesCannotBeFoundIsAGap) {
  first.info = "redis_version:7.2.0\r\nredis_mode:cluster\r\n";
  first.canned["CLUSTER"] = first.canned["GETRANGE"] = Reply::error("NOPERM no");
  EXPECT_THAT(topology().gap.value().what, ::testing::StartsWith("The other nodes"));
}

TEST_F(FakeNodes, ALookupReportsWhatEachKeyContains) {
  first.strings = {{"value", value_with(3)}, {"text", "words"}};
  first.canned = {{"GETRANGE list", Reply::error(hll::kWrongTypeError)},
                  {"TYPE list", Reply::status("list")},
                  {"GETRANGE native", Reply::error(hll::kWrongTypeError)},
                  {"TYPE native", Reply::status("hyperloglog")},
                  {"GETRANGE denied", Reply::error("NOPERM no")}};
  EXPECT_EQ(look_up("value").stored.bytes, value_with(3));
  EXPECT_EQ(look_up("absent").held, Held::nothing);
  EXPECT_EQ(look_up("text").stored.kind, KeyKind::other_string);
  EXPECT_EQ(look_up("list").stored.kind, KeyKind::other_type);
  EXPECT_EQ(look_up("native").held, Held::hidden);
  first.canned["PFCOUNT"] = Reply::integer(7);
  EXPECT_EQ(look_up("native", Counting::only_if_hidden).count, 7);
  EXPECT_EQ(look_up("denied").held, Held::unreadable);
}

TEST_F(FakeNodes, ALongValueIsReadInChunks) {
  first.strings["long"] = value_with(3) + std::string(40'000, 'x');
  EXPECT_EQ(look_up("long").stored.bytes, first.strings["long"]);
}

TEST_F(FakeNodes, ALookupFollowsAskAndGivesUpOnEndlessRedirections) {
  form_cluster();
  first.canned["GETRANGE b"] = Reply::error("ASK 3300 :2");
  nodes[2].strings["b"] = value_with(3);
  nodes[2].importing = {"b"};
  EXPECT_EQ(look_up("b").stored.node, "redis://node:2");
  EXPECT_EQ(look_up("b").stored.bytes, value_with(3));
  nodes[2].canned["ASKING"] = Reply::error("NOPERM no");
  nodes[2].canned["GETRANGE b"] = Reply::error("MOVED 3300 node:1");
  EXPECT_THAT(look_up("b").detail, ::testing::StartsWith("the slot is migrating"));
}

TEST_F(FakeNodes, OnlyAValidValueIsSentToPfcount) {
  first.strings = {{"valid", value_with(100)}, {"truncated", value_with(100).substr(0, 30)}};
  EXPECT_EQ(look_up("truncated", Counting::asked).counting, Counting::asked);
  EXPECT_FALSE(contains(first.received, "PFCOUNT"));
  first.canned["PFCOUNT"] = Reply::integer(101);
  EXPECT_EQ(look_up("valid", Counting::asked).counting, Counting::right);
  first.canned["PFCOUNT"] = Reply::integer(0);
  EXPECT_EQ(look_up("valid", Counting::asked).counting, Counting::wrong);
}

TEST_F(FakeNodes, AScanReadsEveryNodeOfACluster) {
  form_cluster();
  first.strings = {{"b", value_with(1)}, {"{b}text", "words"}};
  nodes[2].strings = {{"a", value_with(2)}};
  const Contents found = read_all();
  EXPECT_EQ(found.values.size(), 2U);
  EXPECT_EQ(found.strings, 3U);
  EXPECT_EQ(found.holders.at(1).slots, 8192U);
  EXPECT_TRUE(found.gaps.empty());
}

TEST_F(FakeNodes, AnUnreachableNodeIsAGapAndTheOthersAreStillRead) {
  form_cluster();
  first.strings = {{"b", value_with(1)}};
  nodes.erase(2);
  const Contents found = read_all();
  EXPECT_EQ(found.values.size(), 1U);
  EXPECT_EQ(found.gaps, (std::vector<Gap>{{"The keys of redis://node:2", "connection refused"}}));
}

TEST_F(FakeNodes, ARefusedScanAndAStaleReplicaAreReported) {
  first.info += "role:slave\r\nmaster_link_status:down\r\nmaster_link_down_since_seconds:30\r\n";
  first.canned["SCAN"] = Reply::error("NOPERM no");
  const Contents found = read_all();
  EXPECT_THAT(found.unlisted.at(0).why, ::testing::HasSubstr("no permission"));
  EXPECT_EQ(found.gaps.at(0).why,
            "this replica lost its link to the primary 30 s ago, so its data may be out of date. "
            "Read the primary instead, or wait until the replica is in sync");
}

TEST_F(FakeNodes, RejectedCallsAreCountedToo) {
  first.info +=
      "# Commandstats\r\ncmdstat_getrange:calls=2,usec=9,usec_per_call=4.50,rejected_calls=5";
  EXPECT_EQ(Activity(sessions.of({entry})).calls_of("getrange"), 7U);
}

TEST_F(FakeNodes, ASentinelStandsForThePrimariesThatItWatches) {
  first.info = "redis_version:7.2.0\r\nredis_mode:sentinel\r\n";
  first.canned["SENTINEL MASTERS"] =
      Reply::array({Reply::array({Reply::bulk("name"), Reply::bulk("main")})});
  first.canned["SENTINEL"] = Reply::array({Reply::bulk("node"), Reply::bulk("2")});
  nodes[2].strings = {{"a", value_with(1)}};
  EXPECT_EQ(read_all().values.at("a").node, "redis://node:2");
  Address other = entry;
  other.primary = "typo";
  EXPECT_THROW(open_deployments(new_sessions(), other, {}), InputError);
}

TEST(Topology, ASlotHasMovedOnlyIfItsOwnerIsAnotherNode) {
  const Topology before = Topology::of_one({.address = {.host = "a"}, .id = "1"});
  Topology after = Topology::of_one({.address = {.host = "renamed"}, .id = "1"});
  EXPECT_TRUE(before.moved_in(after).none());
  after.assign(SlotSet(0b110), after.add({.address = {.host = "b"}}));
  EXPECT_EQ(before.moved_in(after), SlotSet(0b110));
}

TEST(Topology, ARedirectionMayNameAnIpv6Host) {
  const Redirection to = redirection_in(Reply::error("ASK 5 fe80::1:7000")).value();
  EXPECT_EQ(std::tuple(to.host, to.port, to.is_ask), std::tuple("fe80::1", 7000, true));
  EXPECT_FALSE(redirection_in(Reply::bulk("MOVED 5 host:1")));
}

}  // namespace
}  // namespace hllcheck::conformance::testing
