#include "harness/target/adapter_target.hpp"

#include <fmt/format.h>

#include <map>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/generate/text_elements.hpp"
#include "harness/system/secrets.hpp"
#include "harness/target/adapter_child.hpp"
#include "harness/target/pipeline.hpp"
#include "harness/target/recipes.hpp"

namespace hllcheck {
namespace {

using hll::Reply;
using AdapterReply = nlohmann::json;

constexpr const char* kHello = R"({"op":"hello","protocol":1})";
constexpr Duration kLongestHello{30000};

struct AdapterFacts {
  TargetFacts facts;
  std::vector<std::string> command;
  bool merges = false;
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

  [[nodiscard]] std::optional<Obstacle> obstacle_to(const Plan& plan) const override {
    if (std::optional<Obstacle> obstacle = Target::obstacle_to(plan)) {
      return obstacle;
    }
    for (const Exchange& exchange : plan.exchanges) {
      const std::string word = upper_case(exchange.command[0]);
      if (!AdapterKeys::can_run(exchange.command)) {
        return lack_of(name(Feature::keyspace));
      }
      if (word == "SET" && !facts().features.has(Feature::load)) {
        return lack_of(name(Feature::load));
      }
      const bool is_union = word == "PFCOUNT" && exchange.command.size() > 2;
      if (!adapter_.merges &&
          (word == "PFMERGE" || (is_union && !facts().features.has(Feature::union_count)))) {
        return lack_of("merging");
      }
      if (word == "PFADD" && facts().takes_only_text &&
          !std::all_of(exchange.command.begin() + 2, exchange.command.end(), is_text)) {
        return lack_of("elements that are not text");
      }
    }
    return std::nullopt;
  }

  Transcript run(const Plan& plan, std::size_t count, const SendOptions& sending) override {
    Transcript transcript;
    if (obstacle_to(plan)) {
      return transcript;
    }
    std::size_t at = 0;
    try {
      if (!child_) {
        child_ = std::make_unique<AdapterChild>(adapter_.command);
        check_in_step(kLongestHello);
      }
      AdapterKeys keys(*child_, facts().features);
      Duration patience = sending.patience;
      for (; at < count; ++at) {
        patience = std::max(patience, patience_for({&plan.exchanges[at], 1}, sending.patience));
        Reply reply = keys.run(plan.exchanges[at].command, patience);
        if (sending.stepwise) {
          check_in_step(sending.patience);
        }
        transcript.replies.push_back(std::move(reply));
      }
      transcript.refused_to_load = keys.refused_to_load();
      child_->ask(R"({"op":"reset"})", patience);
      check_in_step(sending.patience);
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
  void check_in_step(Duration patience) {
    if (!child_->ask(kHello, patience).contains("protocol")) {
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
  const std::string name = without_secrets(written);
  AdapterFacts adapter{{name}, command_words(written.substr(kAdapterPrefix.size()), "adapter:")};
  AdapterReply hello = greet_adapter(name, adapter.command);
  if (hello["protocol"] != 1 || !hello["supports"].is_array()) {
    throw CheckError(
        name +
        R"( cannot be used: its reply to hello needs "protocol": 1 and a list as "supports")");
  }
  TargetFacts& facts = adapter.facts;
  facts.program = adapter.command.front();
  facts.version =
      hello["name"].is_string() ? printable(abridged(hello["name"].get<std::string>(), 60)) : "";
  const std::map<std::string, Feature> features{{"changed", Feature::changed},
                                                {"count_union", Feature::union_count},
                                                {"dump", Feature::dump},
                                                {"load", Feature::load},
                                                {"identical", Feature::identical}};
  for (const AdapterReply& word : hello["supports"]) {
    if (word == "merge") {
      adapter.merges = true;
    } else if (word == "text") {
      facts.takes_only_text = true;
    } else if (word.is_string() && features.contains(word.get<std::string>())) {
      facts.features.add(features.at(word.get<std::string>()));
    } else if (word != "add" && word != "count") {
      throw CheckError(
          fmt::format("{} says that it supports {}; the protocol has changed, merge, count_union, "
                      "dump, load, identical and text",
                      name, abridged(word.dump(), 40)));
    }
  }
  return std::make_unique<AdapterTarget>(std::move(adapter));
}

}  // namespace hllcheck
