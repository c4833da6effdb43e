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

// A harmless command of about the same size, which does not involve a HyperLogLog.
hll::Command stand_in_for(const hll::Command& command) {
  std::size_t bytes = 0;
  for (const std::string& word : command) {
    bytes += word.size() + 6;
  }
  hll::Command removal(2 + bytes / 100, std::string(100, 'x'));
  removal[0] = "DEL";
  return removal;
}

// What both kinds of server have in common: running a plan without circumstances.
class ServerTarget : public Target {
 public:
  explicit ServerTarget(std::shared_ptr<TargetFacts> facts) : facts_(std::move(facts)) {}

  /// Learns its facts, which its clones share.
  void detect() { detect_facts(*this, *facts_, set_up_runs_); }

  [[nodiscard]] const TargetFacts& facts() const override { return *facts_; }
  void discard() override { fixture_.reset(); }

  [[nodiscard]] std::optional<SkipReason> reason_to_skip(const Plan& plan) const override {
    if (facts().hangs_up_instead_of_errors &&
        std::ranges::any_of(plan.exchanges, [](const Exchange& one) {
          return one.command.size() == 1 && is_under_test(one.command);
        })) {
      return lack_of(
          "commands without a key (it closes the connection instead of returning an error)");
    }
    return Target::reason_to_skip(plan);
  }

 protected:
  /// Sends what a new server needs before its first case.
  virtual void greet(Client& /*client*/) {}

  Transcript run_plainly(const Plan& plan, Exchanges exchanges, const SendOptions& sending) {
    // A fixture is used again only if it has cleaned up.
    std::unique_ptr<Fixture> fixture = std::move(fixture_);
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
        if (is_new) {
          greet(*client_);
        }
        is_clean = converse(*fixture, plan, exchanges, sending, tickets, blamed);
      });
    } catch (const Mismatch& mismatch) {
      transcript.failure = mismatch.failure;
      transcript.failure->exchange = blamed;
      tickets.resize(std::min(tickets.size(), blamed.value_or(0)));
    }
    for (const Client::Ticket ticket : tickets) {
      transcript.replies.push_back(std::move((*client_)[ticket]));
    }
    client_->forget_replies();
    fixture_ = is_clean && plan.can_be_undone ? std::move(fixture) : nullptr;
    return transcript;
  }

  std::shared_ptr<TargetFacts> facts_;

 private:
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
    client_->filter = sending.filter;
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

  std::unique_ptr<Fixture> fixture_;
  Client* client_ = nullptr;
};

// A server that hllcheck starts as often as it needs to, and may crash.
class OwnServer final : public ServerTarget {
 public:
  OwnServer(std::shared_ptr<TargetFacts> facts, Recipe recipe, std::shared_ptr<Stager> stager)
      : ServerTarget(std::move(facts)), recipe_(std::move(recipe)), stager_(std::move(stager)) {}

  void discard() override {
    ServerTarget::discard();
    stage_.reset();
  }

  [[nodiscard]] std::unique_ptr<Target> clone() const override {
    return std::make_unique<OwnServer>(facts_, recipe_, stager_);
  }

  // Only a user's wrapper or command has a sandbox, or may be a proxy.
  [[nodiscard]] std::optional<FilesRead> files_read(Duration timeout) const override {
    if (const ServerLaunch how = recipe_(ScratchFolder().path());
        !how.launch.sandbox && !how.may_be_a_proxy) {
      return std::nullopt;
    }
    return watch(
        [&](const fs::path& list) {
          const auto listing = [list](ServerLaunch& how) {
            how.launch.sandbox = how.launch.sandbox.value_or(Sandbox{.only_lists = true});
            how.launch.sandbox->list_of_files = list;
          };
          return std::make_unique<OwnServer>(facts_, changed_by(recipe_, listing), stager_);
        },
        timeout);
  }

  [[nodiscard]] std::unique_ptr<Target> with_flags(
      const std::vector<std::string>& flags) const override {
    return make_managed_target(facts().name, recipe_with_flags(recipe_, flags));
  }

  [[nodiscard]] std::unique_ptr<Host> host(const HostOptions& options) const override {
    try {
      return start_server(recipe_, facts().name, options);
    } catch (const StartFailure& failure) {
      if (!options.with_debug || !failure.refuses(kDebugFlag)) {
        throw;
      }
      HostOptions without_it = options;
      without_it.with_debug = false;
      return host(without_it);
    }
  }

  [[nodiscard]] SkippedCircumstances known_to_lack(Circumstances wanted) const override {
    return facts().hangs_up_after_errors || facts().hangs_up_instead_of_errors
               ? all_lacking(wanted, lack_of("keeping a connection open after an error"))
               : stager_->known_to_lack(wanted);
  }

  SkippedCircumstances arrange(Circumstances wanted) override {
    if (!wanted.empty() && known_to_lack(wanted).empty() && (!stage_ || staged_ != wanted)) {
      stage_.reset();
      stage_ = stager_->stage(*this, wanted);
      staged_ = wanted;
    }
    return known_to_lack(wanted);
  }

  Transcript run(const Plan& plan, std::size_t count, const SendOptions& sending) override {
    const Exchanges exchanges = Exchanges(plan.exchanges).first(count);
    return plan.circumstances.empty() ? run_plainly(plan, exchanges, sending)
                                      : run_staged(plan, exchanges, sending);
  }

