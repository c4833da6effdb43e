#include "harness/target/safety.hpp"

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

std::optional<std::string> what_is_unsafe(const Plan& plan, std::uint64_t sparse_limit) {
  hll::Model model(hll::newest_profile(), sparse_limit);
  for (const Exchange& exchange : plan.exchanges) {
    const hll::Command& command = exchange.command;
    const std::string name = upper_case(command[0]);
    if (name == "EXPIRE" || name == "PERSIST") {
      return "changing the expiry that each of its keys gets";
    }
    if (!is_permitted(name)) {
      const bool administers = name.starts_with("PF") || !keys_of(command) || name == "CONFIG";
      return administers ? "administrative commands" : "malformed values and wrong types";
    }
    if (command.size() > kMostArguments) {
      return "very long commands";
    }
    if (auto fault = name == "SET" ? fault_of_value(command, sparse_limit) : std::nullopt) {
      return fault;
    }
    if (!model.run(command).reply) {
      return "input whose outcome is not defined";
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Obstacle> breach_of_safety(const Plan& plan, std::uint64_t sparse_limit) {
  const std::optional<std::string> what = what_is_unsafe(plan, sparse_limit);
  return what
             ? std::optional(Obstacle{Obstacle::Type::withheld, "the safety rule forbids " + *what})
             : std::nullopt;
}

}  // namespace hllcheck
