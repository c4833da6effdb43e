// Transactions, scripts and functions.
#include <fmt/format.h>

#include "harness/circumstances/record.hpp"

namespace hllcheck::harness {
namespace {

constexpr const char* kCallOfArguments = "return redis.pcall((unpack or table.unpack)(ARGV))";
// Lua's unpack() fails on much longer lists.
constexpr std::size_t kMostScriptWords = 7900;

// In the arguments, each command is preceded by the number of its words.
constexpr const char* kCallsOfArguments =
    "local replies, at = {}, 1 "
    "while at <= #ARGV do "
    "local last = at + tonumber(ARGV[at]) "
    "replies[#replies + 1] = redis.pcall((unpack or table.unpack)(ARGV, at + 1, last)) "
    "at = last + 1 "
    "end "
    "return replies";

// One command that is refused while it is queued would abort a whole transaction.
bool is_sure_to_be_queued(const hll::Command& command) {
  const auto is = [&](std::string_view name, std::size_t words) {
    return command.size() == words && hll::same_word(command[0], name);
  };
  return (is_under_test(command) && command.size() > 1) || is("GET", 2) || is("SET", 3) ||
         is("RESTORE", 5) || is("EXPIRE", 3) || is("TTL", 2);
}

hll::Command script_of_all(const std::vector<hll::Command>& commands) {
  std::set<std::string> keys;
  hll::Command arguments;
  for (const hll::Command& command : commands) {
    const auto named = keys_of(command).value_or(std::span(command).subspan(1, 1));
    keys.insert(named.begin(), named.end());
    arguments.push_back(std::to_string(command.size()));
    extend(arguments, command);
  }
  hll::Command outer{"EVAL", kCallsOfArguments, std::to_string(keys.size())};
  extend(outer, keys);
  extend(outer, arguments);
  return outer;
}

// The reply to a command inside EXEC or a script. A command that was not queued keeps its own
// reply. If the outer reply is not an array of the right length, it stands for each command.
PendingReply reply_within(PendingReply own, PendingReply outer, std::size_t place,
                          std::size_t places) {
  return [=, own = std::move(own), outer = std::move(outer)]() -> hll::Reply& {
    if (own && own() != hll::Reply::status("QUEUED")) {
      return own();
    }
    return outer().elements.size() == places ? outer().elements[place] : outer();
  };
}

void require_transactions(Stage& stage) {
  stage.client->need({"MULTI"});
  stage.client->need({"EXEC"});
}

void call_in_transaction(Stage& stage) {
  require_transactions(stage);
  stage.wrap(Layer::transaction, [](Call call, const NextLayer& next) {
    Client& to = *call.to;
    to.queue({"MULTI"});
    to.queue({"PING"});
    PendingReply own = next(std::move(call));
    return reply_within(std::move(own), queue_on(to, {"EXEC"}), 1, 2);
  });
}

// `outer` is the command's first two words.
void call_through(Stage& stage, const hll::Command& outer) {
  const std::string key = stage.key_prefix + "hllcheck:never";
  stage.client->need({outer[0], outer[1], "1", key, "EXISTS", key});
  stage.wrap(Layer::script, [outer](Call call, const NextLayer& next) {
    if (call.command.size() <= kMostScriptWords) {
      const std::span<const std::string> keys = keys_of(call.command).value();
      hll::Command whole{outer[0], outer[1], std::to_string(keys.size())};
      extend(whole, keys);
      std::move(call.command.begin(), call.command.end(), std::back_inserter(whole));
      call.command = std::move(whole);
    }
    return next(std::move(call));
  });
}

void call_from_script(Stage& stage) { call_through(stage, {"EVAL", kCallOfArguments}); }

void call_from_resp3_script(Stage& stage) {
  if (stage.client->need({"EVAL", "return redis.setresp and 1 or 0", "0"}).number != 1) {
    throw Unsupported("the server does not support redis.setresp in scripts");
  }
  call_through(stage, {"EVAL", std::string("redis.setresp(3) ") + kCallOfArguments});
}

void call_from_function(Stage& stage) {
  stage.admin->need({"FUNCTION", "LOAD",
                     fmt::format("#!lua name=hllcheck\nredis.register_function('hllcheck_call', "
                                 "function(KEYS, ARGV) {} end)",
                                 kCallOfArguments)});
  call_through(stage, {"FCALL", "hllcheck_call"});
}

struct Batch {
  std::vector<hll::Command> commands;
  std::vector<PendingReply> replies;

