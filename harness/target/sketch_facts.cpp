#include "harness/target/sketch_facts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/generate/text_elements.hpp"

namespace hllcheck::harness {

Hello read_hello(const nlohmann::json& reply, const std::string& target) {
  if (!reply.contains("supports") || !reply["supports"].is_array()) {
    throw CheckError(
        target + R"( cannot be used: its hello must be a JSON object with a list as "supports")");
  }
  Hello hello;
  if (reply.contains("name") && reply["name"].is_string()) {
    hello.name = printable(abridged(reply["name"].get<std::string>(), 60));
    std::ranges::replace(hello.name, '\n', ' ');
  }
  for (const nlohmann::json& given : reply["supports"]) {
    const std::string word = given.is_string() ? given.get<std::string>() : "";
    const auto* known = std::ranges::find(kClaimWords, word, &ClaimWord::word);
    if (known != kClaimWords.end()) {
      hello.claims.*known->claim = true;
    } else if (word != "add" && word != "count") {
      throw CheckError(fmt::format("{} says that it supports {}; the words are {}", target,
                                   printable(abridged(given.dump(), 40)),
                                   fmt::join(mapped(kClaimWords, &ClaimWord::word), ", ")));
    }
  }
  return hello;
}

TargetFacts facts_of_library(TargetFacts process, const Hello& hello) {
  process.version = hello.name;
  process.features = hello.claims.features();
  process.takes_only_text = hello.claims.takes_only_text;
  return process;
}

std::optional<SkipReason> reason_to_skip_on_library(const SketchClaims& claims, const Plan& plan) {
  for (const Exchange& exchange : plan.exchanges) {
    const hll::Command& command = exchange.command;
    if (const auto lack = claims.lack_for(command[0], command.size())) {
      return lack_of(*lack);
    }
    if (hll::same_word(command[0], "COPY") && !hll::same_word(command[3], "REPLACE")) {
      return lack_of(name(Feature::keyspace));
    }
    if (claims.takes_only_text && hll::same_word(command[0], "PFADD") &&
        !std::all_of(command.begin() + 2, command.end(), is_text)) {
      return lack_of("elements that are not text");
    }
  }
  return std::nullopt;
}

}  // namespace hllcheck::harness
