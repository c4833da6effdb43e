#include "harness/target/arranged_run.hpp"

#include <set>

#include "harness/base/text.hpp"
#include "harness/case/indirect.hpp"
#include "harness/target/effects.hpp"
#include "harness/target/relay.hpp"
#include "hll/hll.hpp"

namespace hllcheck {
namespace {

using Ticket = Relay::Ticket;

// Lua unpacks no more.
constexpr std::size_t kMostScriptWords = 7900;
// Far off, and far from any that a case sets.
constexpr std::int64_t kArrangedExpiry = 700'000;

// Only these are sent in the way that the circumstances ask for; the rest prepares or reads back.
bool is_under_test(const hll::Command& command) {
  return is_pf_command(command) && !hll::same_word(command[0], "PFDEBUG") &&
         !hll::same_word(command[0], "PFSELFTEST");
}

struct Call {
  /// Empty under CLIENT REPLY OFF.
  std::optional<Ticket> reply;
  std::optional<Ticket> exec;
};

// Where all that belongs to one exchange will be.
struct Tickets {
  Call call;
  std::optional<Call> on_replica;
  std::optional<Ticket> cache_byte;
  std::optional<Ticket> watcher_exec;
  std::optional<Ticket> expire;
  std::optional<Ticket> ttl;
};

class ArrangedRun {
  using enum Circumstance;

 public:
  ArrangedRun(Arrangement& arrangement, const TargetFacts& facts, const Plan& plan)
      : it_(arrangement), client_(*arrangement.client), facts_(facts), plan_(plan) {}

  Transcript run(std::size_t count, const SendOptions& sending) && {
    relay_.patience = patience_for(Exchanges(plan_.exchanges).first(count), sending.patience);
    begin_case();
    std::size_t blamed = 0;
    for (std::size_t at = 0; at < count && !relay_.failure; ++at) {
      tickets_.push_back(send(plan_.exchanges[at].command));
      if (sending.stepwise) {
        settle();
      }
      blamed = relay_.failure || is_pf_command(plan_.exchanges[at].command) ? at : blamed;
    }
    const bool may_pin = sending.stepwise;
    std::size_t answered = relay_.failure ? blamed : count;
    const std::vector<Copy> copies = read_copies();
    clean_up();
    settle();
    answered = relay_.failure && !may_pin ? 0 : answered;
    for (std::size_t at = 0; at < answered; ++at) {
      take_reply(at);
    }
    if (relay_.failure) {
      transcript_.failure = diagnosis();
      transcript_.failure->exchange = may_pin ? std::optional(blamed) : std::nullopt;
    } else {
      check_effects();
      check_copies(copies);
      empty_append_only_file();
    }
    return std::move(transcript_);
  }

 private:
  /// A key as the server has it, and as its replica or a replay has it.
  struct Copy {
    std::string key;
    Ticket original = 0;
    Ticket copy = 0;
  };

  void settle() {
    relay_.flush();
    if (const std::string report = it_.server->sanitizer_report();
        !relay_.failure && !report.empty()) {
      relay_.failure = undefined_behaviour_in(report);
    }
  }

  Failure diagnosis() {
    if (relay_.failure->type == Failure::Type::undefined_behaviour) {
      return *relay_.failure;
    }
    if (std::optional<Failure> death = it_.peer ? it_.peer->death() : std::nullopt) {
      death->detail += " (the replica)";
      return *death;
    }
    return (relay_.current() == it_.on_replica ? it_.peer : it_.server)->diagnose(*relay_.failure);
  }

  void begin_case() {
    if (it_.has(expired)) {
      hll::Value old;
      old.add("expired");
      const std::string bytes = hll::serialize(old);
      for (const std::string& key : plan_.keys) {
        relay_.queue(client_, {"SET", it_.key_prefix + key, bytes, "PX", "1"});
      }
      relay_.queue(client_, {"DEBUG", "SLEEP", "0.0021"});
    }
    mark_events();
  }

  void mark_events() {
    if (it_.has(subscribed)) {
      relay_.queue(client_, {"PUBLISH", kEventMark, ""});
    }
  }

