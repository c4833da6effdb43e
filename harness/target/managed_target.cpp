#include "harness/target/managed_target.hpp"

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/system/secrets.hpp"
#include "harness/target/arranged_run.hpp"
#include "harness/target/arranger.hpp"
#include "harness/target/detect_facts.hpp"
#include "harness/target/pipeline.hpp"
#include "harness/target/server.hpp"

namespace hllcheck {
namespace {

// A question may cost the server its connection or its life; the next one then gets a new server.
TargetFacts detect_facts_of_own(const Recipe& recipe, const std::string& name,
                                std::vector<SetUpRun>& runs) {
  auto server = std::make_unique<Server>(recipe, name);
  const std::string program = server->program();
  const std::optional<hll::Reply> error = server->connection().ask({"GET"}, kQuestionPatience);
  const bool hangs_up = error && error->is_error() &&
                        !server->connection().ask({"PING"}, kQuestionPatience) &&
                        !server->has_died();
  if (!error || !server->reconnect()) {
    server.reset();
  }
  const auto ask = [&](const hll::Command& command) {
    if (!server) {
      server = std::make_unique<Server>(recipe, name);
    }
    Transcript transcript;
    if (const auto seen =
            send_alone(server->connection(), command, kQuestionPatience, transcript.replies)) {
      transcript = {.failure = server->diagnose(*seen)};
      transcript.failure->exchange = 0;
    }
    std::optional<hll::Reply> reply =
        transcript.failure ? std::nullopt : std::optional(transcript.replies.at(0));
    if (!reply || command[0] == "PFADD") {  // the other questions build on earlier ones
      runs.push_back({{{Step(command.begin(), command.end())}}, false, std::move(transcript)});
    }
    if (!reply || (reply->is_error() && !server->reconnect())) {
      server.reset();
    }
    return reply;
  };
  TargetFacts facts = detect_facts(name, ask, "", true);
  facts.program = program;
  facts.hangs_up_after_errors = hangs_up;
  return facts;
}

class ManagedTarget final : public Target {
 public:
  ManagedTarget(const std::string& name, Recipe recipe)
      : facts_(detect_facts_of_own(recipe, name, set_up_runs_)),
        recipe_(std::move(recipe)),
        arranger_(std::make_shared<Arranger>(recipe_, facts_)) {}
  ManagedTarget(TargetFacts facts, Recipe recipe, std::shared_ptr<Arranger> arranger)
      : facts_(std::move(facts)), recipe_(std::move(recipe)), arranger_(std::move(arranger)) {}

  [[nodiscard]] const TargetFacts& facts() const override { return facts_; }
  void discard() override {
    server_.reset();
    arranged_.reset();
  }
  [[nodiscard]] std::unique_ptr<Target> clone() const override {
    return std::make_unique<ManagedTarget>(facts_, recipe_, arranger_);
  }

  [[nodiscard]] std::unique_ptr<Target> with_flags(
      const std::vector<std::string>& flags) const override {
    return std::make_unique<ManagedTarget>(facts_.name, recipe_with_flags(recipe_, flags));
  }

  [[nodiscard]] std::unique_ptr<Host> host(const HostOptions& options) const override {
    return std::make_unique<Server>(recipe_, facts_.name, options);
  }

  void anticipate(Circumstances wanted) const override { arranger_->anticipate(wanted); }
  [[nodiscard]] Unarranged known_to_lack(Circumstances wanted) const override {
    return arranger_->known_to_lack(wanted);
  }
  Unarranged arrange(Circumstances wanted) override {
    if (!wanted.empty() && (!arranged_ || arranged_->circumstances != wanted)) {
      arranged_.reset();
      arranged_ = arranger_->arrange(wanted);
    }
    return known_to_lack(wanted);
  }

  Transcript run(const Plan& plan, std::size_t count, const SendOptions& sending) override {
    if (!plan.circumstances.empty()) {
      return run_in_circumstances(plan, count, sending);
    }
    if (!server_) {
      start();
    }
    const Exchanges exchanges = Exchanges(plan.exchanges).first(count);
    const std::vector<Exchange> clean_up = clean_up_after(plan, exchanges);
    filter_ = sending.filter;
    Transcript transcript;
    if (sending.stepwise || facts_.hangs_up_after_errors) {
      run_stepwise(exchanges, clean_up, sending.patience, transcript);
    } else {
      transcript.failure =
          send(exchanges, clean_up, patience_for(exchanges, sending.patience), transcript.replies);
    }
    // A server that would not clean up is not used again.
    const auto answered = std::min(count, transcript.replies.size());
    const bool cleaned =
        transcript.replies.size() == answered || !transcript.replies.back().is_error();
    transcript.replies.resize(answered);
    if (transcript.failure || !plan.can_be_undone || !cleaned) {
      server_.reset();
    }
    return transcript;
  }

