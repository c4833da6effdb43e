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
// Where the free memory is not known. So many dense values take under half a megabyte.
constexpr std::size_t kMostKeysOfASmallCase = 32;
constexpr const char* kLargeCases = "large cases on a server that does not tell its maxmemory";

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

std::optional<std::string> what_is_unsafe(const hll::Command& command, std::uint64_t sparse_limit,
                                          SafetyLimits limits) {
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
  if (limits.hides_memory_limit && memory_needed(command) > kMemoryAssumedFree) {
    return kLargeCases;
  }
  // Its reply says whether it made the key.
  if (limits.lacks_transactions && name == "PFADD" && command.size() == 2) {
    return "PFADD without elements on a server that has no MULTI";
  }
  return name == "SET" ? fault_of_value(command, sparse_limit) : std::nullopt;
}

Obstacle forbidding(const std::string& what) {
  return {Obstacle::Type::withheld, "the safety rule forbids " + what};
}

}  // namespace

std::optional<Obstacle> breach_of_safety(const Plan& plan, std::uint64_t sparse_limit,
                                         SafetyLimits limits) {
  hll::Model model(hll::newest_profile(), sparse_limit);
  std::set<std::string_view> written;
  for (const Exchange& exchange : plan.exchanges) {
    const hll::Command& command = exchange.command;
    if (const std::optional<std::string> what = what_is_unsafe(command, sparse_limit, limits)) {
      return forbidding(*what);
    }
    if (!model.run(command).reply) {
      return forbidding("input whose outcome is not defined");
    }
    if (limits.hides_memory_limit && command.size() > 1 && upper_case(command[0]) != "PFCOUNT") {
      written.insert(command[upper_case(command[0]) == "COPY" && command.size() > 2 ? 2 : 1]);
    }
  }
  return written.size() > kMostKeysOfASmallCase ? std::optional(forbidding(kLargeCases))
                                                : std::nullopt;
}

hll::Command creation_with_expiry(const std::string& key) {
  return {"SET", key, hll::serialize({}), "EX", kExpirySeconds, "NX"};
}

hll::Reply reply_from_transaction(std::span<hll::Reply> replies) {
  if (std::vector<hll::Reply>& results = replies.back().elements; !results.empty()) {
    // Some servers give a status as a string here. The transaction is ours, so that is no finding.
    const bool is_ok = results[0].type == hll::Reply::Type::bulk && results[0].text == "OK";
    return is_ok ? hll::Reply::ok() : std::move(results[0]);
  }
  // A command that is refused at once, as for its arguments, aborts the transaction.
  const auto refusal = std::find_if(replies.begin(), replies.end() - 1,
                                    [](const hll::Reply& reply) { return reply.is_error(); });
  return std::move(*refusal);
}

Admitted Visit::admit(hll::Command command, std::uint64_t sparse_limit, const void* sender) {
  const bool is_checked = room_ && !only_asks(command);
  if (const auto what =
          is_checked ? what_is_unsafe(command, sparse_limit, limits_) : std::nullopt) {
    throw_error_for(forbidding(*what));
  }
  const bool removes = hll::same_word(command[0], "DEL") || hll::same_word(command[0], "RENAME");
  for (const std::string& key : keys_of(command).value_or(std::span<const std::string>())) {
    if (key.starts_with(prefix_)) {
      keys.insert(key);
    } else if (is_checked) {
      throw_error_for(forbidding("keys outside its prefix"));
    }
    if (removes) {
      made_by_.erase(key);
    }
  }
  if (is_checked && is_pf_write(command)) {
    return with_expiry(std::move(command), sender);
  }
  if (is_checked && hll::same_word(command[0], "SET")) {
    command.insert(command.end(), {"EX", kExpirySeconds});
  }
  return {{std::move(command)}};
}

// Only a first write goes in a transaction, so that later ones can still race with other clients.
// Each is followed by EXPIRE too, since a server under test may drop an expiry.
Admitted Visit::with_expiry(hll::Command write, const void* sender) {
  const std::string key = write[1];
  const hll::Command expire{"EXPIRE", key, kExpirySeconds};
  if (!made_by_[key].insert(sender).second) {
    return {{std::move(write), expire}};
  }
  return limits_.lacks_transactions
             ? Admitted{{creation_with_expiry(key), std::move(write), expire}, 1}
             : Admitted{{{"MULTI"}, std::move(write), expire, {"EXEC"}}};
}

}  // namespace hllcheck
