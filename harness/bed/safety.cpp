#include "harness/bed/safety.hpp"

#include <algorithm>

#include "harness/base/text.hpp"
#include "hll/hll.hpp"

namespace hllcheck {
namespace {

// Servers size a value's buffer by the limit, and a very low one is as good as a wrong value.
constexpr std::uint64_t kLowestTrustedLimit = 128;
// Longer commands would hold up the server's other clients.
constexpr std::size_t kMostArguments = 200'000;

bool is_permitted(const std::string& name) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"PFADD", "PFCOUNT", "PFMERGE", "SET", "GET", "STRLEN", "DEL",
                                       "EXISTS", "TYPE", "COPY", "RENAME"});
  return std::find(kNames.begin(), kNames.end(), name) != kNames.end();
}

bool only_asks(const hll::Command& command) {
  const std::string name = upper_case(command[0]);
  const std::string whole =
      name + " " + (command.size() > 1 ? upper_case(command[1].substr(0, 9)) : "");
  return name == "PING" || name == "ECHO" || name == "INFO" || whole == "CONFIG GET" ||
         whole == "ACL LIST" || whole == "ACL WHOAMI";
}

std::optional<std::string> fault_of_value(const hll::Command& set, std::uint64_t sparse_limit) {
  if (set.size() != 3) {
    return "SET with options";
  }
  const hll::InputClass input = hll::classify(set[2]);
  if (!is_valid_data(input)) {
    return "malformed values and wrong types";
  }
  if (input == hll::InputClass::sparse &&
      (sparse_limit < kLowestTrustedLimit || set[2].size() > sparse_limit)) {
    return "sparse values that do not suit the server's limit";
  }
  return std::nullopt;
}

std::optional<std::string> what_is_unsafe(const hll::Command& command, std::uint64_t sparse_limit) {
  const std::string name = upper_case(command[0]);
  if (name == "EXPIRE" || name == "PEXPIRE" || name == "PERSIST") {
    return "changing the expiry that each of its keys gets";
  }
  if (!is_permitted(name)) {
    const bool administers = name.starts_with("PF") || !keys_of(command) || name == "CONFIG";
    return administers ? "administrative commands" : "malformed values and wrong types";
  }
  if (command.size() > kMostArguments) {
    return "very long commands";
  }
  return name == "SET" ? fault_of_value(command, sparse_limit) : std::nullopt;
}

Obstacle forbidding(const std::string& what) {
  return {Obstacle::Type::withheld, "the safety rule forbids " + what};
}

}  // namespace

std::optional<Obstacle> breach_of_safety(const Plan& plan, std::uint64_t sparse_limit) {
  hll::Model model(hll::newest_profile(), sparse_limit);
  for (const Exchange& exchange : plan.exchanges) {
    if (const std::optional<std::string> what = what_is_unsafe(exchange.command, sparse_limit)) {
      return forbidding(*what);
    }
    if (!model.run(exchange.command).reply) {
      return forbidding("input whose outcome is not defined");
    }
  }
  return std::nullopt;
}

std::vector<hll::Command> Visit::admit(hll::Command command, std::uint64_t sparse_limit) {
  const bool is_checked = room_ && !only_asks(command);
  if (const auto what = is_checked ? what_is_unsafe(command, sparse_limit) : std::nullopt) {
    throw_error_for(forbidding(*what));
  }
  for (const std::string& key : keys_of(command).value_or(std::span<const std::string>())) {
    if (key.starts_with(prefix_)) {
      keys.insert(key);
    } else if (is_checked) {
      throw_error_for(forbidding("keys outside its prefix"));
    }
  }
  std::vector<hll::Command> sent{std::move(command)};
  if (is_checked && is_pf_write(sent[0])) {
    sent.push_back({"EXPIRE", sent[0][1], kExpirySeconds});
  } else if (is_checked && hll::same_word(sent[0][0], "SET")) {
    sent[0].insert(sent[0].end(), {"EX", kExpirySeconds});
  }
  return sent;
}

}  // namespace hllcheck
