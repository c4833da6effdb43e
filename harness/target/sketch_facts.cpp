#include "harness/target/sketch_facts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/generate/text_elements.hpp"

namespace hllcheck::harness {
namespace {

bool is_between(const nlohmann::json& number, unsigned least, unsigned most) {
  return number.is_number() && number >= least && number <= most &&
         number == number.get<unsigned>();
}

StatedRanges ranges_in(const nlohmann::json& reply, const std::string& target) {
  StatedRanges ranges;
  const auto refuse = [&](const char* field, const char* wanted) {
    throw CheckError(
        fmt::format(R"({} cannot be used: "{}" in its hello reply is {}, but must be {})", target,
                    field, printable(abridged(reply[field].dump(), 40)), wanted));
  };
  if (const nlohmann::json both = reply.value("precisions", nlohmann::json()); !both.is_null()) {
    if (!both.is_array() || both.size() != 2 || !is_between(both[0], 0, 64) ||
        !is_between(both[1], both[0], 64)) {
      refuse("precisions", "a list of the lowest and the highest precision, such as [4,18]");
    }
    ranges.precisions = {both[0].get<unsigned>(), both[1].get<unsigned>()};
  }
  if (const nlohmann::json bits = reply.value("hash_bits", nlohmann::json()); !bits.is_null()) {
    if (!is_between(bits, 24, 64)) {
      refuse("hash_bits", "a number from 24 to 64");
    }
    ranges.hash_bits = bits;
  }
  return ranges;
}

std::optional<SkipReason> reason_in_arguments(const Hello& hello, const hll::Command& command) {
  const auto is = [&](const char* name) { return hll::same_word(command[0], name); };
  const std::span<const std::string> rest = std::span(command).subspan(2);
  if (is("COPY") && !hll::same_word(command[3], "REPLACE")) {
    return lack_of(name(Feature::keyspace));
  }
  if (is("PFADD") && hello.claims.takes_only_text && !std::ranges::all_of(rest, is_text)) {
    return lack_of("elements that are not text");
  }
  if (is(kAddHash) && std::ranges::any_of(rest, [](const std::string& word) {
        return word.size() % kHashBytes != 0;
      })) {
    return lack_of("hashes that are not eight bytes long");
  }
  if (is(kNewSketch)) {
    const std::optional<unsigned> precision = precision_in(rest[0]);
    const auto& stated = hello.ranges.precisions;
    if (!precision || (stated && (*precision < stated->first || *precision > stated->second))) {
      return lack_of("the precision " + quote(abridged(rest[0], 20)));
    }
  }
  return std::nullopt;
}

}  // namespace

Hello read_hello(const nlohmann::json& reply, const std::string& target) {
  if (!reply.contains("supports") || !reply["supports"].is_array()) {
    throw CheckError(
        target +
        " cannot be used: its hello reply must be a JSON object in which \"supports\" is a list");
  }
  Hello hello{.ranges = ranges_in(reply, target)};
  hello.claims.takes_precisions = hello.ranges.precisions.has_value();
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
      throw CheckError(
          fmt::format("{} cannot be used: \"supports\" in its hello reply lists the unknown "
                      "feature {}. The valid features are {}",
                      target, printable(abridged(given.dump(), 40)),
                      fmt::join(mapped(kClaimWords, &ClaimWord::word), ", ")));
    }
  }
  return hello;
}

TargetFacts facts_of_library(TargetFacts process, const Hello& hello) {
  process.version = hello.name;
  process.features = hello.claims.features();
  process.takes_only_text = hello.claims.takes_only_text;
  process.ranges = hello.ranges;
  return process;
}

std::optional<SkipReason> reason_to_skip_on_library(const Hello& hello, const Plan& plan) {
  for (const Exchange& exchange : plan.exchanges) {
    const hll::Command& command = exchange.command;
    if (const auto lack = hello.claims.lack_for(command[0], command.size())) {
      return lack_of(*lack);
    }
    if (std::optional<SkipReason> reason = reason_in_arguments(hello, command)) {
      return reason;
    }
  }
  return std::nullopt;
}

}  // namespace hllcheck::harness
