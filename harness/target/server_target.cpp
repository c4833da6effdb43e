#include "harness/circumstances/stager.hpp"
#include "harness/fixture/safety.hpp"
#include "harness/target/detect_facts.hpp"
#include "harness/target/open_target.hpp"
#include "harness/target/running_server.hpp"
#include "harness/target/server.hpp"

namespace hllcheck::harness {
namespace {

bool may_be_the_link(const Transcript& transcript) {
  const std::optional<Failure>& failure = transcript.failure;
  return failure &&
         (failure->type == Failure::Type::disconnect || failure->type == Failure::Type::hang);
}

// As many bytes as the command, and nothing that a HyperLogLog has to do with.
hll::Command stand_in_for(const hll::Command& command) {
  std::size_t bytes = 0;
  for (const std::string& word : command) {
    bytes += word.size() + 6;
  }
  hll::Command removal(2 + bytes / 100, std::string(100, 'x'));
  removal[0] = "DEL";
  return removal;
}

class ServerTarget final : public Target {
 public:
  /// It has a recipe, or else a running server.
  struct Shared {
    Recipe recipe;
    std::shared_ptr<RunningServer> running;
    bool is_unsafe = false;
    TargetFacts facts;
    Stager stager;
  };

  explicit ServerTarget(std::shared_ptr<Shared> shared) : shared_(std::move(shared)) {}

  static std::unique_ptr<Target> open(std::shared_ptr<Shared> shared) {
    auto target = std::make_unique<ServerTarget>(std::move(shared));
    detect_facts(*target, target->shared_->facts, target->set_up_runs_);
    return target;
  }

  [[nodiscard]] const TargetFacts& facts() const override { return shared_->facts; }
  void discard() override {
    fixture_.reset();
    stage_.reset();
  }
  [[nodiscard]] std::unique_ptr<Target> clone() const override {
    return std::make_unique<ServerTarget>(shared_);
  }
  [[nodiscard]] std::unique_ptr<Target> with_flags(
      const std::vector<std::string>& flags) const override {
    return shared_->running
               ? Target::with_flags(flags)
               : make_managed_target(facts().name, recipe_with_flags(shared_->recipe, flags));
  }

  [[nodiscard]] std::unique_ptr<Host> host(const HostOptions& options) const override {
    if (shared_->running) {
      return shared_->running->host(options);
    }
    try {
      return start_server(shared_->recipe, facts().name, options);
    } catch (const StartFailure& failure) {
      if (!options.with_debug || !failure.refuses(kDebugFlag)) {
        throw;
      }
      HostOptions without_it = options;
      without_it.with_debug = false;
      return host(without_it);
    }
  }

  [[nodiscard]] std::optional<SkipReason> reason_to_skip(const Plan& plan) const override {
    if (auto breach = shared_->running && !shared_->is_unsafe
                          ? breach_of_safety(plan, facts().sparse_limit, facts().safety)
                          : std::nullopt) {
      return breach;
    }
    if (shared_->running && !plan.can_be_undone) {
      return SkipReason{SkipReason::Type::unsafe, "hllcheck could not undo it on a running server"};
    }
    for (const Exchange& exchange :
         facts().hangs_up_instead_of_errors ? Exchanges(plan.exchanges) : Exchanges()) {
      if (exchange.command.size() == 1 && is_under_test(exchange.command)) {
        return lack_of("commands without a key, at which it hangs up");
      }
    }
    return Target::reason_to_skip(plan);
  }

  [[nodiscard]] Unarranged known_to_lack(Circumstances wanted) const override {
    if (shared_->running) {
      return Target::known_to_lack(wanted);
    }
    Unarranged lacking = shared_->stager.known_to_lack(wanted);
    for (const Circumstance one : wanted.list()) {
      if (facts().hangs_up_after_errors || facts().hangs_up_instead_of_errors) {
        lacking[one] = lack_of("going on with a connection after an error");
      }
    }
    return lacking;
  }

  Unarranged arrange(Circumstances wanted) override {
    if (!wanted.empty() && known_to_lack(wanted).empty() && (!stage_ || staged_ != wanted)) {
      stage_.reset();
      stage_ = shared_->stager.stage(*this, wanted);
      staged_ = wanted;
    }
    return known_to_lack(wanted);
  }

  Transcript run(const Plan& plan, std::size_t count, const SendOptions& sending) override {
    const Exchanges exchanges = Exchanges(plan.exchanges).first(count);
    if (!plan.circumstances.empty()) {
      return run_staged(plan, exchanges, sending);
    }
    if (shared_->running && reason_to_skip(plan)) {
      return {};
    }
    Transcript transcript = run_plainly(plan, exchanges, sending);
    return shared_->running && may_be_the_link(transcript)
               ? run_with_control(plan, exchanges, sending.timeout)
               : transcript;
  }

 private:
  Transcript run_staged(const Plan& plan, Exchanges exchanges, const SendOptions& sending) {
    if (const Unarranged lacking = arrange(plan.circumstances); !lacking.empty()) {
      throw_error_for(lacking.begin()->second);
    }
    std::unique_ptr<Stage> stage = std::move(stage_);
    stage->fixture.timeout = timeout_for(exchanges, sending.timeout);
    Transcript transcript = stage->run(plan, exchanges, sending.stepwise);
    stage_ = transcript.failure || stage->is_spent ? nullptr : std::move(stage);
    return transcript;
  }

