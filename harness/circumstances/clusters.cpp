// The roles of a node in a cluster. All keys are in one slot.
#include "harness/circumstances/record.hpp"
#include "harness/fixture/replication.hpp"
#include "harness/net/info.hpp"

namespace hllcheck::harness {
namespace {

constexpr const char* kSlotTag = "{t}";

void make_a_cluster(Stage& stage) {
  stage.key_prefix += kSlotTag;
  form_cluster(stage.fixture, {stage.admin});
}

// With `has_the_slots`, the new node owns the slots. Otherwise the first server does.
Client& add_a_node(Stage& stage, bool has_the_slots) {
  stage.key_prefix += kSlotTag;
  Client& other = stage.start_server("other node", {.in_cluster = true});
  form_cluster(stage.fixture,
               has_the_slots ? std::vector{&other, stage.admin} : std::vector{stage.admin, &other});
  return other;
}

hll::Command move_of_slot(const char* direction, Client& other) {
  return {"CLUSTER", "SETSLOT", std::to_string(other.need({"CLUSTER", "KEYSLOT", kSlotTag}).number),
          direction, other.need({"CLUSTER", "MYID"}).text};
}

// A migrating node redirects a command for a missing key. So the slot is marked as migrating only
// around commands whose keys all exist.
void migrate_the_slot(Stage& stage) {
  const hll::Command start = move_of_slot("MIGRATING", add_a_node(stage, false));
  const hll::Command stop{"CLUSTER", "SETSLOT", start[2], "STABLE"};
  stage.admin->need(start);
  stage.admin->need(stop);
  stage.wrap(Layer::state, [=](Call call, const NextLayer& next) {
    const std::span<const std::string> keys =
        keys_of(call.command).value_or(std::span<const std::string>());
    hll::Command exists{"EXISTS"};
    extend(exists, keys);
    if (!keys.empty() && call.to->ask(exists).number != std::ssize(keys)) {
      return next(std::move(call));
    }
    return send_between(start, std::move(call), next, stop);
  });
}

void import_the_slot(Stage& stage) {
  stage.admin->need(move_of_slot("IMPORTING", add_a_node(stage, true)));
  const Wrapper asking = [](Call call, const NextLayer& next) {
    call.to->queue({"ASKING"});
    return next(std::move(call));
  };
  stage.wrap(Layer::route, asking);
  stage.wrap_others(Layer::route, asking);
  // It serves a command of several keys only if it has them all.
  stage.after_case.emplace_back([&stage] {
    for (const std::string& key : stage.current.plan->keys) {
      stage.send({"DEL", key});
    }
  });
  stage.ending_error = "TRYAGAIN";
}

void count_on_cluster_replica(Stage& stage) {
  stage.replica = &add_a_node(stage, false);
  link_up(stage.fixture, {*stage.admin, *stage.replica});
  stage.replica->need({"READONLY"});
  count_on_replica(stage);
}

bool is_in_a_working_cluster(Stage& stage) {
  return info_field(stage.admin->ask({"CLUSTER", "INFO"}).text, "cluster_state") == "ok";
}

// CLUSTER NODES marks a migrating or importing slot with an arrow.
Witness shows_arrow(const char* arrow) {
  return [arrow](Stage& stage) {
    return stage.probe(Layer::state, {"CLUSTER", "NODES"}).text.find(arrow) != std::string::npos;
  };
}

}  // namespace

CircumstanceRecords cluster_circumstances() {
  CircumstanceRecords all{
      {.facts = {.name = "cluster",
                 .phrase = "in a cluster",
                 .takes = "keyspace",
                 .leads = {"script replicated", "transaction"},
                 .share = 1},
       .set_up = make_a_cluster,
       .witness = is_in_a_working_cluster},
      {.facts = {.name = "cluster-readonly",
                 .phrase = "in a cluster after READONLY",
                 .simpler = "cluster",
                 .takes = "keyspace",
                 .leads = {""},
                 .share = 1,
                 .command = "READONLY"},
       .set_up =
           [](Stage& stage) {
             make_a_cluster(stage);
             stage.run_on_case_clients({"READONLY"});
           },
       .witness = client_has("flags", "r")},
      {.facts = {.name = "migrating",
                 .phrase = "in a slot that is migrating",
                 .simpler = "cluster",
                 .traits = {Trait::apart}},
       .set_up = migrate_the_slot,
       .witness = shows_arrow("->-")},
      {.facts = {.name = "importing",
                 .phrase = "after ASKING, in a slot that is being imported",
                 .simpler = "cluster",
                 .traits = {Trait::apart}},
       .set_up = import_the_slot,
       .witness = shows_arrow("-<-")},
      {.facts = {.name = "cluster-replica",
                 .phrase = "when PFCOUNT runs on a replica in a cluster",
                 .simpler = "counted-on-replica",
                 .traits = {Trait::apart}},
       .set_up = count_on_cluster_replica,
       .witness =
           [](Stage& stage) {
             return is_in_a_working_cluster(stage) && has_counted_on_replica(stage);
           }},
  };
  for (CircumstanceRecord& record : all) {
    record.facts.traits.push_back(Trait::slow);
    record.facts.setting = "cluster-enabled yes";
    record.facts.conflicts = record.facts.has(Trait::apart) ? "*" : "";
    record.start.in_cluster = true;
  }
  return all;
}

}  // namespace hllcheck::harness