  void send(Client& to, bool as_script) {
    std::vector<PendingReply> own(commands.size());
    if (!as_script) {
      to.queue({"MULTI"});
      std::transform(commands.begin(), commands.end(), own.begin(),
                     [&](const hll::Command& command) { return queue_on(to, command); });
    }
    const PendingReply outer =
        queue_on(to, as_script ? script_of_all(commands) : hll::Command{"EXEC"});
    for (PendingReply& one : own) {
      replies.push_back(reply_within(std::move(one), outer, replies.size(), own.size()));
    }
  }
};

// Consecutive commands are held back, and then sent in one transaction or one script.
void call_in_batches(Stage& stage, bool as_script) {
  const Wrapper joining = [&stage, as_script, open = std::make_shared<std::shared_ptr<Batch>>()](
                              Call call, const NextLayer& next) -> PendingReply {
    if (!is_sure_to_be_queued(call.command) ||
        (as_script && call.command.size() > kMostScriptWords)) {
      return next(std::move(call));
    }
    if (!stage.fixture.send_held_back) {
      *open = std::make_shared<Batch>();
      stage.fixture.send_held_back = [batch = *open, to = call.to, as_script] {
        batch->send(*to, as_script);
      };
    }
    (*open)->commands.push_back(std::move(call.command));
    return [batch = *open, place = (*open)->commands.size() - 1]() -> hll::Reply& {
      return batch->replies.at(place)();
    };
  };
  stage.wrap(Layer::script, joining);
  stage.wrap_others(Layer::script, joining);
  as_script ? call_from_script(stage) : require_transactions(stage);
}

// Each of these puts something between any two commands.
constexpr const char* kInterruptions =
    "resp3 watching inline unpipelined reply-off two-clients watched tracked subscribed reloaded "
    "counted-on-replica out-of-memory";

}  // namespace

CircumstanceRecords script_circumstances() {
  CircumstanceRecords all{
      {.facts =
           {.name = "transaction", .phrase = "inside MULTI", .takes = "multi", .command = "MULTI"},
       .set_up = call_in_transaction,
       .witness = was_called("exec")},
      {.facts = {.name = "one-transaction",
                 .phrase = "with many commands inside one MULTI",
                 .simpler = "transaction",
                 .takes = "multi caller",
                 .conflicts = kInterruptions,
                 .leads = {"replicated"},
                 .command = "MULTI"},
       .set_up = [](Stage& stage) { call_in_batches(stage, false); },
       .witness = was_called("exec")},
      {.facts = {.name = "script", .phrase = "from a script", .takes = "caller", .command = "EVAL"},
       .set_up = call_from_script,
       .witness = was_called("eval")},
      {.facts = {.name = "one-script",
                 .phrase = "with many commands in one script",
                 .simpler = "script",
                 .takes = "multi caller",
                 .conflicts = kInterruptions,
                 .leads = {""},
                 .command = "EVAL"},
       .set_up = [](Stage& stage) { call_in_batches(stage, true); },
       .witness = was_called("eval")},
      {.facts = {.name = "resp3-script",
                 .phrase = "from a script that uses RESP3",
                 .simpler = "script",
                 .takes = "caller",
                 .leads = {"database transaction"},
                 .command = "EVAL"},
       .set_up = call_from_resp3_script,
       .witness = was_called("eval")},
      {.facts = {.name = "function",
                 .phrase = "from a function called with FCALL",
                 .simpler = "script",
                 .takes = "caller",
                 .leads = {""},
                 .command = "FCALL"},
       .set_up = call_from_function,
       .witness = was_called("fcall")},
  };
  for (CircumstanceRecord& record : all) {
    record.facts.share = 1;
    record.facts.traits = {Trait::masks};
    if (record.facts.command != "MULTI") {
      record.facts.traits.push_back(Trait::through_lua);
    }
  }
  return all;
}

}  // namespace hllcheck::harness
