#include <limits>

#include "conformance/spec/requirements/situations.hpp"
#include "conformance/spec/requirements/topics.hpp"
#include "harness/base/crc64.hpp"
#include "harness/fixture/persistence.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kUsesInRound = 200;
// Less than the smallest allocation for each use.
constexpr long kHarmlessGrowth = 7 * kUsesInRound;

using Facts = std::vector<std::pair<hll::Command, hll::Reply>>;

// Writes a sparse, a dense and a merged key. Returns the commands, with their replies, that check
// later whether the keys are intact.
Facts write_samples(const CheckContext& context, Client& client) {
  const std::array keys{client.key("sparse"), client.key("dense"), client.key("merged")};
  client.need({"PFADD", keys[0], "a", "b", "c"});
  client.need(expand({"PFADD", keys[1], Argument::numbers("", 1, 5000)}));
  client.need({"PFMERGE", keys[2], keys[0], keys[1]});
  client.need({"PFCOUNT", keys[2]});
  Facts facts;
  for (const std::string& key : keys) {
    for (const hll::Command& question :
         {hll::Command{context.has(Feature::dump) ? "GET" : "EXISTS", key},
          hll::Command{"PFCOUNT", key, key}}) {
      facts.emplace_back(question, client.need(question));
    }
  }
  return facts;
}

void expect_facts(Client& client, const Facts& facts) {
  for (const auto& [question, answer] : facts) {
    client.expect(question, answer);
  }
}

void check_dump_and_restore(CheckContext& context) {
  Client& client = context.start();
  const Facts facts = write_samples(context, client);
  for (const auto& [question, answer] : facts) {
    const std::string payload = client.need({"DUMP", question[1]}).text;
    client.need({"DEL", question[1]});
    client.expect({"RESTORE", question[1], "0", payload}, hll::Reply::ok());
  }
  expect_facts(client, facts);
}

void check_rdb(CheckContext& context) {
  Client& client = context.start();
  const Facts facts = write_samples(context, client);
  expect_facts(reload_from_rdb(context.fixture(), client, context.target()), facts);
}

void check_aof(CheckContext& context) {
  Client& client = context.start("client", with_append_only_file());
  const Facts facts = write_samples(context, client);
  expect_facts(reload_from_aof(context.fixture(), client, context.target()), facts);
}

void check_newer_format(CheckContext& context) {
  Client& client = context.start();
  client.need({"PFADD", client.key("k"), "a"});
  const std::string payload = client.need({"DUMP", client.key("k")}).text;
  if (payload.size() < 10 || with_checksum(payload.substr(0, payload.size() - 8)) != payload) {
    throw Unsupported("the server's DUMP payloads are not in Redis's format");
  }
  // A server without RESTORE would refuse any payload.
  client.need({"RESTORE", client.key("control"), "0", payload});
  client.expect_refusal({"RESTORE", client.key("r"), "0",
                         with_checksum(payload.substr(0, payload.size() - 10) + "\xff\x7f")});
}

// The smallest growth of used_memory in ten rounds, after one warm-up round. Buffers and the slow
// log can make it grow in some rounds, but only a leak makes it grow in every round.
long growth_under(Client& client, const std::vector<hll::Command>& round) {
  long least = std::numeric_limits<long>::max();
  for (long before = 0, rounds = 0; rounds <= 10 && least > kHarmlessGrowth; ++rounds) {
    client.ask_all(round);
    client.ask_all({{"SLOWLOG", "RESET"}});
    const long used = std::strtol(client.info("memory", "used_memory").c_str(), nullptr, 10);
    if (used == 0) {
      throw Unsupported("the server does not report used_memory in INFO");
    }
    least = std::min(least, used - std::exchange(before, used));
  }
  return least;
}

