// For tests: a target in memory that replies as the oracle does, but for one injected bug.
#pragma once

#include <atomic>
#include <memory>
#include <ostream>

#include "harness/fixture/fake_server.hpp"
#include "harness/target/target.hpp"
#include "hll/hll.hpp"

namespace hllcheck::harness {

struct InjectedFault {
  enum class Type { none, crash, hang, wrong_reply, vanished_key, refusal };
  /// Counted over all servers of a target, so that a `once` bug does not reproduce on a second try.
  enum class When { always, once, rarely };
  static constexpr int kPeriod = 25;

  Type type = Type::none;
  std::string command = "PFCOUNT";
  When when = When::always;
  /// The call at which it first shows, from 0.
  int first_call = 0;
};

inline std::ostream& operator<<(std::ostream& out, const InjectedFault& bug) {
  return out << "type " << static_cast<int>(bug.type) << " in " << bug.command << ", when "
             << static_cast<int>(bug.when) << ", from call " << bug.first_call;
}

inline Failure crash_of(const std::string& signal, std::string log = "") {
  return {Failure::Type::crash, "crashes with " + signal, {}, signal, std::move(log)};
}

inline std::optional<Failure> behave(const hll::Command& /*command*/, hll::Model& /*model*/,
                                     hll::Reply& /*reply*/) {
  return std::nullopt;
}

class FakeTarget final : public Target {
 public:
  explicit FakeTarget(InjectedFault bug = {}, bool is_shared = false, std::string name = "fake")
      : facts_{.name = std::move(name),
               .features = {Feature::dump, Feature::load, Feature::identical, Feature::changed,
                            Feature::keyspace}},
        bug_(std::move(bug)),
        is_shared_(is_shared) {}

  /// With a bug that a function describes. Such a target also has servers, for scenarios.
  FakeTarget(std::string name, Misbehaviour misbehaviour) : FakeTarget({}, false, std::move(name)) {
    misbehaviour_ = std::move(misbehaviour);
    facts_.features.add(Feature::sparse_limit);
  }

  /// For a test to change before it uses the target.
  TargetFacts& own_facts() { return facts_; }
  [[nodiscard]] const TargetFacts& facts() const override { return facts_; }
  [[nodiscard]] bool is_shared() const override { return is_shared_; }
  void discard() override { ++restarts; }
  [[nodiscard]] std::unique_ptr<Host> host(const HostOptions& /*options*/) const override {
    return misbehaviour_ ? std::make_unique<FakeServer>(misbehaviour_)
                         : throw Unsupported("it is not a server");
  }
  [[nodiscard]] std::unique_ptr<Target> clone() const override {
    auto copy = std::make_unique<FakeTarget>(bug_, is_shared_, facts_.name);
    copy->facts_ = facts_;
    copy->misbehaviour_ = misbehaviour_;
    copy->calls_ = calls_;
    return copy;
  }

  // Large values only cost time here.
  [[nodiscard]] std::optional<SkipReason> reason_to_skip(const Plan& plan) const override {
    for (const Exchange& exchange : plan.exchanges) {
      if (exchange.command.size() > 5000 || exchange.command.back().size() > 20000) {
        return lack_of("large values");
      }
    }
    return Target::reason_to_skip(plan);
  }

  Transcript run(const Plan& plan, std::size_t exchanges, const SendOptions& sending) override {
    hll::Model model(hll::newest_profile());
    Transcript transcript;
    for (std::size_t at = 0; at < exchanges; ++at) {
      const hll::Command& command = plan.exchanges[at].command;
      const hll::Prediction prediction = model.run(command);
      hll::Reply reply = prediction.reply.value_or(hll::Reply::integer(0));
      // Where the reply is not defined, a wrong reply cannot be detected.
      const bool can_show = bug_.type == InjectedFault::Type::crash ||
                            bug_.type == InjectedFault::Type::refusal ||
                            (prediction.reply && is_valid_data(prediction.input));
      if (misbehaviour_) {
        transcript.failure = misbehaviour_(command, model, reply);
      } else if (can_show && command[0] == bug_.command && strikes()) {
        transcript.failure = misbehave(reply);
      }
      if (transcript.failure) {
        transcript.failure->exchange = sending.stepwise ? std::optional(at) : std::nullopt;
        break;
      }
      transcript.replies.push_back(std::move(reply));
    }
    return transcript;
  }

  int restarts = 0;

 private:
  bool strikes() {
    const int since = (*calls_)++ - bug_.first_call;
    return bug_.when == InjectedFault::When::always || since == 0 ||
           (bug_.when == InjectedFault::When::rarely && since > 0 &&
            since % InjectedFault::kPeriod == 0);
  }

  std::optional<Failure> misbehave(hll::Reply& reply) const {
    switch (bug_.type) {
      case InjectedFault::Type::crash:
        return Failure{Failure::Type::crash, "crashes with SIGSEGV", {}, "SIGSEGV"};
      case InjectedFault::Type::hang:
        return Failure{Failure::Type::hang, "does not reply"};
      case InjectedFault::Type::wrong_reply:
        reply = hll::Reply::integer(reply.number + 7);
        break;
      case InjectedFault::Type::vanished_key:
        reply = hll::Reply::integer(0);
        break;
      case InjectedFault::Type::refusal:
        reply = hll::Reply::error("NOPERM not for this user");
        break;
      case InjectedFault::Type::none:
        break;
    }
    return std::nullopt;
  }

  TargetFacts facts_;
  InjectedFault bug_;
  Misbehaviour misbehaviour_;
  bool is_shared_;
  std::shared_ptr<std::atomic<int>> calls_ = std::make_shared<std::atomic<int>>(0);
};

}  // namespace hllcheck::harness
