#include "conformance/spec/check/check.hpp"

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {

std::string_view name(Level level) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"commands", "accuracy", "estimates", "format", "bytes",
                                       "robustness", "server", "laws", "accuracy"});
  return kNames.at(static_cast<std::size_t>(level));
}

int number_of(Level level) {
  return 1 + static_cast<int>(level) - (level < Level::laws ? 0 : static_cast<int>(Level::laws));
}

std::string_view describe(Level level) {
  constexpr auto kClaims = std::to_array<std::string_view>(
      {"PF commands return the replies that clients expect, however the server stores the data.",
       "Counts are at least as accurate as Redis's.", "Counts are exactly the same as in Redis.",
       "Stored values can be copied to and from Redis.", "Stored bytes are identical to Redis's.",
       "No value or key crashes the server, and damaged values are rejected.",
       "HyperLogLogs work with other server features, such as replication and ACLs, as they do in "
       "Redis.",
       "", ""});
  return kClaims.at(static_cast<std::size_t>(level));
}

Catalogue::Catalogue(const std::vector<Topic>& topics, std::string unknown_name)
    : unknown_name_(std::move(unknown_name)) {
  for (const Topic& topic : topics) {
    add_once(levels_, topic.level);
    for (Check check : topic.requirements) {
      check.id.insert(0, std::string(topic.name) + ".");
      check.level = topic.level;
      check.topic = topic.name;
      check.topic_title = topic.title;
      checks_.push_back(std::move(check));
    }
  }
}

const Check* Catalogue::find(std::string_view id) const {
  const auto found = std::ranges::find(checks_, id, &Check::id);
  return found == checks_.end() ? nullptr : &*found;
}

std::vector<const Check*> Catalogue::select(std::span<const std::string> names,
                                            bool with_opt_ins) const {
  std::vector<std::string> unused(names.begin(), names.end());
  std::vector<const Check*> chosen;
  for (const Check& one : checks_) {
    const bool is_usual = with_opt_ins || !one.is_opt_in;
    const auto picks = [&](const std::string& given) {
      const std::string word = lower_case(trimmed(given));
      return word == one.id || (is_usual && (word == one.topic || word == name(one.level) ||
                                             word == std::to_string(number_of(one.level))));
    };
    if (names.empty() ? is_usual : std::ranges::any_of(names, picks)) {
      chosen.push_back(&one);
    }
    std::erase_if(unused, picks);
  }
  if (!unused.empty()) {
    throw InputError(quote(unused.front()) + unknown_name_);
  }
  return chosen;
}

}  // namespace hllcheck::conformance
