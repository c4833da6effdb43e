// What the server is doing meanwhile.
#include "harness/circumstances/record.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck::harness {
namespace {

// The child sleeps at its first key for as long as the server lives.
auto with_child(const char* command, const char* field) {
  return [=](Stage& stage) {
    const auto is_zero = [&](const char* name) {
      return stage.admin->info("persistence", name) != "1";
    };
    stage.fixture.wait_until(
        "the server's previous background save or AOF rewrite did not finish",
        [&] { return is_zero("rdb_bgsave_in_progress") && is_zero("aof_rewrite_in_progress"); });
    stage.admin->need({"CONFIG", "SET", "rdb-key-save-delay", "2000000000"});
    stage.admin->need({"SET", "{t}hllcheck:saved", "x"});
    stage.admin->need({command});
    stage.fixture.wait_until("the server did not start the background save or AOF rewrite",
                             [&] { return !is_zero(field); });
  };
}

// Defragmentation moves only allocations in mostly empty pages. So each value is created among
// copies, which are deleted at the pause. Every key that is then moved belongs to the case.
void defragment_at_the_pause(Stage& stage) {
  constexpr int kCopies = 12;
  const auto copies = std::make_shared<hll::Command>();
  const Wrapper among_copies = [&stage, copies](Call call, const NextLayer& next) {
    const bool makes_a_value = call.is_write || hll::same_word(call.command[0], "SET");
    for (int copy = 0; copy < kCopies && makes_a_value && !stage.current.has_paused; ++copy) {
      hll::Command same = call.command;
      same[1] = copies->emplace_back(same[1] + ":copy" + std::to_string(copy));
      call.to->queue(same);
    }
    return next(std::move(call));
  };
  const auto remove_copies = [&stage, copies] {
    copies->insert(copies->begin(), {"DEL", stage.key_prefix + "hllcheck:never"});
    stage.client->queue(std::exchange(*copies, {}));
  };
  stage.wrap(Layer::state, among_copies);
  stage.wrap_others(Layer::state, among_copies);
  stage.admin->need({"CONFIG", "SET", "activedefrag", "no"});
  stage.at_pause.emplace_back([&stage, remove_copies] {
    remove_copies();
    const std::string moved = stage.admin->info("stats", "active_defrag_key_hits");
    stage.admin->need({"CONFIG", "SET", "activedefrag", "yes"});
    const LentTurn lent;
    // The server decides once a second whether to begin.
    for (const Deadline deadline = after(Duration(4000));
         Clock::now() < deadline &&
         stage.admin->info("stats", "active_defrag_key_hits") == moved;) {
      pause_for(Duration(20));
    }
  });
  stage.after_case.emplace_back([&stage, remove_copies] {
    remove_copies();
    stage.admin->need({"CONFIG", "SET", "activedefrag", "no"});
  });
}

// Before Redis 8, I/O threads sleep until replies for several clients are pending at once.
hll::Command add_listeners_that_wake_threads(Stage& stage) {
  for (int listeners = 0; listeners < 5; ++listeners) {
    stage.new_client("listener").need({"SUBSCRIBE", "wake"});
  }
  stage.admin->ask({"CONFIG", "SET", "events-per-io-thread", "0"});
  stage.admin->ask({"CONFIG", "SET", "io-threads-always-active", "yes"});
  return {"PUBLISH", "wake", ""};
}

void wake_threads_for_each_case(Stage& stage) {
  stage.before_case.emplace_back(
      [&stage, waking = add_listeners_that_wake_threads(stage)] { stage.require(waking); });
}

// Others send PF commands at the same moment, so that threads read and answer the case's too.
void keep_threads_busy(Stage& stage) {
  std::vector<Client*> others;
  while (others.size() < 4) {
    others.push_back(&stage.new_client("busy client"));
  }
  stage.wrap(Layer::pacing, [&stage, others, waking = add_listeners_that_wake_threads(stage)](
                                Call call, const NextLayer& next) {
    stage.require(waking);
    for (Client* other : others) {
      other->send_all({{"PFADD", "hllcheck:busy", std::to_string(stage.current.exchange)}});
    }
    PendingReply reply = next(std::move(call));
    stage.require(waking);
    for (Client* other : others) {
      other->take_replies(1);
    }
    return reply;
  });
}

HostOptions with_io_threads() {
  return {.flags = {"--io-threads", "2", "--io-threads-do-reads", "yes"}};
}

}  // namespace

CircumstanceRecords background_circumstances() {
  return {
      {.facts =
           {.name = "saving", .phrase = "during BGSAVE", .takes = "child", .command = "BGSAVE"},
       .set_up = with_child("BGSAVE", "rdb_bgsave_in_progress"),
       .witness = reports("rdb_bgsave_in_progress", "1")},
      {.facts = {.name = "rewriting",
                 .phrase = "during BGREWRITEAOF",
                 .simpler = "saving",
                 .takes = "child",
                 .share = 4,
                 .command = "BGREWRITEAOF"},
       .set_up = with_child("BGREWRITEAOF", "aof_rewrite_in_progress"),
       .witness = reports("aof_rewrite_in_progress", "1")},
      {.facts = {.name = "defrag",
                 .phrase = "on values that active defragmentation has moved",
                 .traits = {Trait::apart, Trait::pauses},
                 .setting = "activedefrag yes"},
       .settings = {{"activedefrag", "yes"},
                    {"active-defrag-ignore-bytes", "1"},
                    {"active-defrag-threshold-lower", "0"},
                    {"active-defrag-cycle-max", "75"},
                    {"active-defrag-cycle-min", "50"},
                    {"hz", "100"}},
       .set_up = defragment_at_the_pause,
       .witness = has_grown("active_defrag_key_hits")},
      // The threads spin while several clients get messages, which slows those circumstances.
      {.facts = {.name = "io-threads",
                 .phrase = "with I/O threads",
                 .slowed_by = "monitored subscribed tracked replicated counted-on-replica",
                 .share = 2,
                 .setting = "io-threads above 1"},
       .start = with_io_threads(),
       .set_up = wake_threads_for_each_case,
       .witness = has_grown("io_threaded_writes_processed")},
      {.facts = {.name = "busy-io-threads",
                 .phrase = "while I/O threads serve other clients too",
                 .simpler = "io-threads",
                 .traits = {Trait::apart},
                 .conflicts = "*",
                 .setting = "io-threads above 1"},
       .start = with_io_threads(),
       .set_up = keep_threads_busy,
       .witness = has_grown("io_threaded_reads_processed")},
  };
}

}  // namespace hllcheck::harness