void check_no_leak(CheckContext& context) {
  Client& client = context.start("client", {.alone = true});
  const auto round_of = [&](const std::string& text) {
    std::vector<hll::Command> round;
    const Case uses = case_of(text + "; DEL k d e");
    for (const Step& step : uses.steps) {
      if (context.admits(Case{{step}})) {
        round.push_back(with_key_prefix(expand(step), client.host().key_prefix()));
      }
    }
    const std::size_t once = round.size();
    while (round.size() < once * kUsesInRound) {
      round.push_back(round[round.size() - once]);
    }
    return round;
  };
  if (growth_under(client, round_of(R"(SET k "x"*12304; SET d "x"*100)")) > kHarmlessGrowth) {
    throw Untestable(
        "the server's used_memory grows even without PF commands, so a leak in PF commands cannot "
        "be detected");
  }
  for (const char* uses :
       {"PFADD k number(1..20); PFMERGE d k; PFDEBUG DECODE k; PFCOUNT k; PFADD k element(1,33); "
        "PFMERGE d k; PFMERGE e k; PFCOUNT k d",
        "SET k H'00'*2982+x'7459'; PFADD k element(9000,1)",
        "SET k H'00'; PFADD k element(0,33); PFCOUNT k; PFCOUNT k d; PFMERGE d k"}) {
    if (growth_under(client, round_of(uses)) > kHarmlessGrowth) {
      context.fixture().record(std::string(uses) + "; DEL k d e");
      throw Mismatch(Kind::state, "used_memory does not grow",
                     "used_memory grows each time these commands are repeated");
    }
    context.fixture().count_comparison();
  }
}

void check_changes_counted(CheckContext& context) {
  Client& client = context.start("client", {.alone = true});
  const auto changes = [&] { return client.info("persistence", "rdb_changes_since_last_save"); };
  if (changes().empty()) {
    throw Unsupported("the server does not report rdb_changes_since_last_save in INFO");
  }
  std::string earlier;
  const auto before = [&](const Situation&) { earlier = changes(); };
  const auto after = [&](const Situation& situation) {
    const auto words = [](bool has_changed) {
      return has_changed ? "rdb_changes_since_last_save changes"
                         : "rdb_changes_since_last_save stays the same";
    };
    const bool has_changed = changes() != earlier;
    context.fixture().verify(has_changed == situation.writes, Kind::state, words(situation.writes),
                             words(has_changed));
  };
  try_situations(context, client, Uses::all, before, after);
}

void check_object_encoding(CheckContext& context) {
  Client& client = context.start();
  client.need(expand({"PFADD", client.key("sparse"), Argument::numbers("", 1, 100)}));
  client.need(expand({"PFADD", client.key("dense"), Argument::numbers("", 1, 5000)}));
  client.expect({"OBJECT", "ENCODING", client.key("sparse")},
                client.need({"OBJECT", "ENCODING", client.key("dense")}));
}

}  // namespace

Requirements storage_requirements() {
  return {
      {"dump-and-restore", "A HyperLogLog is unchanged after DUMP and RESTORE.",
       check_dump_and_restore},
      {"rdb", "A HyperLogLog is unchanged after the server restarts from an RDB file.", check_rdb},
      {"aof", "A HyperLogLog is unchanged after the server restarts from an append-only file.",
       check_aof},
      {"newer-format",
       "RESTORE rejects a payload whose RDB version is newer than the server supports.",
       check_newer_format,
       {Feature::dump}},
      {"changes",
       "A PF command increases rdb_changes_since_last_save if and only if the command writes to "
       "the value.",
       check_changes_counted,
       {Feature::dump}},
      {"no-leak",
       "PF commands do not leak memory: used_memory does not grow when keys are repeatedly "
       "created, used and deleted.",
       check_no_leak,
       {Feature::dump}},
      {"object-encoding",
       "OBJECT ENCODING returns the same encoding for a sparse and a dense HyperLogLog.",
       check_object_encoding,
       {Feature::dump}},
  };
}

}  // namespace hllcheck::conformance
