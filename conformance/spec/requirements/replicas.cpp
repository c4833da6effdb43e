#include "conformance/spec/requirements/situations.hpp"
#include "conformance/spec/requirements/topics.hpp"
#include "harness/fixture/replication.hpp"

namespace hllcheck::conformance {
namespace {

ReplicaPair linked_pair(CheckContext& context) {
  const ReplicaPair pair = start_pair(context.fixture(), context.target(), context.target());
  link_up(context.fixture(), pair);
  return pair;
}

// If the bytes differ before the command, that is the bug of another command. Only the counts are
// compared then.
void expect_in_step(CheckContext& context, ReplicaPair pair, Uses uses) {
  bool had_same_bytes = false;
  bool has_compared_written_bytes = false;
  const auto before = [&](const Situation& situation) {
    const hll::Command get{"GET", situation.key()};
    catch_up(context.fixture(), pair);
    had_same_bytes =
        context.has(Feature::dump) && pair.primary.ask_all({get}) == pair.replica.ask_all({get});
  };
  const auto after = [&](const Situation& situation) {
    const std::string& key = situation.key();
    const hll::Command reading =
        had_same_bytes ? hll::Command{"GET", key} : hll::Command{"PFCOUNT", key, key};
    catch_up(context.fixture(), pair);
    pair.replica.expect(reading, pair.primary.ask_unrecorded(reading));
    has_compared_written_bytes |= had_same_bytes && situation.writes;
  };
  try_situations(context, pair.primary, uses, before, after);
  // The cached count can only be compared through the stored bytes.
  if (uses == Uses::counts && !has_compared_written_bytes) {
    throw Untestable(
        "the replica and the primary store different bytes even before PFCOUNT, so their cached "
        "counts cannot be compared");
  }
}

void check_replicated_writes(CheckContext& context) {
  const ReplicaPair pair = linked_pair(context);
  expect_in_step(context, pair, Uses::writes);
  pair.replica.expect({"PFADD", "a", "5"}, hll::Reply::error("READONLY"));
  pair.replica.expect({"PFMERGE", "e", "a"}, hll::Reply::error("READONLY"));
}

void check_replicated_cache(CheckContext& context) {
  expect_in_step(context, linked_pair(context), Uses::counts);
}

void check_local_count(CheckContext& context) {
  const ReplicaPair pair = linked_pair(context);
  pair.primary.need({"PFADD", "k", "a"});
  const hll::Reply stale = pair.primary.need({"GET", "k"});
  catch_up(context.fixture(), pair);
  pair.replica.expect({"PFCOUNT", "k"}, 1);
  pair.primary.expect({"GET", "k"}, stale);
  const hll::Reply on_replica = pair.replica.need({"GET", "k"});
  pair.primary.need({"PFCOUNT", "k"});
  pair.primary.expect({"GET", "k"}, on_replica);
}

// A paused primary does not delete the key, so the replica must see for itself that it has expired.
void check_expired_on_replica(CheckContext& context) {
  const ReplicaPair pair = linked_pair(context);
  pair.primary.need({"PFADD", "k", "a", "b"});
  catch_up(context.fixture(), pair);
  const std::int64_t keys = pair.replica.need({"DBSIZE"}).number;
  if (pair.primary.ask_all({{"PEXPIRE", "k", "200"}, {"CLIENT", "PAUSE", "60000", "WRITE"}})
          .back()
          .is_error()) {
    throw Unsupported("the server does not support CLIENT PAUSE WRITE");
  }
  const bool has_expired = context.fixture().eventually([&] {
    return pair.replica.ask_unrecorded({"PTTL", "k"}).number == -2;
  });
  if (!has_expired || pair.replica.need({"DBSIZE"}).number != keys) {
    throw Untestable("hllcheck could not make the replica keep a key after its expiry");
  }
  pair.replica.expect({"PFCOUNT", "k"}, context.profile().replica_counts_expired ? 2 : 0);
}

void check_replicated_conversion(CheckContext& context) {
  const ReplicaPair pair = linked_pair(context);
  for (const char* action : {"TODENSE", "GETREG"}) {
    pair.primary.need({"PFADD", action, "a"});
    const hll::Reply sparse_length = pair.primary.need({"STRLEN", action});
    pair.primary.need({"PFDEBUG", action, action});
    catch_up(context.fixture(), pair);
    if (const hll::Reply length = pair.primary.need({"STRLEN", action}); length != sparse_length) {
      pair.replica.expect({"STRLEN", action}, length);
    }
  }
}

void check_failed_add(CheckContext& context) {
  const ReplicaPair pair = linked_pair(context);
  const std::string value = repeated_opcode(hll::sparse::opcode_for(0, 13000), 1).bytes();
  pair.primary.need({"SET", "k", value});
  pair.primary.expect_refusal({"PFADD", "k", "a", "e1"});
  catch_up(context.fixture(), pair);
  pair.replica.expect({"GET", "k"}, hll::Reply::bulk(value));
}

}  // namespace

Requirements replicas_requirements() {
  return {
      {"writes",
       "PFADD and PFMERGE are replicated, and a read-only replica rejects them from its own "
       "clients.",
       check_replicated_writes},
      {"cached-count",
       "When PFCOUNT updates the cached count on the primary, the update is replicated.",
       check_replicated_cache,
       {Feature::dump}},
      {"counts-locally",
       "PFCOUNT on a read-only replica works, and updates the cached count on the replica but not "
       "on the primary.",
       check_local_count,
       {Feature::dump}},
      {"expired-key",
       "PFCOUNT on a replica returns 0 for an expired key that the primary has not deleted yet.",
       check_expired_on_replica,
       {},
       "Redis 7.0 and later; 6.2 counts the expired key"},
      {"conversion",
       "When PFDEBUG TODENSE or GETREG converts a value to dense, the conversion is replicated.",
       check_replicated_conversion,
       {Feature::dump, Feature::pfdebug}},
      {"failed-add",
       "When PFADD fails on a damaged value, the elements that it added before the error are not "
       "replicated.",
       check_failed_add,
       {Feature::dump, Feature::load},
       "Redis 5.0.6 and later"},
  };
}

}  // namespace hllcheck::conformance
