// A key's name, its past and its neighbours.
#include <fmt/format.h>

#include "harness/case/indirect.hpp"
#include "harness/circumstances/record.hpp"
#include "harness/fixture/persistence.hpp"
#include "harness/system/parallel.hpp"
#include "hll/hll.hpp"

namespace hllcheck::harness {
namespace {

// In seconds: far off, and far from any that a case sets.
constexpr std::int64_t kGivenExpiry = 700'000;
constexpr int kCrowdOfKeys = 10'100;
// A server reports idle time in whole seconds.
constexpr Duration kIdleTime{2100};

CircumstanceRecord named_with(CircumstanceFacts facts, const std::string& part) {
  return {.facts = std::move(facts),
          .set_up = [part](Stage& stage) { stage.key_prefix += part; },
          .witness =
              [part](Stage& stage) {
                stage.send({"SET", "hllcheck:mark", ""});
                const std::vector<hll::Reply> keys =
                    stage.client->need({"KEYS", "*hllcheck:mark"}).elements;
                return std::ranges::any_of(keys, [&](const hll::Reply& key) {
                  return key.text.find(part) != std::string::npos;
                });
              }};
}

std::optional<Contrast> wrong_expiry(bool had_one, std::int64_t left) {
  const auto words = [](bool has_one) {
    return has_one ? "the command's first key has an expiry"
                   : "the command's first key has no expiry";
  };
  if (had_one && left >= 0 && (left < kGivenExpiry - 3600 || left > kGivenExpiry + 1)) {
    return Contrast{Kind::state, "expiry",
                    "the command's first key has the same expiry as before the command",
                    "the command's first key has a different expiry"};
  }
  return had_one == (left >= 0)
             ? std::nullopt
             : std::optional(Contrast{Kind::state, "expiry", words(had_one), words(!had_one)});
}

void give_expiries(Stage& stage) {
  stage.admin->need({"EXPIRE", stage.key_prefix + "k", "1"});
  stage.wrap(Layer::effects, [&stage](Call call, const NextLayer& next) {
    const std::span<const std::string> keys = keys_of(stage.current.command()).value();
    PendingReply given;
    for (auto key = keys.rbegin(); key != keys.rend(); ++key) {
      given =
          stage.send({"EXPIRE", *key, std::to_string((*key == keys[0] ? 1 : 2) * kGivenExpiry)});
    }
    PendingReply reply = next(std::move(call));
    if (given) {
      stage.expect_effect([given, left = stage.send({"TTL", keys[0]})](const hll::Reply&) {
        return wrong_expiry(given().number == 1, left().number);
      });
    }
    return reply;
  });
}

void let_keys_expire(Stage& stage) {
  stage.admin->need({"DEBUG", "SET-ACTIVE-EXPIRE", "0"});
  hll::Value old;
  old.add("expired");
  stage.before_case.emplace_back([&stage, bytes = hll::serialize(old)] {
    for (const std::string& key : stage.current.plan->keys) {
      stage.send({"SET", key, bytes, "PX", "1"});
    }
    stage.client->queue({"DEBUG", "SLEEP", "0.0021"});
  });
}

void store_by_restore(Stage& stage) {
  if (!stage.target.facts().features.has(Feature::load)) {
    throw Unsupported(
        "the server does not accept HyperLogLogs in Redis's format, so hllcheck cannot create one "
        "with RESTORE");
  }
  stage.client->need({"RESTORE", stage.key_prefix + "k", "0", restore_payload("x"), "REPLACE"});
  stage.client->need({"DEL", stage.key_prefix + "k"});
  stage.wrap_others(Layer::spelling, [](Call call, const NextLayer& next) {
    if (const hll::Command& set = call.command; set.size() == 3 && hll::same_word(set[0], "SET")) {
      call.command = {"RESTORE", set[1], "0", restore_payload(set[2]), "REPLACE"};
    }
    return next(std::move(call));
  });
}

bool has_restored_a_value(Stage& stage) {
  return stage.current.plan->needs.has(Feature::load) && was_called("restore").holds(stage);
}

void reload_before_each_command(Stage& stage) {
  stage.admin->need({"DEBUG", "RELOAD"});
  stage.wrap(Layer::state, [&stage](Call call, const NextLayer& next) {
    stage.require({"DEBUG", "RELOAD"});
    return next(std::move(call));
  });
}

void replay_after_each_case(Stage& stage) {
  fs::path log;
  for (const fs::directory_entry& file :
       fs::recursive_directory_iterator(stage.admin->host().folder())) {
    log = file.path().extension() == ".aof" && file.path().stem().extension() != ".base"
              ? file.path()
              : log;
  }
  if (log.empty()) {
    throw Unsupported("the server wrote no append-only file in its data directory");
  }
  const hll::Command mark{"SET", "hllcheck:mark", ""};  // some servers refuse an empty file
  stage.admin->need(mark);
  stage.admin->need({"DEBUG", "LOADAOF"});
  // The server opens the file for appending, so truncating it makes each replay hold one case.
  stage.before_case.emplace_back([log] { fs::resize_file(log, 0); });
  stage.expect_copies("replay", ", after the AOF replay", [&stage, mark]() -> Client* {
    if (stage.current.plan->needs.has(Feature::sparse_limit)) {
      // A replay uses the current sparse limit, not the limit at the time of each write.
      return nullptr;
    }
    stage.send(mark);
    stage.require({"DEBUG", "LOADAOF"});
    return stage.client;
  });
}

void add_other_keys(Stage& stage) {
  hll::Command filling{"MSET"};
  for (int key = 0; key < kCrowdOfKeys; ++key) {
    filling.insert(filling.end(), {fmt::format("{{t}}other:{}", key), "x"});
  }
  stage.new_client("filler").need(filling);
}

void leave_keys_alone(Stage& stage) {
  stage.at_pause.emplace_back([&stage] {
    stage.fixture.flush();
    const LentTurn lent;
    pause_for(kIdleTime);
  });
}

bool has_been_idle(Stage& stage) {
  const hll::Reply idle =
      stage.client->ask({"OBJECT", "IDLETIME", *stage.current.keys_written.begin()});
  return idle.is_error() ? throw Unsupported("the server does not support OBJECT IDLETIME")
                         : idle.number >= 2;
}

}  // namespace

CircumstanceRecords key_circumstances() {
  return {
      named_with({.name = "long-key", .phrase = "with long key names", .share = 3},
                 std::string(1030, 'n')),
      named_with({.name = "binary-key", .phrase = "with binary key names"},
                 std::string("\0\r\n \xff", 5)),
      named_with({.name = "tagged-key", .phrase = "with a hash tag in the key names"}, "{user:1}:"),
      {.facts = {.name = "expiring",
                 .phrase = "on keys with an expiry",
                 .effect = "The keys keep their expiry.",
                 .traits = {Trait::adds_expiries},
                 .command = "EXPIRE"},
       .set_up = give_expiries,
       .witness = was_called("expire")},
      // The circumstances that conflict with it touch the keys first, which deletes the expired
      // values.
      {.facts =
           {.name = "expired",
            .phrase = "on keys whose earlier values have expired",
            .conflicts =
                "expiring watching watched tracked awaited reloaded replayed counted-on-replica",
            .share = 2,
            .command = "EXPIRE"},
       .start = {.with_debug = true},
       .set_up = let_keys_expire,
       .witness = has_grown("expired_keys")},
      {.facts = {.name = "restored",
                 .phrase = "on values that were created with RESTORE",
                 .command = "RESTORE"},
       .set_up = store_by_restore,
       .witness = {has_restored_a_value, true}},
      {.facts = {.name = "reloaded",
                 .phrase = "after a reload from an RDB file",
                 .traits = {Trait::masks, Trait::waits_for_the_disk},
                 .takes = "peer child",
                 .conflicts = "crowded",
                 .leads = {""},
                 .share = 1},
       .start = {.with_debug = true},
       .set_up = reload_before_each_command,
       .witness = was_called("debug")},
      {.facts = {.name = "replayed",
                 .phrase = "when an append-only file is replayed",
                 .effect = "The replayed values have the same bytes as the originals.",
                 .simpler = "append-only",
                 .takes = "keyspace peer child",
                 .conflicts = "crowded function append-only",
                 .leads = {""},
                 .share = 1,
                 .setting = "appendonly yes"},
       .start = {.flags = with_append_only_file().flags, .with_debug = true},
       .set_up = replay_after_each_case,
       .witness = was_called("debug")},
      {.facts = {.name = "crowded", .phrase = "in a database with many other keys"},
       .set_up = add_other_keys,
       .witness =
           [](Stage& stage) { return stage.client->need({"DBSIZE"}).number >= kCrowdOfKeys; }},
      {.facts = {.name = "idle",
                 .phrase = "on keys that have been idle for 2 seconds",
                 .traits = {Trait::slow, Trait::apart, Trait::pauses},
                 .conflicts = "*"},
       .set_up = leave_keys_alone,
       .witness = has_been_idle},
  };
}

}  // namespace hllcheck::harness
