#include "harness/target/arranged_calls.hpp"

#include <set>

#include "harness/base/text.hpp"

namespace hllcheck {
namespace {

// Lua unpacks no more.
constexpr std::size_t kMostScriptWords = 7900;

// Each command among the arguments follows the number of its words.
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
    arguments.insert(arguments.end(), command.begin(), command.end());
  }
  hll::Command outer{"EVAL", kCallsOfArguments, std::to_string(keys.size())};
  outer.insert(outer.end(), keys.begin(), keys.end());
  outer.insert(outer.end(), arguments.begin(), arguments.end());
  return outer;
}

}  // namespace

bool is_under_test(const hll::Command& command) {
  return is_pf_command(command) && !hll::same_word(command[0], "PFDEBUG") &&
         !hll::same_word(command[0], "PFSELFTEST");
}

ArrangedCalls::ArrangedCalls(const Arrangement& arrangement, Duration patience) : it_(arrangement) {
  relay_.patience = patience;
}

ArrangedCalls::Call ArrangedCalls::add(Place place) {
  places_.push_back(place);
  return places_.size() - 1;
}

bool ArrangedCalls::joins_batch(const Connection& to, const hll::Command& command) const {
  return &to == it_.client &&
         (it_.has(Circumstance::one_transaction) ||
          (it_.has(Circumstance::one_script) && command.size() <= kMostScriptWords)) &&
         is_sure_to_be_queued(command);
}

ArrangedCalls::Call ArrangedCalls::add_to_batch(const hll::Command& command) {
  batch_.push_back(command);
  return add({.element = batch_.size() - 1});
}

void ArrangedCalls::send_batch() {
  if (batch_.empty()) {
    return;
  }
  const std::span<Place> places = std::span(places_).last(batch_.size());
  const bool is_script = it_.has(Circumstance::one_script);
  if (!is_script) {
    relay_.queue(*it_.client, {"MULTI"});
    for (Place& place : places) {
      place.own = relay_.queue(*it_.client, batch_[place.element]);
    }
  }
  const Relay::Ticket outer =
      relay_.queue(*it_.client, is_script ? script_of_all(batch_) : hll::Command{"EXEC"});
  for (Place& place : places) {
    place.outer = outer;
    place.elements = places.size();
  }
  batch_.clear();
}

ArrangedCalls::Call ArrangedCalls::send(Connection& to, const hll::Command& command) {
  if (joins_batch(to, command)) {
    return add_to_batch(command);
  }
  send_batch();
  return add({relay_.queue(to, command)});
}

// What followed it would meet faults that are no PF command's. Redis before 5.0 reads it while it
// loads, and aborts. Valkey 9.1.0 never answers a command that ends while its client is blocked.
void ArrangedCalls::send_last(const hll::Command& command) {
  send(*it_.client, command);
  relay_.flush(false);
}

hll::Command ArrangedCalls::through_lua(hll::Command command) const {
  if (!it_.circumstances.has_any(kScripted) || command.size() > kMostScriptWords) {
    return command;
  }
  const std::span<const std::string> keys = keys_of(command).value();
  const std::string preamble = it_.has(Circumstance::resp3_script) ? "redis.setresp(3) " : "";
  hll::Command outer = it_.has(Circumstance::function)
                           ? hll::Command{"FCALL", kCallingFunction}
                           : hll::Command{"EVAL", preamble + kCallOfArguments};
  outer.push_back(std::to_string(keys.size()));
  outer.insert(outer.end(), keys.begin(), keys.end());
  outer.insert(outer.end(), command.begin(), command.end());
  return outer;
}

// The replies of PF commands are the same in both protocols, and only they are read in RESP3.
void ArrangedCalls::switch_protocol(Connection& to, const char* version) {
  if (it_.has(Circumstance::resp3)) {
    relay_.queue_unanswered(to, {"CLIENT", "REPLY", "SKIP"});
    relay_.queue_unanswered(to, {"HELLO", version});
  }
}

ArrangedCalls::Call ArrangedCalls::call(Connection& to, const hll::Command& command) {
  using enum Circumstance;
  hll::Command sent = command;
  sent[0] = it_.has(lower_case) ? hllcheck::lower_case(sent[0]) : sent[0];
  if (joins_batch(to, sent)) {
    return add_to_batch(sent);
  }
  send_batch();
  sent = through_lua(std::move(sent));
  if (it_.has(watching) && command.size() > 1) {
    relay_.queue(to, {"WATCH", command[1]});
  }
  if (it_.has(unpipelined)) {
    relay_.flush();
  }
  switch_protocol(to, "3");
  Place place;
  if (it_.has(reply_off) && is_pf_write(command)) {
    relay_.queue_unanswered(to, {"CLIENT", "REPLY", "OFF"});
    relay_.queue_unanswered(to, sent, it_.has(inlined));
    relay_.queue(to, {"CLIENT", "REPLY", "ON"});
  } else if (it_.has(transaction)) {
    relay_.queue(to, {"MULTI"});
    relay_.queue(to, {"PING"});
    place = {relay_.queue(to, sent, it_.has(inlined)), relay_.queue(to, {"EXEC"}), 1, 2};
  } else {
    place.own = relay_.queue(to, sent, it_.has(inlined));
  }
  if (it_.has(unpipelined)) {
    relay_.flush(false);
  }
  switch_protocol(to, "2");
  if (it_.has(watching)) {
    relay_.queue(to, {"UNWATCH"});
  }
  return add(place);
}

void ArrangedCalls::flush() {
  send_batch();
  relay_.flush();
}

hll::Reply& ArrangedCalls::operator[](Call call) {
  const Place& place = places_.at(call);
  if (place.own && (!place.outer || relay_[*place.own] != hll::Reply::status("QUEUED"))) {
    return relay_[*place.own];
  }
  if (!place.outer) {
    return none_;
  }
  hll::Reply& outer = relay_[*place.outer];
  return outer.elements.size() == place.elements ? outer.elements[place.element] : outer;
}

}  // namespace hllcheck