  void wait_for_replica() {
    relay_.queue(client_, {"SET", it_.key_prefix + "hllcheck:mark", ""});
    relay_.queue(client_, {"WAIT", "1", "0"});
  }

  Tickets send(hll::Command command) {
    // Its last word stands where a key would, and must get no prefix.
    if (command.size() == 3 && hll::same_word(command[0], "PFDEBUG") &&
        hll::same_word(command[1], "SIMD")) {
      return {{relay_.queue(it_.server->connection(), command)}};
    }
    command = with_key_prefix(std::move(command), it_.key_prefix);
    if (is_under_test(command)) {
      return send_under_test(command);
    }
    if (it_.has(restored) && command.size() == 3 && hll::same_word(command[0], "SET")) {
      command = {"RESTORE", command[1], "0", restore_payload(command[2]), "REPLACE"};
    }
    if (it_.on_replica != nullptr && feature_needed(command) == Feature::sparse_limit) {
      wait_for_replica();  // settings are not replicated
      relay_.queue(*it_.on_replica, command);
    }
    return {{relay_.queue(client_, command)}};
  }

  Tickets send_under_test(const hll::Command& command) {
    Tickets tickets;
    const std::span<const std::string> keys = keys_of(command).value();
    const bool is_count = !is_pf_write(command);
    if (it_.has(reloaded)) {
      relay_.queue(client_, {"DEBUG", "RELOAD"});
    }
    for (auto key = keys.rbegin(); it_.has(expiring) && key != keys.rend(); ++key) {
      const std::int64_t seconds = *key == keys[0] ? kArrangedExpiry : 2 * kArrangedExpiry;
      tickets.expire = relay_.queue(client_, {"EXPIRE", *key, std::to_string(seconds)});
    }
    if (it_.has(counted_on_replica) && is_count) {
      wait_for_replica();
      tickets.on_replica = call(*it_.on_replica, command);
    }
    if (it_.has(watched) && !keys.empty()) {
      if (is_count && keys.size() == 1 && facts_.features.has(Feature::dump)) {
        tickets.cache_byte = relay_.queue(*it_.watcher, {"GETRANGE", keys[0], "15", "15"});
      }
      relay_.queue(*it_.watcher, {"UNWATCH"});
      relay_.queue(*it_.watcher, {"WATCH", keys[0]});
    }
    if (it_.has(out_of_memory) && is_count) {
      relay_.queue(client_, {"CONFIG", "SET", "maxmemory", "1"});
    }
    tickets.call = call(is_count ? client_ : *it_.writer, command);
    if (it_.has(out_of_memory) && is_count) {
      relay_.queue(client_, {"CONFIG", "SET", "maxmemory", "0"});
    }
    if (it_.has(watched) && !keys.empty()) {
      relay_.queue(*it_.watcher, {"MULTI"});
      tickets.watcher_exec = relay_.queue(*it_.watcher, {"EXEC"});
    }
    if (tickets.expire) {
      tickets.ttl = relay_.queue(client_, {"TTL", keys[0]});
    }
    mark_events();
    return tickets;
  }

  [[nodiscard]] hll::Command as_sent(hll::Command command) const {
    command[0] = it_.has(lower_case) ? hllcheck::lower_case(command[0]) : command[0];
    if (!it_.circumstances.has_any(kScripted) || command.size() > kMostScriptWords) {
      return command;
    }
    const std::span<const std::string> keys = keys_of(command).value();
    const std::string preamble = it_.has(resp3_script) ? "redis.setresp(3) " : "";
    hll::Command outer = it_.has(function) ? hll::Command{"FCALL", kCallingFunction}
                                           : hll::Command{"EVAL", preamble + kCallOfArguments};
    outer.push_back(std::to_string(keys.size()));
    outer.insert(outer.end(), keys.begin(), keys.end());
    outer.insert(outer.end(), command.begin(), command.end());
    return outer;
  }

  // The replies of PF commands are the same in both protocols, and only they are read in RESP3.
  void switch_protocol(Connection& to, const char* version) {
    if (it_.has(resp3)) {
      relay_.queue_unanswered(to, {"CLIENT", "REPLY", "SKIP"});
      relay_.queue_unanswered(to, {"HELLO", version});
    }
  }