  Transcript run_plainly(const Plan& plan, Exchanges exchanges, const SendOptions& sending) {
    std::unique_ptr<Fixture> fixture =
        std::move(fixture_);  // only one that has cleaned up is used again
    const bool is_new = !fixture;
    if (is_new) {
      fixture = std::make_unique<Fixture>(kQuestionTimeout);
      client_ = &fixture->start(*this, "client");
    }
    Transcript transcript;
    std::vector<Client::Ticket> tickets;
    std::optional<std::size_t> blamed;
    bool is_clean = false;
    try {
      fixture->play([&] {
        if (is_new && !shared_->running && facts().features.has(Feature::sparse_limit)) {
          client_->ask(kNoMemoryTest);
        }
        is_clean = converse(*fixture, plan, exchanges, sending, tickets, blamed);
      });
    } catch (const Mismatch& mismatch) {
      transcript.failure = mismatch.failure;
      transcript.failure->exchange = blamed;
      tickets.resize(std::min(tickets.size(), blamed.value_or(0)));
    }
    for (const Client::Ticket ticket : tickets) {
      const hll::Reply& reply = transcript.replies.emplace_back(std::move((*client_)[ticket]));
      if (shared_->running && is_refusal_to_serve(reply)) {
        throw CheckError(facts().name + " replies " + show(reply));
      }
    }
    client_->forget_replies();
    fixture_ = is_clean && plan.can_be_undone ? std::move(fixture) : nullptr;
    return transcript;
  }

  // Says whether it has cleaned up. Step by step, `blamed` is the exchange that a failure is due
  // to.
  bool converse(Fixture& fixture, const Plan& plan, Exchanges exchanges, const SendOptions& sending,
                std::vector<Client::Ticket>& tickets, std::optional<std::size_t>& blamed) {
    const std::string prefix = client_->host().key_prefix();
    const auto queue = [&](const hll::Command& command) {
      return prefix.empty() ? client_->queue(command)
                            : client_->queue(with_key_prefix(command, prefix));
    };
    const auto settle = [&](bool is_marked) {
      client_->flush(is_marked);
      if (const std::optional<Failure> failure = client_->host().undefined_behaviour()) {
        throw Mismatch(*failure);
      }
    };
    const std::vector<hll::Command> clean_up = clean_up_after(plan, facts().sparse_limit);
    for (const hll::Command& command : std::span(clean_up).first(clean_up.size() - 1)) {
      client_->undo_with(command);
    }
    const bool stepwise =
        sending.stepwise || facts().hangs_up_after_errors || facts().hangs_up_instead_of_errors;
    client_->filter = shared_->running ? nullptr : sending.filter;
    fixture.timeout = timeout_for(stepwise ? Exchanges() : exchanges, sending.timeout);
    std::size_t last_pf_command = exchanges.size() - 1;
    for (const Exchange& exchange : exchanges) {
      if (stepwise) {  // a large value also slows the commands that follow it
        fixture.timeout = std::max(fixture.timeout, timeout_for({&exchange, 1}, sending.timeout));
        blamed = tickets.size();
        last_pf_command = is_pf_command(exchange.command) ? *blamed : last_pf_command;
      }
      tickets.push_back(queue(exchange.command));
      if (stepwise) {
        settle(!exchange.in_transaction);
      }
    }
    blamed = stepwise ? std::optional(last_pf_command) : std::nullopt;
    if (!exchanges.empty() && exchanges.back().in_transaction) {
      client_->queue({"DISCARD"});
    }
    Client::Ticket last = 0;
    for (const hll::Command& command : clean_up) {
      last = feature_needed(command) == Feature::pfdebug ? client_->queue(command) : queue(command);
    }
    settle(true);
    if (Visit* visit = client_->host().visit(); visit != nullptr && !(*client_)[last].is_error()) {
      visit->keys.clear();
    }
    return !(*client_)[last].is_error();
  }

  // A lost connection is the server's doing only if it comes at the same PF command each time, and
  // never with another command of that size in its place.
  Transcript run_with_control(const Plan& plan, Exchanges exchanges, Duration timeout) {
    Transcript first = run_plainly(plan, exchanges, {true, timeout});
    for (int rounds = 0;
         may_be_the_link(first) && rounds < (first.failure->type == Failure::Type::hang ? 1 : 4);
         ++rounds) {
      const std::size_t at = first.failure->exchange.value_or(0);
      Transcript again = run_plainly(plan, exchanges, {true, timeout});
      if (!may_be_the_link(again)) {
        return again;
      }
      std::vector<Exchange> control(exchanges.begin(),
                                    exchanges.begin() + static_cast<std::ptrdiff_t>(at));
      control.push_back({stand_in_for(exchanges[at].command)});
      if (again.failure->exchange != at || !is_pf_command(exchanges[at].command) ||
          run_plainly(plan, control, {true, timeout}).failure) {
        throw LinkLost(facts().name + " " + first.failure->detail +
                       ", and not only at PF commands");
      }
    }
    return first;
  }

  std::shared_ptr<Shared> shared_;
  std::unique_ptr<Fixture> fixture_;
  Client* client_ = nullptr;
  std::unique_ptr<Stage> stage_;
  Circumstances staged_;
};

}  // namespace

std::unique_ptr<Target> make_managed_target(const std::string& name, Recipe recipe) {
  auto shared = std::make_shared<ServerTarget::Shared>();
  shared->facts = {.name = name, .program = recipe(ScratchFolder().path()).launch.command.front()};
  shared->recipe = std::move(recipe);
  return ServerTarget::open(std::move(shared));
}

std::unique_ptr<Target> make_external_target(const Address& address, bool unsafe) {
  auto shared = std::make_shared<ServerTarget::Shared>();
  shared->running = std::make_shared<RunningServer>(address, unsafe);
  shared->is_unsafe = unsafe;
  shared->facts = {.name = address.name(), .is_ours = false, .safety = shared->running->limits()};
  return ServerTarget::open(std::move(shared));
}

}  // namespace hllcheck::harness