 private:
  Transcript run_in_circumstances(const Plan& plan, std::size_t count, const SendOptions& sending) {
    if (const Unarranged lacking = arrange(plan.circumstances); !lacking.empty()) {
      throw_error_for(lacking.begin()->second);
    }
    Transcript transcript = run_arranged(*arranged_, facts_, plan, count, sending);
    if (transcript.failure) {
      arranged_.reset();
    }
    return transcript;
  }

  void start() {
    server_ = std::make_unique<Server>(recipe_, facts_.name);
    if (facts_.features.has(Feature::sparse_limit)) {
      // The memory test in a crash report takes far longer than the crash. Not every build has it.
      server_->connection().ask({"CONFIG", "SET", "crash-memcheck-enabled", "no"},
                                kQuestionPatience);
    }
  }

  // Freeing the values also gives a corrupted heap its chance to show, while the case is to blame.
  [[nodiscard]] std::vector<Exchange> clean_up_after(const Plan& plan, Exchanges exchanges) const {
    std::vector<Exchange> steps = settings_to_restore(plan, facts_.sparse_limit);
    if (!exchanges.empty() && exchanges.back().in_transaction) {
      steps.insert(steps.begin(), {{"DISCARD"}});
    }
    steps.push_back({{"DEL", "k"}});
    steps.back().command.insert(steps.back().command.end(), plan.keys.begin(), plan.keys.end());
    return steps;
  }

  void run_stepwise(Exchanges exchanges, Exchanges clean_up, Duration usual,
                    Transcript& transcript) {
    std::size_t last_pf_command = exchanges.size() - 1;
    Duration patience = usual;  // a large value also slows the commands that follow it
    for (std::size_t at = 0; at < exchanges.size(); ++at) {
      patience = std::max(patience, patience_for(exchanges.subspan(at, 1), usual));
      transcript.failure = send_step(exchanges[at], patience, transcript.replies);
      if (transcript.failure) {
        transcript.failure->exchange = at;
        transcript.replies.resize(at);
        return;
      }
      last_pf_command = is_pf_command(exchanges[at].command) ? at : last_pf_command;
    }
    transcript.failure = send({}, clean_up, patience, transcript.replies);
    if (transcript.failure) {
      transcript.failure->exchange = last_pf_command;
    }
  }

  std::optional<Failure> send_step(const Exchange& exchange, Duration patience,
                                   std::vector<hll::Reply>& replies) {
    if (!facts_.hangs_up_after_errors) {
      return send({&exchange, 1}, {}, patience, replies);
    }
    std::optional<Failure> failure =
        send_alone(server_->connection(), exchange.command, patience, replies);
    if (!failure && replies.back().is_error() && !server_->reconnect()) {
      failure = {Failure::Type::disconnect, "closes the connection"};
    }
    return failure ? std::optional(server_->diagnose(*failure)) : std::nullopt;
  }

  std::optional<Failure> send(Exchanges first, Exchanges second, Duration patience,
                              std::vector<hll::Reply>& replies) {
    if (auto failure = send_pipeline(server_->connection(), first, second, patience, replies,
                                     filter_ ? &filter_ : nullptr)) {
      return server_->diagnose(*failure);
    }
    const std::string report = server_->sanitizer_report();
    return report.empty() ? std::nullopt : std::optional(undefined_behaviour_in(report));
  }

  TargetFacts facts_;
  Recipe recipe_;
  std::shared_ptr<Arranger> arranger_;
  std::unique_ptr<Server> server_;
  std::unique_ptr<Arrangement> arranged_;
  /// That of the current run.
  ReplyFilter filter_;
};

}  // namespace

std::unique_ptr<Target> make_managed_target(const std::string& name, Recipe recipe) {
  return std::make_unique<ManagedTarget>(without_secrets(name), std::move(recipe));
}

}  // namespace hllcheck