  Call call(Connection& to, const hll::Command& command) {
    Call made;
    if (it_.has(unpipelined)) {
      relay_.flush();
    }
    switch_protocol(to, "3");
    if (it_.has(reply_off) && is_pf_write(command)) {
      relay_.queue_unanswered(to, {"CLIENT", "REPLY", "OFF"});
      relay_.queue_unanswered(to, as_sent(command));
      relay_.queue(to, {"CLIENT", "REPLY", "ON"});
    } else if (it_.has(transaction)) {
      relay_.queue(to, {"MULTI"});
      relay_.queue(to, {"PING"});
      made.reply = relay_.queue(to, as_sent(command));
      made.exec = relay_.queue(to, {"EXEC"});
    } else {
      made.reply = relay_.queue(to, as_sent(command));
    }
    if (it_.has(unpipelined)) {
      relay_.flush(false);
    }
    switch_protocol(to, "2");
    return made;
  }

  std::vector<Copy> read_copies() {
    // A replay runs under the last sparse limit, and not under that of its time.
    const bool replays = it_.has(replayed) && !plan_.needs.has(Feature::sparse_limit);
    std::vector<Copy> copies;
    if (!replays && it_.on_replica == nullptr) {
      return copies;
    }
    std::set<std::string> keys;
    for (const Exchange& exchange : Exchanges(plan_.exchanges).first(tickets_.size())) {
      if (is_under_test(exchange.command) && exchange.command.size() > 1 &&
          keys.insert(exchange.command[1]).second) {
        copies.push_back({exchange.command[1]});
      }
    }
    const auto read = [&](Connection& from, const std::string& key) {
      const std::string name = it_.key_prefix + key;
      return relay_.queue(from, {facts_.features.has(Feature::dump) ? "GET" : "PFCOUNT", name});
    };
    for (Copy& one : copies) {
      one.original = read(client_, one.key);
    }
    if (replays) {
      relay_.queue(client_, {"SET", it_.key_prefix + "hllcheck:mark", ""});
      relay_.queue(client_, {"DEBUG", "LOADAOF"});
    } else {
      wait_for_replica();
    }
    for (Copy& one : copies) {
      one.copy = read(replays ? client_ : *it_.on_replica, one.key);
    }
    return copies;
  }

  void clean_up() {
    for (const Exchange& step : settings_to_restore(plan_, facts_.sparse_limit)) {
      send(step.command);
    }
    hll::Command removal{"DEL", "k"};
    removal.insert(removal.end(), plan_.keys.begin(), plan_.keys.end());
    send(removal);
  }

  // Each replay then holds one case. The server only appends, so it goes on at the start.
  void empty_append_only_file() const {
    if (std::error_code ignored; it_.has(replayed)) {
      fs::resize_file(it_.append_only_file, 0, ignored);
    }
  }

  hll::Reply reply_of(const Call& made) {
    hll::Reply reply = made.reply ? std::move(relay_[*made.reply]) : hll::Reply{};
    if (!made.exec || reply != hll::Reply::status("QUEUED")) {
      return reply;
    }
    hll::Reply& all = relay_[*made.exec];
    return std::move(all.elements.size() == 2 ? all.elements[1] : all);
  }

  void take_reply(std::size_t at) {
    const Tickets& tickets = tickets_[at];
    const hll::Command& command = plan_.exchanges[at].command;
    const hll::Reply& reply = transcript_.replies.emplace_back(
        reply_of(tickets.on_replica && !copies_may_differ_ ? *tickets.on_replica : tickets.call));
    // What a failing write did before its error is passed on to nobody.
    copies_may_differ_ = copies_may_differ_ || (is_pf_write(command) && reply.is_error() &&
                                                reply.error_code() != "WRONGTYPE");
  }

