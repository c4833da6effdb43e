#include <fmt/format.h>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/case/sketch_keys.hpp"
#include "harness/fixture/failures.hpp"
#include "harness/system/secrets.hpp"
#include "harness/target/adapter_child.hpp"
#include "harness/target/open_target.hpp"
#include "harness/target/recipes.hpp"
#include "harness/target/sketch_facts.hpp"

namespace hllcheck::harness {
namespace {

using hll::Reply;
using AdapterReply = nlohmann::json;

constexpr const char* kHello = R"({"op":"hello","protocol":1})";
constexpr Duration kLongestHello{30000};

struct AdapterFacts {
  TargetFacts facts;
  std::vector<std::string> command;
  SketchClaims claims;
};

class AdapterTarget final : public Target {
 public:
  explicit AdapterTarget(AdapterFacts adapter) : adapter_(std::move(adapter)) {}

  [[nodiscard]] const TargetFacts& facts() const override { return adapter_.facts; }
  void discard() override { child_.reset(); }
  [[nodiscard]] std::unique_ptr<Target> clone() const override {
    return std::make_unique<AdapterTarget>(adapter_);
  }
  [[nodiscard]] std::unique_ptr<Host> host(const HostOptions& /*options*/) const override {
    throw Unsupported(lack_of(name(Feature::keyspace)).reason);
  }

  [[nodiscard]] std::optional<SkipReason> reason_to_skip(const Plan& plan) const override {
    const std::optional<SkipReason> skip_reason = reason_to_skip_on_library(adapter_.claims, plan);
    return skip_reason ? skip_reason : Target::reason_to_skip(plan);
  }

  Transcript run(const Plan& plan, std::size_t count, const SendOptions& sending) override {
    Transcript transcript;
    if (reason_to_skip(plan)) {
      return transcript;
    }
    std::size_t at = 0;
    try {
      if (!child_) {
        child_ = std::make_unique<AdapterChild>(adapter_.command);
        check_in_step(kLongestHello);
      }
      AdapterSketches library(*child_, adapter_.claims.says_changed);
      SketchKeys keys(library, adapter_.claims);
      Duration timeout = sending.timeout;
      for (; at < count; ++at) {
        timeout = std::max(timeout, timeout_for({&plan.exchanges[at], 1}, sending.timeout));
        library.set_timeout(timeout);
        const hll::Command& command = plan.exchanges[at].command;
        Reply reply = keys.run(command);
        transcript.refused_to_load |= keys.has_refused(command[1]);
        if (sending.stepwise) {
          check_in_step(sending.timeout);
        }
        transcript.replies.push_back(std::move(reply));
      }
      child_->ask(R"({"op":"reset"})", timeout);
      check_in_step(sending.timeout);
    } catch (const AdapterFailed& failed) {
      transcript.failure = failed.failure;
      transcript.failure->exchange =
          sending.stepwise ? std::optional(std::min(at, count - 1)) : std::nullopt;
      discard();
    }
    return transcript;
  }

 private:
  // Only the reply to hello has this field, so a line too many shows here.
  void check_in_step(Duration timeout) {
    if (!child_->ask(kHello, timeout).contains("protocol")) {
      child_->give_up(Failure::Type::extra_reply, "writes more lines than it was asked for");
    }
  }

  AdapterFacts adapter_;
  std::unique_ptr<AdapterChild> child_;
};

AdapterReply greet_adapter(const std::string& name, const std::vector<std::string>& command) {
  try {
    return AdapterChild(command).ask(kHello, kLongestHello);
  } catch (const AdapterFailed& failed) {
    const std::string& log = failed.failure.log;
    throw CheckError(fmt::format("{} does not start: it {}{}", name, failed.failure.detail,
                                 log.empty() ? "" : ". Its log ends:\n" + log));
  }
}

}  // namespace

std::unique_ptr<Target> make_adapter_target(const std::string& written) {
  const std::string name = shown_name(written);
  std::vector<std::string> command =
      command_words(written.substr(kAdapterPrefix.size()), "adapter:");
  AdapterReply reply = greet_adapter(name, command);
  if (reply["protocol"] != 1) {
    throw CheckError(name + R"( cannot be used: its reply to hello needs "protocol": 1)");
  }
  const Hello hello = read_hello(reply, name);
  TargetFacts facts = facts_of_library({.name = name, .program = command.front()}, hello);
  return std::make_unique<AdapterTarget>(
      AdapterFacts{std::move(facts), std::move(command), hello.claims});
}

}  // namespace hllcheck::harness
