#include <fmt/format.h>

#include <random>

#include "conformance/spec/requirements/topics.hpp"
#include "harness/base/text.hpp"
#include "harness/fixture/replication.hpp"
#include "harness/judge/contrast.hpp"

namespace hllcheck::conformance {
namespace {

struct KeyedCall {
  hll::Command command;
  std::size_t first_key;
  std::size_t keys;

  [[nodiscard]] hll::Command with_keys(const std::function<std::string(std::size_t)>& key) const {
    hll::Command filled = command;
    for (std::size_t i = 0; i < keys; ++i) {
      filled[first_key + i] = key(i);
    }
    return filled;
  }
};

std::vector<KeyedCall> keyed_calls(const CheckContext& context) {
  std::vector<KeyedCall> calls;
  for (std::size_t arguments = 1; arguments <= 4; ++arguments) {
    for (const std::string name : {"PFADD", "PFCOUNT", "PFMERGE"}) {
      calls.push_back({hll::Command(arguments + 1, "x"), 1, name == "PFADD" ? 1 : arguments});
      calls.back().command[0] = name;
    }
  }
  if (context.has(Feature::pfdebug)) {
    calls.push_back({{"PFDEBUG", "ENCODING", ""}, 2, 1});
  }
  return calls;
}

std::string sorted_words(const hll::Reply& list, std::string_view prefix) {
  std::vector<std::string> words;
  for (const hll::Reply& item : list.elements) {
    if (lower_case(item.text).starts_with(prefix)) {
      words.push_back(lower_case(item.text));
    }
  }
  std::sort(words.begin(), words.end());
  return list.is_error() ? show(list) : abridged(joined(words, " "), 200);
}

void expect_words(CheckContext& context, const std::string& expected, const std::string& actual) {
  context.fixture().verify(expected == actual, Kind::reply, expected,
                           actual.empty() ? "an empty list" : actual);
}

void check_categories(CheckContext& context) {
  Client& client = context.start();
  expect_words(context,
               context.has(Feature::pfdebug) ? "pfadd pfcount pfdebug pfmerge pfselftest"
                                             : "pfadd pfcount pfmerge",
               sorted_words(client.need({"ACL", "CAT", "hyperloglog"}), ""));
  expect_words(context, "pfcount", sorted_words(client.need({"ACL", "CAT", "read"}), "pf"));
}

void expect_no_permission(Client& client, const hll::Command& command) {
  try {
    client.expect(command, hll::Reply::error("NOPERM"));
  } catch (Mismatch& mismatch) {
    if (mismatch.signature.kind == Kind::reply && mismatch.signature.field == kAcceptanceField) {
      mismatch.signature = {.command = label_of(command), .field = std::string(kPastAclField)};
    }
    throw;
  }
}

void check_key_patterns(CheckContext& context) {
  Client& admin = context.start("admin");
  std::random_device chance;
  const std::string password =
      fmt::format("{:x}{:x}{:x}{:x}", chance(), chance(), chance(), chance());
  const std::string user = fmt::format("hllcheck-{:08x}", chance());
  const std::string mine = admin.host().key_prefix() + "mine";
  admin.undo_with({"ACL", "DELUSER", user});
  admin.need({"ACL", "SETUSER", user, "on", ">" + password, "~" + mine, "+pfadd", "+pfcount",
              "+pfmerge", context.has(Feature::pfdebug) ? "+pfdebug" : "+pfadd"});
  Client& client = context.fixture().join(admin, "user");
  client.need({"AUTH", user, password});
  const std::string theirs = admin.key("theirs");
  admin.need({"PFADD", theirs, "a"});
  for (const KeyedCall& call : keyed_calls(context)) {
    for (std::size_t foreign = 0; foreign < call.keys; ++foreign) {
      expect_no_permission(client, call.with_keys([&](std::size_t i) {
        return i == foreign ? theirs : admin.key("mine");
      }));
    }
    const hll::Reply own =
        client.ask(call.with_keys([&](std::size_t) { return admin.key("mine"); }));
    context.fixture().verify(!own.is_error(), Kind::reply, "no error on the user's own keys",
                             show(own));
  }
}

void check_getkeys(CheckContext& context) {
  Client& client = context.start();
  client.need({"COMMAND", "GETKEYS", "GET", "k"});
  for (const KeyedCall& call : keyed_calls(context)) {
    std::vector<std::string> keys;
    hll::Command question =
        call.with_keys([&](std::size_t i) { return keys.emplace_back("k" + std::to_string(i)); });
    question.insert(question.begin(), {"COMMAND", "GETKEYS"});
    expect_words(context, joined(keys, " "), sorted_words(client.ask(question), ""));
  }
}

void check_slots(CheckContext& context) {
  Client* node = nullptr;
  try {
    node = &context.start("node", {.in_cluster = true});
  } catch (const StartFailure& failure) {
    if (!failure.refuses("--cluster")) {
      throw;
    }
    throw Unsupported("the server does not start with --cluster-enabled yes");
  }
  form_cluster(context.fixture(), {node});
  for (const KeyedCall& call : keyed_calls(context)) {
    for (std::size_t apart = 0; apart < call.keys && call.keys > 1; ++apart) {
      node->expect(call.with_keys([&](std::size_t i) { return i == apart ? "{b}k" : "{a}k"; }),
                   hll::Reply::error("CROSSSLOT"));
    }
    const hll::Reply reply =
        node->ask(call.with_keys([](std::size_t i) { return "{a}k" + std::to_string(i); }));
    context.fixture().verify(!reply.is_error(), Kind::reply, "no error for keys in the same slot",
                             show(reply));
  }
}

}  // namespace

Requirements access_requirements() {
  return {
      {"category",
       "The ACL category @hyperloglog contains exactly the PF commands, and PFCOUNT is the only PF "
       "command in @read.",
       check_categories,
       {},
       "Redis 6.0 and later"},
      {"key-patterns",
       "The server checks every key of a PF command against the ACL user's key patterns, for any "
       "number of arguments.",
       check_key_patterns,
       {},
       "Redis 6.0 and later"},
      {"getkeys",
       "COMMAND GETKEYS lists all the keys of a PF command, for any number of arguments.",
       check_getkeys},
      {.id = "cluster-slots",
       .sentence = "In a cluster, PFCOUNT and PFMERGE reply with CROSSSLOT for keys in different "
                   "slots, and accept keys that share a hash tag.",
       .check = check_slots,
       .versions = "Redis 3.0 and later",
       .is_long = true},
  };
}

}  // namespace hllcheck::conformance
