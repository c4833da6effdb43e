#include "harness/case/commands.hpp"

#include <algorithm>

#include "harness/base/text.hpp"
#include "hll/header.hpp"

namespace hllcheck::harness {
namespace {

constexpr KeyRange kNoKeys{1, 0};
constexpr KeyRange kOneKey{1, 1};
constexpr KeyRange kTwoKeys{1, 2};
constexpr KeyRange kAllKeys{1, std::dynamic_extent};

constexpr auto kCommands = [] {
  using enum CommandSpec::Role;
  using enum CommandSpec::Safety;
  return std::to_array<CommandSpec>({
      {"PFADD", kOneKey, pf_write, allowed},
      {"PFMERGE", kAllKeys, pf_write, allowed},
      {"PFCOUNT", kAllKeys, pf_count, allowed},
      {"PFDEBUG", KeyRange{2, 1}, pf_debug, administrative, Feature::pfdebug},
      {"PFSELFTEST", kNoKeys, pf_debug},
      {"NEWSKETCH", kOneKey, other, administrative, Feature::precisions},
      {"ADDHASH", kOneKey, other, administrative, Feature::raw_hashes},
      {"SET", kOneKey, other, allowed},
      {"GET", kOneKey, other, allowed, Feature::dump},
      {"STRLEN", kOneKey, other, allowed, Feature::dump},
      {"DEL", kAllKeys, deletes, allowed},
      {"RENAME", kTwoKeys, renames, allowed},
      {"COPY", kTwoKeys, other, allowed, Feature::copy},
      {"EXISTS", kAllKeys, other, allowed},
      {"TYPE", kOneKey, other, allowed},
      {"EXPIRE", kOneKey, other, changes_expiry},
      {"PEXPIRE", std::nullopt, other, changes_expiry},
      {"PERSIST", kOneKey, other, changes_expiry},
      {"TTL", kOneKey, other, not_for_hyperloglogs},
      {"APPEND", kOneKey, other, not_for_hyperloglogs, Feature::dump},
      {"SETRANGE", kOneKey, other, not_for_hyperloglogs, Feature::dump},
      {"GETRANGE", kOneKey, other, not_for_hyperloglogs, Feature::dump},
      {"LPUSH", kOneKey, other, not_for_hyperloglogs},
      {"RPUSH", kOneKey, other, not_for_hyperloglogs},
      {"SADD", kOneKey, other, not_for_hyperloglogs},
      {"HSET", kOneKey, other, not_for_hyperloglogs},
      {"ZADD", kOneKey, other, not_for_hyperloglogs},
      {"XADD", kOneKey, other, not_for_hyperloglogs},
      {"PING", kNoKeys, query, not_for_hyperloglogs},
      {"ECHO", kNoKeys, query, not_for_hyperloglogs},
      {"INFO", std::nullopt, query},
      {.name = "CONFIG", .query_subcommands = {"GET"}},
      {.name = "ACL", .query_subcommands = {"LIST", "WHOAMI"}},
      {.name = "SUBSCRIBE", .role = changes_replies},
      {.name = "PSUBSCRIBE", .role = changes_replies},
      {.name = "SSUBSCRIBE", .role = changes_replies},
      {.name = "MONITOR", .role = changes_replies},
      {.name = "SYNC", .role = changes_replies},
      {.name = "PSYNC", .role = changes_replies},
      {.name = "HELLO", .role = changes_replies},
      {.name = "CLIENT", .role = changes_replies},
      {.name = "QUIT", .role = changes_replies},
      {.name = "SHUTDOWN", .role = changes_replies},
      {.name = "REPLICAOF", .role = contacts_a_peer},
      {.name = "SLAVEOF", .role = contacts_a_peer},
      {.name = "MIGRATE", .role = contacts_a_peer},
  });
}();
constexpr CommandSpec kUnknownCommand{};

// It ignores case. Every command of every case is looked up several times, so it is cheap.
constexpr std::uint8_t hash_of_name(std::string_view name) {
  const auto letter = [](char byte) { return static_cast<unsigned char>(byte) & 0x1fU; };
  return static_cast<std::uint8_t>(name.size() * 31 +
                                   (letter(name.front()) * 8 + letter(name.back())));
}

// A hash table with linear probing. A slot holds a place in kCommands, counted from 1.
constexpr auto kCommandsByHash = [] {
  std::array<std::uint8_t, 256> slots{};
  std::uint8_t place = 0;
  for (const CommandSpec& spec : kCommands) {
    std::uint8_t slot = hash_of_name(spec.name);
    while (slots[slot] != 0) {
      ++slot;
    }
    slots[slot] = ++place;
  }
  return slots;
}();

bool names_the_sparse_limit(const hll::Command& command) {
  return command.size() == 4 && hll::same_word(command[0], "CONFIG") &&
         hll::same_word(command[2], "hll-sparse-max-bytes");
}

}  // namespace

std::string_view name(Feature feature) {
  constexpr std::array<std::string_view, kFeatureCount> kNames{
      "CONFIG SET hll-sparse-max-bytes",
      "PFDEBUG",
      "COPY",
      "reading a HyperLogLog as bytes",
      "loading a HyperLogLog from bytes",
      "storing exactly the same bytes as Redis",
      "reporting whether an add changed the sketch",
      "server features such as keys and command replies",
      "counting a union",
      "a running (HIP) estimator",
      "choosing the precision",
      "adding raw hashes"};
  return kNames.at(static_cast<std::size_t>(feature));
}

std::optional<Feature> Features::first_missing(Features needed) const {
  for (std::size_t at = 0; at < kFeatureCount; ++at) {
    if (needed.bits_[at] && !bits_[at]) {
      return static_cast<Feature>(at);
    }
  }
  return std::nullopt;
}

const CommandSpec& spec_of(std::string_view name) {
  for (std::uint8_t slot = name.empty() ? 0 : hash_of_name(name); kCommandsByHash[slot] != 0;
       ++slot) {
    if (const CommandSpec& spec = kCommands[kCommandsByHash[slot] - 1U];
        hll::same_word(name, spec.name)) {
      return spec;
    }
  }
  return kUnknownCommand;
}

std::optional<Feature> feature_needed(const hll::Command& command) {
  if (hll::same_word(command[0], "SET") && command.size() > 2 &&
      command[2].size() >= hll::kHeaderSize && command[2].starts_with(hll::kMagic)) {
    return Feature::load;
  }
  return names_the_sparse_limit(command) ? Feature::sparse_limit : spec_of(command[0]).needs;
}

std::optional<std::span<const std::string>> keys_of(const hll::Command& command) {
  const std::span<const std::string> all(command);
  if (const std::optional<KeyRange>& keys = spec_of(command[0]).keys) {
    const auto rest = all.subspan(std::min(keys->first, all.size()));
    return rest.first(std::min(keys->count, rest.size()));
  }
  return names_the_sparse_limit(command) ? std::optional(all.first(0)) : std::nullopt;
}

hll::Command with_key_prefix(hll::Command command, const std::string& prefix) {
  const std::span<const std::string> keys = keys_of(command).value();
  for (const std::string& key : keys) {
    command[static_cast<std::size_t>(&key - command.data())].insert(0, prefix);
  }
  return command;
}

bool is_query(const hll::Command& command) {
  const CommandSpec& spec = spec_of(command[0]);
  return spec.role == CommandSpec::Role::query ||
         std::ranges::any_of(spec.query_subcommands, [&](std::string_view word) {
           return !word.empty() && command.size() > 1 && hll::same_word(command[1], word);
         });
}

std::string label_of(const hll::Command& command) {
  const std::string label = upper_case(printable(abridged(command[0], 32)));
  return label == "PFCOUNT" && command.size() > 2 ? label + " union" : label;
}

std::optional<std::string_view> why_forbidden(std::string_view name) {
  const CommandSpec::Role role = spec_of(name).role;
  if (role == CommandSpec::Role::changes_replies) {
    return "the server may then no longer send exactly one RESP2 reply to each command";
  }
  if (role == CommandSpec::Role::contacts_a_peer) {
    return "this command makes the server connect to another server";
  }
  return std::nullopt;
}

}  // namespace hllcheck::harness
