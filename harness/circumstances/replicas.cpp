// The roles of a server in replication, and the states of its links.

#include "harness/circumstances/record.hpp"
#include "harness/fixture/replication.hpp"
#include "harness/net/info.hpp"

namespace hllcheck::harness {
namespace {

Client& start_peer(Stage& stage, const char* role) {
  return stage.start_server(role, {.on_port = true});
}

void add_replica_of(Stage& stage, Client& primary) {
  stage.replica = &start_peer(stage, "replica");
  if (!stage.password.empty()) {
    stage.replica->need({"CONFIG", "SET", "masterauth", stage.password});
  }
  link_up(stage.fixture, {primary, *stage.replica});
}

void wait_for_replica(Stage& stage) {
  catch_up(stage.fixture, {*stage.client, *stage.replica}, stage.key_prefix);
}

// Settings are not replicated, so a case that sets the sparse limit sets it on the replica too.
void forward_sparse_limit(Stage& stage, Client* middle = nullptr) {
  stage.wrap_others(Layer::state, [&stage, middle](Call call, const NextLayer& next) {
    if (stage.replica != nullptr && feature_needed(call.command) == Feature::sparse_limit) {
      wait_for_replica(stage);
      (middle != nullptr ? middle : stage.replica)->queue(call.command);
    }
    return next(std::move(call));
  });
}

// Each case must leave the same values on the replica.
void expect_replica_in_step(Stage& stage) {
  forward_sparse_limit(stage);
  stage.expect_copies("replica", ", on the replica", [&stage] {
    if (stage.replica != nullptr) {
      wait_for_replica(stage);
    }
    return stage.replica;
  });
}

void replicate(Stage& stage) {
  add_replica_of(stage, *stage.admin);
  expect_replica_in_step(stage);
}

void count_on_new_replica(Stage& stage) {
  add_replica_of(stage, *stage.admin);
  count_on_replica(stage);
}

void count_at_the_end_of_a_chain(Stage& stage) {
  add_replica_of(stage, *stage.admin);
  Client& middle = *stage.replica;
  forward_sparse_limit(stage, &middle);
  add_replica_of(stage, middle);
  count_on_replica(stage, &middle);
}

void count_on_late_replica(Stage& stage) {
  stage.admin->need({"SLAVEOF", "NO", "ONE"});
  count_on_replica(stage);
  stage.at_pause.emplace_back([&stage] {
    stage.needs_restart = true;
    add_replica_of(stage, *stage.admin);
  });
}

Client& become_writable_replica(Stage& stage) {
  Client& primary = start_peer(stage, "primary");
  link_up(stage.fixture, {primary, *stage.admin});
  stage.configure({{"slave-read-only", "no"}});
  return primary;
}

void lose_the_primary(Stage& stage) {
  become_writable_replica(stage).host().stop();
  stage.fixture.wait_until(
      "the replica did not report master_link_status:down after its primary was stopped",
      [&] { return stage.admin->info("replication", "master_link_status") == "down"; });
}

// The two change places, so the copy that is checked at the end is that of a demoted primary.
void fail_over(Stage& stage) {
  replicate(stage);
  stage.at_pause.emplace_back([&stage] {
    stage.needs_restart = true;
    wait_for_replica(stage);
    Client& demoted = *stage.admin;
    stage.admin = stage.client = stage.writer = std::exchange(stage.replica, &demoted);
    stage.require({"SLAVEOF", "NO", "ONE"});
    link_up(stage.fixture, {*stage.admin, demoted});
  });
}

bool was_promoted(Stage& stage) {
  return stage.reported("role") == "master" && stage.reported("second_repl_offset") != "-1";
}

}  // namespace

void count_on_replica(Stage& stage, Client* middle) {
  expect_replica_in_step(stage);
  stage.wrap(Layer::route, [&stage, middle](Call call, const NextLayer& next) -> PendingReply {
    if (call.is_write || stage.replica == nullptr) {
      return next(std::move(call));
    }
    wait_for_replica(stage);
    const PendingReply there = next({stage.replica, call.command, false, call.key});
    const PendingReply between =
        middle == nullptr ? PendingReply() : next({middle, call.command, false, call.key});
    return [&stage, there, between, here = next(std::move(call))]() -> hll::Reply& {
      if (stage.current.has_failed_write) {
        return here();
      }
      return between && between() != here() ? between() : there();
    };
  });
}

bool has_counted_on_replica(Stage& stage) {
  const std::string info =
      stage.replica == nullptr ? "" : stage.replica->need({"INFO", "all"}).text;
  return info_field(info, "master_link_status") == "up" &&
         !info_field(info, "cmdstat_pfcount").empty();
}

CircumstanceRecords replica_circumstances() {
  CircumstanceRecords all{
      {.facts = {.name = "replicated",
                 .phrase = "on a primary with a replica",
                 .effect = "The replica stores the same bytes as the primary.",
                 .takes = "peer",
                 .leads = {""},
                 .share = 3},
       .start = {.on_port = true},
       .set_up = replicate,
       .witness = reports_at_least("connected_slaves", 1)},
      {.facts = {.name = "counted-on-replica",
                 .phrase = "when PFCOUNT runs on a read-only replica",
                 .simpler = "replicated",
                 .traits = {Trait::masks},
                 .takes = "peer",
                 .conflicts = "function",
                 .leads = {""},
                 .share = 1},
       .start = {.on_port = true},
       .set_up = count_on_new_replica,
       .witness = has_counted_on_replica},
      {.facts = {.name = "writable-replica",
                 .phrase = "on a writable replica",
                 .takes = "peer",
                 .conflicts = "cluster cluster-readonly evicted expired expiring out-of-memory",
                 .leads = {"database"},
                 .share = 1},
       .set_up = become_writable_replica,
       .witness = reports("master_link_status", "up")},
      {.facts = {.name = "cut-off-replica",
                 .phrase = "on a writable replica whose primary is down",
                 .simpler = "writable-replica",
                 .traits = {Trait::apart}},
       .set_up = lose_the_primary,
       .witness = reports("master_link_status", "down")},
      {.facts = {.name = "chained-replica",
                 .phrase = "when PFCOUNT runs on a chain of two replicas",
                 .simpler = "counted-on-replica",
                 .traits = {Trait::apart}},
       .start = {.on_port = true},
       .set_up = count_at_the_end_of_a_chain,
       .witness =
           [](Stage& stage) {
             return has_counted_on_replica(stage) &&
                    stage.replica->info("replication", "master_port") !=
                        std::to_string(stage.admin->host().port());
           }},
      {.facts = {.name = "late-replica",
                 .phrase = "when PFCOUNT runs on a replica after a full sync",
                 .simpler = "counted-on-replica",
                 .traits = {Trait::apart, Trait::pauses}},
       .start = {.on_port = true},
       .set_up = count_on_late_replica,
       .witness = has_grown("sync_full")},
      {.facts = {.name = "promoted",
                 .phrase = "on a replica that was promoted to primary",
                 .effect = "The old primary, now a replica, stores the same bytes.",
                 .simpler = "replicated",
                 .traits = {Trait::apart, Trait::pauses}},
       .start = {.on_port = true},
       .set_up = fail_over,
       .witness = was_promoted},
  };
  for (CircumstanceRecord& record : all) {
    record.facts.setting = "replicaof";
    if (record.facts.has(Trait::apart)) {
      record.facts.conflicts = "*";
    }
  }
  return all;
}

}  // namespace hllcheck::harness