 private:
  void greet(Client& client) override {
    if (facts().features.has(Feature::sparse_limit)) {
      client.ask(kNoMemoryTest);
    }
  }

  Transcript run_staged(const Plan& plan, Exchanges exchanges, const SendOptions& sending) {
    if (const SkippedCircumstances lacking = arrange(plan.circumstances); !lacking.empty()) {
      throw_error_for(lacking.begin()->second);
    }
    std::unique_ptr<Stage> stage = std::move(stage_);
    stage->fixture.timeout = timeout_for(exchanges, sending.timeout);
    Transcript transcript = stage->run(plan, exchanges, sending.stepwise);
    stage_ = transcript.failure || stage->needs_restart ? nullptr : std::move(stage);
    return transcript;
  }

  Recipe recipe_;
  std::shared_ptr<Stager> stager_;
  std::unique_ptr<Stage> stage_;
  Circumstances staged_;
};

// Someone's running server. It gets only what the safety rule allows, unless the user lifts that.
class SharedServer final : public ServerTarget {
 public:
  SharedServer(std::shared_ptr<TargetFacts> facts, std::shared_ptr<RunningServer> server,
               bool is_unsafe)
      : ServerTarget(std::move(facts)), server_(std::move(server)), is_unsafe_(is_unsafe) {}

  [[nodiscard]] bool is_shared() const override { return true; }

  [[nodiscard]] std::unique_ptr<Target> clone() const override {
    return std::make_unique<SharedServer>(facts_, server_, is_unsafe_);
  }

  [[nodiscard]] std::unique_ptr<Host> host(const HostOptions& options) const override {
    return server_->host(options);
  }

  [[nodiscard]] std::optional<SkipReason> reason_to_skip(const Plan& plan) const override {
    if (auto breach = is_unsafe_ ? std::nullopt
                                 : breach_of_safety(plan, facts().sparse_limit, facts().safety)) {
      return breach;
    }
    return plan.can_be_undone ? ServerTarget::reason_to_skip(plan)
                              : SkipReason{SkipReason::Type::unsafe,
                                           "on a running server, hllcheck would not be able to "
                                           "undo the effects of the commands"};
  }

  [[nodiscard]] SkippedCircumstances known_to_lack(Circumstances wanted) const override {
    return all_lacking(wanted, {SkipReason::Type::unsafe, kNeedsOwnServers});
  }

  Transcript run(const Plan& plan, std::size_t count, const SendOptions& sending) override {
    if (const SkippedCircumstances lacking = known_to_lack(plan.circumstances); !lacking.empty()) {
      throw_error_for(lacking.begin()->second);
    }
    if (reason_to_skip(plan)) {
      return {};
    }
    const Exchanges exchanges = Exchanges(plan.exchanges).first(count);
    Transcript transcript = run_once(plan, exchanges, {sending.stepwise, sending.timeout});
    return may_be_the_link(transcript) ? run_with_control(plan, exchanges, sending.timeout)
                                       : transcript;
  }

 private:
  Transcript run_once(const Plan& plan, Exchanges exchanges, const SendOptions& sending) {
    Transcript transcript = run_plainly(plan, exchanges, sending);
    if (const auto refusal = std::ranges::find_if(transcript.replies, is_refusal_to_serve);
        refusal != transcript.replies.end()) {
      discard();
      throw CheckError(facts().name + " refuses to run commands. It replies " + show(*refusal));
    }
    return transcript;
  }

  // A lost connection is blamed on the server only if it happens at the same PF command each time,
  // and never with a different command of that size in its place.
  Transcript run_with_control(const Plan& plan, Exchanges exchanges, Duration timeout) {
    Transcript first = run_once(plan, exchanges, {true, timeout});
    for (int rounds = 0;
         may_be_the_link(first) && rounds < (first.failure->type == Failure::Type::hang ? 1 : 4);
         ++rounds) {
      const std::size_t at = first.failure->exchange.value_or(0);
      Transcript again = run_once(plan, exchanges, {true, timeout});
      if (!may_be_the_link(again)) {
        return again;
      }
      std::vector<Exchange> control(exchanges.begin(),
                                    exchanges.begin() + static_cast<std::ptrdiff_t>(at));
      control.push_back({stand_in_for(exchanges[at].command)});
      if (again.failure->exchange != at || !is_pf_command(exchanges[at].command) ||
          run_once(plan, control, {true, timeout}).failure) {
        throw LinkLost(facts().name + " " + first.failure->detail +
                       ". The failure is not tied to one PF command, so the cause may be the "
                       "network. Check the connection to the server");
      }
    }
    return first;
  }

  std::shared_ptr<RunningServer> server_;
  bool is_unsafe_;
};

}  // namespace

std::unique_ptr<Target> make_managed_target(const std::string& name, Recipe recipe) {
  const TargetFacts facts{.name = name,
                          .program = recipe(ScratchFolder().path()).launch.command.front()};
  auto target = std::make_unique<OwnServer>(std::make_shared<TargetFacts>(facts), std::move(recipe),
                                            std::make_shared<Stager>());
  target->detect();
  return target;
}

std::unique_ptr<Target> make_external_target(const Address& address, bool unsafe) {
  const auto server = std::make_shared<RunningServer>(address, unsafe);
  const TargetFacts facts{.name = address.name(), .safety = server->limits()};
  auto target =
      std::make_unique<SharedServer>(std::make_shared<TargetFacts>(facts), server, unsafe);
  target->detect();
  return target;
}

}  // namespace hllcheck::harness
