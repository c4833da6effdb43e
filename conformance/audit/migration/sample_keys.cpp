#include "conformance/audit/migration/transfer.hpp"
#include "harness/fixture/safety.hpp"
#include "harness/generate/generator.hpp"
#include "harness/generate/sweep.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kValidItems = 60;

Sample sample_of(const Case& source, const Plan& plan, const std::string& prefix) {
  Sample item{source};
  for (const Exchange& exchange : plan.exchanges) {
    item.commands.push_back(with_key_prefix(exchange.command, prefix));
  }
  for (const std::string& key : plan.keys) {
    item.keys.push_back(prefix + key);
  }
  return item;
}

}  // namespace

Samples valid_samples(std::uint64_t seed, const Target& first, const Target& second) {
  Samples samples;
  const auto offer = [&](const Case& source) {
    if (extent_of(source).bytes > 100'000) {
      return;
    }
    const Plan plan = make_plan(source, false);
    if (!breach_of_safety(plan,
                          std::min(first.facts().sparse_limit, second.facts().sparse_limit)) &&
        !first.reason_to_skip(plan) && !second.reason_to_skip(plan)) {
      samples.push_back(sample_of(source, plan, std::to_string(samples.size()) + ":"));
    }
  };
  for (const std::uint64_t size : {3U, 1000U, 5000U}) {
    offer({{Step{"PFADD", "k", Argument::numbers("", 1, size)}, Step{"PFMERGE", "d", "k"},
            Step{"PFCOUNT", "k"}}});
  }
  Random random(seed);
  for (std::size_t tries = 0; tries < 20 * kValidItems && samples.size() < kValidItems; ++tries) {
    offer(random_case(random));
  }
  return samples;
}

Samples malformed_samples(const hll::Profile& first, const hll::Profile& second) {
  Cases cases;
  sweep_bodies(cases);
  Samples samples;
  for (const Case& source : cases) {
    const Plan plan = make_plan(source, false);
    if (!plan.needs.has(Feature::pfdebug) && !plan.needs.has(Feature::sparse_limit) &&
        CasePrediction(plan, hll::Model(first)).is_defined() &&
        CasePrediction(plan, hll::Model(second)).is_defined()) {
      samples.push_back(
          sample_of(source, plan, "malformed:" + std::to_string(samples.size()) + ":"));
    }
  }
  return samples;
}

std::vector<bool> perform(Client& client, std::span<const Sample> items) {
  std::vector<hll::Command> commands;
  for (const Sample& item : items) {
    for (const std::string& key : item.keys) {
      client.key(key);
    }
    for (const hll::Command& command : item.commands) {
      commands.push_back(with_key_prefix(command, client.host().key_prefix()));
    }
  }
  const std::vector<hll::Reply> replies = client.ask_all(commands);
  if (const auto refusal = std::ranges::find_if(replies, is_refusal_to_serve);
      refusal != replies.end()) {
    throw CheckError("a step of it gets " + show(*refusal));
  }
  std::vector<bool> erred;
  auto reply = replies.begin();
  for (const Sample& item : items) {
    const auto first = std::exchange(reply, reply + std::ssize(item.commands));
    erred.push_back(
        std::any_of(first, reply, [](const hll::Reply& one) { return one.is_error(); }));
  }
  return erred;
}

std::vector<hll::Reply> ask_of_each_key(
    Client& client, std::span<const Sample> items,
    const std::function<hll::Command(const std::string& key)>& question) {
  std::vector<hll::Command> commands;
  for (const Sample& item : items) {
    for (const std::string& key : item.keys) {
      commands.push_back(question(client.key(key)));
    }
  }
  return client.ask_all(commands);
}

}  // namespace hllcheck::conformance
