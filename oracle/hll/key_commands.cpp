#include "hll/key_commands.hpp"

#include <array>
#include <charconv>

namespace hll::detail {
namespace {

constexpr std::uint64_t kLongestModelledOffset = 64 << 20;
// A shorter life could end while a case is running.
constexpr std::uint64_t kShortestModelledLife = 600;
constexpr std::uint64_t kLongestModelledLife = 1'000'000'000;

// Only the one spelling that every build reads alike: digits, with no leading zero.
std::optional<std::uint64_t> plain_number(const std::string& text) {
  std::int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  if (number < 0 || std::to_string(number) != text) {
    return std::nullopt;
  }
  return static_cast<std::uint64_t>(number);
}

InputClass class_of(const Entry* entry) {
  return entry == nullptr ? InputClass::missing_key : entry->input;
}

Prediction size_reply(std::size_t size, InputClass input) {
  return {Reply::integer(static_cast<std::int64_t>(size)), input};
}

// The outcome for a key that is there, but is not a string that the oracle knows.
std::optional<Prediction> not_a_string(const Entry* entry) {
  if (class_of(entry) == InputClass::unknown) {
    return not_defined();
  }
  if (class_of(entry) == InputClass::wrong_type) {
    return Prediction{Reply::error(kWrongTypeError), InputClass::wrong_type};
  }
  return std::nullopt;
}

Prediction overwrite(Entry& entry, std::size_t offset, const std::string& bytes) {
  entry.bytes.resize(std::max(entry.bytes.size(), offset));
  entry.bytes.replace(offset, bytes.size(), bytes);
  entry.input = classify(entry.bytes);
  return size_reply(entry.bytes.size(), entry.input);
}

Prediction count_existing(Keyspace& keyspace, const Command& command, bool remove) {
  Prediction prediction{Reply::integer(0)};
  for (std::size_t i = 1; i < command.size(); ++i) {
    if (const Entry* entry = keyspace.find(command[i])) {
      prediction.input = std::max(prediction.input, entry->input);
      ++prediction.reply->number;
      if (remove) {
        keyspace.entries.erase(command[i]);
      }
    }
  }
  return prediction.input == InputClass::unknown ? not_defined() : prediction;
}

}  // namespace

Prediction get(Keyspace& keyspace, const Command& command) {
  const Entry* entry = keyspace.find(command[1]);
  if (auto outcome = not_a_string(entry)) {
    return *outcome;
  }
  return {entry == nullptr ? Reply{} : Reply::bulk(entry->bytes), class_of(entry)};
}

Prediction strlen(Keyspace& keyspace, const Command& command) {
  const Entry* entry = keyspace.find(command[1]);
  return not_a_string(entry).value_or(
      size_reply(entry == nullptr ? 0 : entry->bytes.size(), class_of(entry)));
}

Prediction set(Keyspace& keyspace, const Command& command) {
  if (command.size() > 3) {
    keyspace.forget(command[1]);
    return not_defined();
  }
  const Entry& entry = keyspace.entries[command[1]] = Entry::of_string(command[2]);
  return {Reply::ok(), entry.input};
}

Prediction append(Keyspace& keyspace, const Command& command) {
  if (auto outcome = not_a_string(keyspace.find(command[1]))) {
    return *outcome;
  }
  Entry& entry = keyspace.entries[command[1]];
  return overwrite(entry, entry.bytes.size(), command[2]);
}

Prediction setrange(Keyspace& keyspace, const Command& command) {
  const std::optional<std::uint64_t> offset = plain_number(command[2]);
  if (!offset || *offset > kLongestModelledOffset) {
    keyspace.forget(command[1]);
    return not_defined();
  }
  if (command[3].empty() || not_a_string(keyspace.find(command[1]))) {
    return strlen(keyspace, command);
  }
  return overwrite(keyspace.entries[command[1]], *offset, command[3]);
}

Prediction del(Keyspace& keyspace, const Command& command) {
  return count_existing(keyspace, command, true);
}

Prediction exists(Keyspace& keyspace, const Command& command) {
  return count_existing(keyspace, command, false);
}

Prediction type(Keyspace& keyspace, const Command& command) {
  const Entry* entry = keyspace.find(command[1]);
  if (entry == nullptr) {
    return {Reply::status("none")};
  }
  return entry->is_known() ? Prediction{Reply::status(entry->type), entry->input} : not_defined();
}

Prediction copy(Keyspace& keyspace, const Command& command) {
  const bool replace = command.size() == 4 && same_word(command[3], "REPLACE");
  if (command.size() > 3 && !replace) {
    keyspace.forget(command[2]);
    return not_defined();
  }
  if (command[1] == command[2]) {
    return argument_error();
  }
  const Entry* source = keyspace.find(command[1]);
  const Entry* dest = keyspace.find(command[2]);
  if (class_of(source) == InputClass::unknown || class_of(dest) == InputClass::unknown) {
    keyspace.forget(command[2]);
    return not_defined();
  }
  const bool copied = source != nullptr && (dest == nullptr || replace);
  if (copied) {
    keyspace.entries[command[2]] = *source;
  }
  return {Reply::integer(copied ? 1 : 0), class_of(source)};
}

Prediction rename(Keyspace& keyspace, const Command& command) {
  const Entry* source = keyspace.find(command[1]);
  if (source == nullptr) {
    return argument_error();
  }
  if (!source->is_known()) {
    keyspace.forget(command[2]);
    return not_defined();
  }
  Entry moved = std::move(keyspace.entries.extract(command[1]).mapped());
  return {Reply::ok(), (keyspace.entries[command[2]] = std::move(moved)).input};
}

Prediction expire(Keyspace& keyspace, const Command& command) {
  Entry* entry = keyspace.find(command[1]);
  const std::uint64_t life = plain_number(command[2]).value_or(0);
  if (command.size() > 3 || life < kShortestModelledLife || life > kLongestModelledLife ||
      class_of(entry) == InputClass::unknown) {
    keyspace.forget(command[1]);
    return not_defined();
  }
  if (entry != nullptr) {
    entry->expires = true;
  }
  return {Reply::integer(entry == nullptr ? 0 : 1), class_of(entry)};
}

Prediction persist(Keyspace& keyspace, const Command& command) {
  Entry* entry = keyspace.find(command[1]);
  if (class_of(entry) == InputClass::unknown) {
    return not_defined();
  }
  const bool expired = entry != nullptr && std::exchange(entry->expires, false);
  return {Reply::integer(expired ? 1 : 0), class_of(entry)};
}

Prediction add_to_collection(Keyspace& keyspace, const Command& command) {
  struct Maker {
    std::string_view name;
    std::string_view type;
    std::size_t size;
    /// Whether its second argument must be a number.
    bool numbered;
  };
  constexpr std::array<Maker, 6> kMakers{{{"LPUSH", "list", 3, false},
                                          {"RPUSH", "list", 3, false},
                                          {"SADD", "set", 3, false},
                                          {"HSET", "hash", 4, false},
                                          {"ZADD", "zset", 4, true},
                                          {"XADD", "stream", 5, true}}};
  for (const Maker& maker : kMakers) {
    if (!same_word(command[0], maker.name) || command.size() != maker.size ||
        (maker.numbered && plain_number(command[2]).value_or(0) == 0) ||
        keyspace.find(command[1]) != nullptr) {
      continue;
    }
    keyspace.entries[command[1]] = Entry{maker.type, {}, InputClass::wrong_type, false};
    return {maker.type == "stream" ? Reply::bulk(command[2] + "-0") : Reply::integer(1)};
  }
  // Collections are not modelled beyond their type, which a further member does not change.
  if (class_of(keyspace.find(command[1])) != InputClass::wrong_type) {
    keyspace.forget(command[1]);
  }
  return not_defined();
}

Prediction flush(Keyspace& keyspace, const Command& /*command*/) {
  keyspace.entries.clear();
  return {Reply::ok()};
}

Prediction config(Keyspace& keyspace, const Command& command) {
  if (same_word(command[1], "GET")) {
    return not_defined();
  }
  if (command.size() != 4 || !same_word(command[1], "SET") ||
      !same_word(command[2], "hll-sparse-max-bytes") || !plain_number(command[3])) {
    return lose_track(keyspace);
  }
  keyspace.sparse_limit = *plain_number(command[3]);
  return {Reply::ok()};
}

}  // namespace hll::detail
