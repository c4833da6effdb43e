#include "harness/target/arranged_run.hpp"

#include "harness/case/indirect.hpp"
#include "harness/target/arrange_clients.hpp"
#include "harness/target/arranged_copies.hpp"
#include "harness/target/effects.hpp"
#include "hll/hll.hpp"

namespace hllcheck {
namespace {

constexpr std::size_t kMostKeysAwaited = 64;

class ArrangedRun {
  using enum Circumstance;

 public:
  ArrangedRun(Arrangement& arrangement, const TargetFacts& facts, const Plan& plan,
              Duration patience)
      : it_(arrangement),
        client_(*arrangement.client),
        facts_(facts),
        plan_(plan),
        calls_(arrangement, patience),
        effects_(arrangement, facts, calls_),
        copies_(arrangement, facts, calls_) {}

  Transcript run(Exchanges exchanges, bool stepwise) && {
    std::optional<Failure>& failure = calls_.failure();
    const std::unique_ptr<Connection> blocked = block_a_client();
    let_keys_expire();
    std::size_t blamed = 0;
    for (std::size_t at = 0; at < exchanges.size() && !failure; ++at) {
      sent_.push_back(send(at, exchanges[at].command));
      if (stepwise) {
        settle();
      }
      blamed = failure || is_pf_command(exchanges[at].command) ? at : blamed;
    }
    const std::size_t answered = failure ? blamed : exchanges.size();
    copies_.read(plan_, exchanges.first(sent_.size()));
    clean_up();
    settle();
    take_replies(exchanges.first(failure && !stepwise ? 0 : answered));
    if (failure) {
      transcript_.failure = diagnosis(*failure);
      transcript_.failure->exchange = stepwise ? std::optional(blamed) : std::nullopt;
    } else {
      effects_.judge(transcript_);
      copies_.judge(exchanges.first(transcript_.replies.size()), transcript_);
      copies_.empty_append_only_file();
    }
    return std::move(transcript_);
  }

 private:
  struct Sent {
    ArrangedCalls::Call call = 0;
    std::optional<ArrangedCalls::Call> on_replica;
  };

  void settle() {
    calls_.flush();
    if (const std::string report = it_.server->sanitizer_report();
        !calls_.failure() && !report.empty()) {
      calls_.failure() = undefined_behaviour_in(report);
    }
  }

  Failure diagnosis(const Failure& seen) {
    if (seen.type == Failure::Type::undefined_behaviour) {
      return seen;
    }
    if (std::optional<Failure> death = it_.peer ? it_.peer->death() : std::nullopt) {
      death->detail += it_.has(writable_replica) ? " (the primary)" : " (the replica)";
      return *death;
    }
    return (calls_.relay().current() == it_.on_replica ? it_.peer : it_.server)->diagnose(seen);
  }

  [[nodiscard]] std::unique_ptr<Connection> block_a_client() const {
    std::vector<std::string> keys;
    for (std::size_t at = 0; it_.has(awaited) && at < std::min(plan_.keys.size(), kMostKeysAwaited);
         ++at) {
      keys.push_back(it_.key_prefix + plan_.keys[at]);
    }
    return keys.empty() ? nullptr : blocked_on(it_, keys);
  }

  void let_keys_expire() {
    if (it_.has(expired)) {
      hll::Value old;
      old.add("expired");
      const std::string bytes = hll::serialize(old);
      for (const std::string& key : plan_.keys) {
        calls_.send(client_, {"SET", it_.key_prefix + key, bytes, "PX", "1"});
      }
      calls_.send(client_, {"DEBUG", "SLEEP", "0.0021"});
    }
  }

  Sent send(std::size_t exchange, const hll::Command& command) {
    return is_under_test(command)
               ? send_under_test(exchange, with_key_prefix(command, it_.key_prefix))
               : Sent{send_other(command)};
  }

  ArrangedCalls::Call send_other(hll::Command command) {
    // Its last word stands where a key would, and must get no prefix.
    if (command.size() == 3 && hll::same_word(command[0], "PFDEBUG") &&
        hll::same_word(command[1], "SIMD")) {
      return calls_.send(it_.admin(), command);
    }
    command = with_key_prefix(std::move(command), it_.key_prefix);
    if (it_.has(restored) && command.size() == 3 && hll::same_word(command[0], "SET")) {
      command = {"RESTORE", command[1], "0", restore_payload(command[2]), "REPLACE"};
    }
    if (it_.on_replica != nullptr && feature_needed(command) == Feature::sparse_limit) {
      copies_.wait_for_replica();  // settings are not replicated
      calls_.send(*it_.on_replica, command);
    }
    return calls_.send(client_, command);
  }

  Sent send_under_test(std::size_t exchange, const hll::Command& command) {
    Sent sent;
    const bool is_count = !is_pf_write(command);
    if (it_.has(reloaded)) {
      calls_.send_last({"DEBUG", "RELOAD"});
    }
    effects_.before(exchange, command);
    if (it_.has(counted_on_replica) && is_count) {
      copies_.wait_for_replica();
      sent.on_replica = calls_.call(*it_.on_replica, command);
    }
    if (it_.has(out_of_memory) && is_count) {
      calls_.send(client_, {"CONFIG", "SET", "maxmemory", "1"});
    }
    sent.call = calls_.call(is_count ? client_ : *it_.writer, command);
    if (it_.has(out_of_memory) && is_count) {
      calls_.send(client_, {"CONFIG", "SET", "maxmemory", "0"});
    }
    effects_.after();
    return sent;
  }

  void clean_up() {
    for (const Exchange& step : settings_to_restore(plan_, facts_.sparse_limit)) {
      send_other(step.command);
    }
    hll::Command removal{"DEL", "k"};
    removal.insert(removal.end(), plan_.keys.begin(), plan_.keys.end());
    send_other(removal);
  }

  void take_replies(Exchanges answered) {
    bool copies_may_differ = false;
    for (std::size_t at = 0; at < answered.size(); ++at) {
      const Sent& sent = sent_[at];
      transcript_.replies.push_back(
          calls_[sent.on_replica && !copies_may_differ ? *sent.on_replica : sent.call]);
      copies_may_differ =
          copies_may_differ || is_failed_write(answered[at].command, transcript_.replies.back());
    }
  }

  Arrangement& it_;
  Connection& client_;
  const TargetFacts& facts_;
  const Plan& plan_;
  ArrangedCalls calls_;
  EffectCheck effects_;
  CopyCheck copies_;
  std::vector<Sent> sent_;
  Transcript transcript_;
};

}  // namespace

Transcript run_arranged(Arrangement& arrangement, const TargetFacts& facts, const Plan& plan,
                        std::size_t count, const SendOptions& sending) {
  const Exchanges exchanges = Exchanges(plan.exchanges).first(count);
  return ArrangedRun(arrangement, facts, plan, patience_for(exchanges, sending.patience))
      .run(exchanges, sending.stepwise);
}

}  // namespace hllcheck
