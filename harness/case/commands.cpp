#include "harness/case/commands.hpp"

#include <algorithm>

#include "harness/base/text.hpp"
#include "hll/header.hpp"

namespace hllcheck::harness {
namespace {

constexpr std::size_t kAllTheRest = std::dynamic_extent;

struct KeySpec {
  std::string_view name;
  std::size_t first;
  std::size_t count;
};

constexpr auto kKeySpecs = std::to_array<KeySpec>({
    {"GET", 1, 1},
    {"PFADD", 1, 1},
    {"PFCOUNT", 1, kAllTheRest},
    {"PFMERGE", 1, kAllTheRest},
    {"PFDEBUG", 2, 1},
    {"PFSELFTEST", 1, 0},
    {"SET", 1, 1},
    {"STRLEN", 1, 1},
    {"APPEND", 1, 1},
    {"SETRANGE", 1, 1},
    {"GETRANGE", 1, 1},
    {"DEL", 1, kAllTheRest},
    {"EXISTS", 1, kAllTheRest},
    {"TYPE", 1, 1},
    {"COPY", 1, 2},
    {"RENAME", 1, 2},
    {"EXPIRE", 1, 1},
    {"PERSIST", 1, 1},
    {"TTL", 1, 1},
    {"LPUSH", 1, 1},
    {"RPUSH", 1, 1},
    {"SADD", 1, 1},
    {"HSET", 1, 1},
    {"ZADD", 1, 1},
    {"XADD", 1, 1},
    {"PING", 1, 0},
    {"ECHO", 1, 0},
});

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(names,
                             [&](std::string_view one) { return hll::same_word(name, one); });
}

}  // namespace

std::string_view name(Feature feature) {
  constexpr std::array<std::string_view, kFeatures.size()> kNames{
      "CONFIG SET hll-sparse-max-bytes",
      "PFDEBUG",
      "COPY",
      "showing its bytes",
      "loading Redis's bytes",
      "writing Redis's very bytes",
      "saying whether an add changed anything",
      "a server's keys and replies",
      "counting a union",
      "a running estimator"};
  return kNames.at(static_cast<std::size_t>(feature));
}

std::optional<Feature> Features::first_missing(Features needed) const {
  for (const Feature feature : kFeatures) {
    if (needed.has(feature) && !has(feature)) {
      return feature;
    }
  }
  return std::nullopt;
}

std::optional<Feature> feature_needed(const hll::Command& command) {
  if (hll::same_word(command[0], "PFDEBUG")) {
    return Feature::pfdebug;
  }
  if (is_one_of(command[0], {"GET", "STRLEN", "APPEND", "SETRANGE", "GETRANGE"})) {
    return Feature::dump;
  }
  if (hll::same_word(command[0], "SET") && command.size() > 2 &&
      command[2].size() >= hll::kHeaderSize && command[2].starts_with(hll::kMagic)) {
    return Feature::load;
  }
  if (hll::same_word(command[0], "COPY")) {
    return Feature::copy;
  }
  if (command.size() == 4 && hll::same_word(command[0], "CONFIG") &&
      hll::same_word(command[2], "hll-sparse-max-bytes")) {
    return Feature::sparse_limit;
  }
  return std::nullopt;
}

std::optional<std::span<const std::string>> keys_of(const hll::Command& command) {
  const std::span<const std::string> all(command);
  for (const KeySpec& spec : kKeySpecs) {
    if (hll::same_word(command[0], spec.name)) {
      const auto rest = all.subspan(std::min(spec.first, all.size()));
      return rest.first(std::min(spec.count, rest.size()));
    }
  }
  if (feature_needed(command) == Feature::sparse_limit) {
    return all.first(0);
  }
  return std::nullopt;
}

hll::Command with_key_prefix(hll::Command command, const std::string& prefix) {
  const std::span<const std::string> keys = keys_of(command).value();
  for (const std::string& key : keys) {
    command[static_cast<std::size_t>(&key - command.data())].insert(0, prefix);
  }
  return command;
}

bool is_pf_command(const hll::Command& command) {
  return is_one_of(command[0], {"PFADD", "PFCOUNT", "PFMERGE", "PFDEBUG", "PFSELFTEST"});
}

bool is_pf_write(const hll::Command& command) {
  return command.size() > 1 && is_one_of(command[0], {"PFADD", "PFMERGE"});
}

bool is_sure_to_be_served(const hll::Command& command) {
  return command.size() > 1 && is_one_of(command[0], {"PFADD", "PFCOUNT", "PFMERGE", "DEL"});
}

std::string label_of(const hll::Command& command) {
  const std::string label = upper_case(printable(abridged(command[0], 32)));
  return label == "PFCOUNT" && command.size() > 2 ? label + " union" : label;
}

std::optional<std::string_view> why_forbidden(std::string_view name) {
  if (is_one_of(name, {"SUBSCRIBE", "PSUBSCRIBE", "SSUBSCRIBE", "MONITOR", "SYNC", "PSYNC", "HELLO",
                       "CLIENT", "QUIT", "SHUTDOWN"})) {
    return "it can stop the server from giving one RESP2 reply to each command";
  }
  if (is_one_of(name, {"REPLICAOF", "SLAVEOF", "MIGRATE"})) {
    return "it makes the server talk to another";
  }
  return std::nullopt;
}

}  // namespace hllcheck::harness