  // Up to the next mark.
  std::vector<std::string> next_events() {
    std::vector<std::string> events;
    for (std::vector<hll::Reply> message; !transcript_.failure; message.clear()) {
      const auto outcome = it_.subscriber->exchange("", {1, {}, relay_.patience}, message);
      if (outcome != Connection::Outcome::done) {
        transcript_.failure = failure_of(*it_.subscriber, outcome, relay_.patience);
      } else if (const auto& parts = message[0].elements; parts.size() != 4) {
        events.push_back(show(message[0]));
      } else if (parts[2].text == kEventMark) {
        break;
      } else {
        events.push_back(parts[2].text + " " + parts[3].text);
      }
    }
    return events;
  }

  SeenEffects effects_at(std::size_t at) {
    const Tickets& tickets = tickets_[at];
    const hll::Command& command = plan_.exchanges[at].command;
    const hll::Reply& reply = transcript_.replies[at];
    SeenEffects seen{.is_write = is_pf_write(command) && reply != hll::Reply::integer(0)};
    if (tickets.cache_byte) {
      const std::string& byte = relay_[*tickets.cache_byte].text;
      seen.caches_count = byte.size() == 1 && static_cast<unsigned char>(byte[0]) >= 0x80;
    } else if (!is_pf_write(command) && command.size() == 2) {
      seen.caches_count.reset();
    }
    if (tickets.watcher_exec) {
      seen.aborted_watch = relay_[*tickets.watcher_exec].type == hll::Reply::Type::nil;
    }
    if (tickets.ttl) {
      const std::int64_t left = relay_[*tickets.ttl].number;
      seen.had_expiry = relay_[*tickets.expire].number == 1;
      seen.has_expiry = *seen.had_expiry
                            ? left > kArrangedExpiry - 3600 && left <= kArrangedExpiry + 1
                            : left >= 0;
    }
    if (it_.has(subscribed)) {
      const char* number = it_.has(database) ? "1" : (it_.has(last_database) ? "15" : "0");
      seen.events = next_events();
      seen.due_event = std::string("__keyevent@") + number + "__:pfadd " + it_.key_prefix +
                       (command.size() > 1 ? command[1] : "");
    }
    return seen;
  }

  void check_effects() {
    if (it_.has(subscribed)) {
      next_events();  // those of the last case's replay
    }
    for (std::size_t at = 0; at < tickets_.size(); ++at) {
      if (!is_under_test(plan_.exchanges[at].command)) {
        continue;
      }
      const std::optional<Contrast> wrong = first_wrong_effect(effects_at(at));
      if (wrong && !transcript_.wrong_effect && !transcript_.replies[at].is_error()) {
        transcript_.wrong_effect = {at, *wrong};
      }
    }
  }

  // The last command on the key that can explain it.
  [[nodiscard]] std::size_t blamed_for(const std::string& key, bool takes_a_write) const {
    std::optional<std::size_t> blamed;
    for (std::size_t at = 0; at < tickets_.size(); ++at) {
      const hll::Command& command = plan_.exchanges[at].command;
      if (is_under_test(command) && command.size() > 1 && command[1] == key &&
          (!blamed || !takes_a_write || is_pf_write(command))) {
        blamed = at;
      }
    }
    return blamed.value();
  }

  void check_copies(const std::vector<Copy>& copies) {
    for (const Copy& one : copies) {
      std::optional<Contrast> wrong =
          contrast_stored(one.key, relay_[one.original], relay_[one.copy]);
      if (wrong && !copies_may_differ_ && !transcript_.wrong_effect) {
        wrong->field = it_.has(replayed) ? "replay" : "replica";
        wrong->actual += it_.has(replayed) ? ", after the replay" : ", on the replica";
        transcript_.wrong_effect = {blamed_for(one.key, wrong->kind != Kind::bytes), *wrong};
      }
    }
  }

  Arrangement& it_;
  Connection& client_;
  const TargetFacts& facts_;
  const Plan& plan_;
  Relay relay_;
  std::vector<Tickets> tickets_;
  Transcript transcript_;
  bool copies_may_differ_ = false;
};

}  // namespace

Transcript run_arranged(Arrangement& arrangement, const TargetFacts& facts, const Plan& plan,
                        std::size_t count, const SendOptions& sending) {
  return ArrangedRun(arrangement, facts, plan).run(count, sending);
}

}  // namespace hllcheck
