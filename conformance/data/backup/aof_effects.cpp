#include "conformance/data/backup/aof_effects.hpp"

#include "conformance/data/backup/aof_bits.hpp"
#include "conformance/data/backup/rdb.hpp"
#include "harness/base/text.hpp"
#include "harness/system/waiting.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

using Words = LoggedWords;
using Type = HeldKey::Type;

/// Each option with its last operand, or with its own name if it has none.
using LoggedOptions = std::map<std::string_view, std::string_view>;
using OptionNames = std::initializer_list<std::string_view>;

// The known options are listed by their number of operands. An operand is never read as an option.
LoggedOptions options_in(Words words, OptionNames flags, OptionNames with_one = {},
                         OptionNames with_two = {}) {
  LoggedOptions options;
  const auto take = [&](OptionNames names, std::size_t operands) {
    const auto* name =
        std::ranges::find_if(names, [&](auto one) { return hll::same_word(words[0], one); });
    if (name == names.end() || operands >= words.size()) {
      return false;
    }
    options[*name] = words[operands];
    words = words.subspan(1 + operands);
    return true;
  };
  while (!words.empty()) {
    if (!take(flags, 0) && !take(with_one, 1) && !take(with_two, 2)) {
      throw CannotReplay();
    }
  }
  return options;
}

std::uint32_t database_in(std::string_view word) {
  return static_cast<std::uint32_t>(number_in(word));
}

// `unit` is EX, PX, EXAT, PXAT or a command such as PEXPIREAT. Old servers log relative times,
// which count from the time of loading.
std::int64_t expiry_time(std::string_view unit, std::string_view word) {
  constexpr std::int64_t kFarAway = std::int64_t{1} << 52;
  return std::clamp(number_in(word), -kFarAway, kFarAway) * (unit.starts_with('P') ? 1 : 1000) +
         (unit.ends_with("AT") ? 0 : unix_milliseconds());
}

// Returns null if the key holds no string. The logged command succeeded on a string, so a
// collection that may have been emptied must be gone.
HeldKey* string_at(HeldKeys& keys, const std::string& key) {
  HeldKey* held = keys.find(key);
  if (held != nullptr && held->type == Type::other) {
    throw CannotReplay();
  }
  return held != nullptr && held->type == Type::string ? held : nullptr;
}

HeldKey& string_to_edit(HeldKeys& keys, const std::string& key, std::string_view fresh = "") {
  if (string_at(keys, key) == nullptr) {
    keys.put(keys.selected, key, keys.string_of(fresh));
  }
  return *keys.find(key);
}

void store(HeldKeys& keys, const std::string& key, const std::string& bytes,
           const LoggedOptions& options = {}) {
  HeldKey string = keys.string_of(bytes);
  if (const HeldKey* before = options.contains("KEEPTTL") ? keys.find(key) : nullptr) {
    if (before->type == Type::other_or_gone && before->expires_at && string.is_value()) {
      throw CannotReplay();
    }
    string.expires_at = before->expires_at;
  }
  for (const char* unit : {"EX", "PX", "EXAT", "PXAT"}) {
    if (const auto time = options.find(unit); time != options.end()) {
      string.expires_at = expiry_time(unit, time->second);
    }
  }
  keys.put(keys.selected, key, std::move(string));
}

LoggedOptions set_options_in(Words words) {
  return options_in(words, {"NX", "XX", "GET", "KEEPTTL"},
                    {"EX", "PX", "EXAT", "PXAT", "IFEQ", "IFNE", "IFDEQ", "IFDNE"});
}

void store_pairs(HeldKeys& keys, Words pairs, const LoggedOptions& options) {
  for (; pairs.size() >= 2; pairs = pairs.subspan(2)) {
    store(keys, pairs[0], pairs[1], options);
  }
}

void replay_set(HeldKeys& keys, Words words) {
  const LoggedOptions options = set_options_in(words.subspan(3));
  if ((options.contains("NX") || words[0] == "SETNX") && string_at(keys, words[1]) != nullptr) {
    return;
  }
  store(keys, words[1], words[2], options);
}

void replay_mset(HeldKeys& keys, Words words) { store_pairs(keys, words.subspan(1), {}); }

void replay_msetex(HeldKeys& keys, Words words) {
  const auto pairs = unsigned_in(words[1]);
  if (pairs > (words.size() - 2) / 2) {
    throw CannotReplay();
  }
  store_pairs(keys, words.subspan(2, 2 * pairs), set_options_in(words.subspan(2 + 2 * pairs)));
}

void replay_setex(HeldKeys& keys, Words words) {
  store(keys, words[1], words[3], {{words[0] == "SETEX" ? "EX" : "PX", words[2]}});
}

void replay_increment(HeldKeys& keys, Words words) {
  const auto step = static_cast<std::uint64_t>(words.size() > 2 ? number_in(words[2]) : 1);
  HeldKey& string = string_to_edit(keys, words[1], "0");
  const auto before = unsigned_in(string.bytes);
  string.bytes = std::to_string(
      static_cast<std::int64_t>(words[0].starts_with("DECR") ? before - step : before + step));
  string.size = string.bytes.size();
}

void replay_edit(HeldKeys& keys, Words words) {
  HeldKey& string = string_to_edit(keys, words[1]);
  const std::size_t held = string.bytes.size();
  if (words[0] == "APPEND") {
    string.write(string.size, words[2]);
  } else if (words[0] == "SETRANGE") {
    string.write(unsigned_in(words[2]), words[3]);
  } else {
    (words[0] == "SETBIT" ? replay_setbit : replay_bitfield)(string, words);
  }
  keys.charge(std::max(string.bytes.size(), held) - held);
}

void replay_bitop(HeldKeys& keys, Words words) {
  static const HeldKey kMissing;
  std::vector<const HeldKey*> sources;
  for (const std::string& key : words.subspan(3)) {
    const HeldKey* source = string_at(keys, key);
    sources.push_back(source != nullptr ? source : &kMissing);
  }
  if (HeldKey result = replay_bitop(words[1], sources); result.size > 0) {
    keys.put(keys.selected, words[2], std::move(result));
  } else {
    keys.current().erase(words[2]);
  }
}

void replay_delete(HeldKeys& keys, Words words) {
  for (const std::string& key : words.subspan(1)) {
    keys.current().erase(key);
  }
}

void replay_getdel(HeldKeys& keys, Words words) { keys.current().erase(words[1]); }

// A command on a collection cannot have succeeded on a string.
void change_collection(HeldKeys& keys, const std::string& key, Type type) {
  HeldKey* held = keys.find(key);
  if (held == nullptr) {
    keys.put(keys.selected, key, {.type = type});
  } else if (held->type == Type::string) {
    throw CannotReplay();
  } else if (held->type == Type::other || !held->expires_at) {  // else its expiry is unknown too
    held->type = type;
  }
}

void replay_addition(HeldKeys& keys, Words words) {
  change_collection(keys, words[1], Type::other);
}
void replay_xgroup(HeldKeys& keys, Words words) { change_collection(keys, words[2], Type::other); }

void replay_removal(HeldKeys& keys, Words words) {
  change_collection(keys, words[1], Type::other_or_gone);
}

void replay_item_move(HeldKeys& keys, Words words) {
  replay_removal(keys, words);
  change_collection(keys, words[2], Type::other);
}

void replay_store(HeldKeys& keys, Words words) {
  keys.put(keys.selected, words[1], {.type = Type::other_or_gone});
}

void replay_store_option(HeldKeys& keys, Words words) {
  const std::size_t fixed = words[0] == "SORT" ? 2 : (words[0] == "GEORADIUS" ? 6 : 5);
  const LoggedOptions options =
      options_in(words.subspan(std::min(fixed, words.size())), {"ASC", "DESC", "ALPHA", "ANY"},
                 {"BY", "GET", "COUNT", "STORE", "STOREDIST"}, {"LIMIT"});
  // If both STORE and STOREDIST are given, the later one counts.
  const auto destination = std::find_if(words.rbegin(), words.rend(), [&](const std::string& word) {
    return std::ranges::any_of(options, [&](const auto& option) {
      return option.first.starts_with("STORE") && option.second.data() == word.data();
    });
  });
  if (destination == words.rend()) {
    throw CannotReplay();
  }
  keys.put(keys.selected, *destination, {.type = Type::other_or_gone});
}

void replay_transfer(HeldKeys& keys, Words words) {
  const bool is_move = words[0] == "MOVE";
  const LoggedOptions options = options_in(words.subspan(3), {"REPLACE"}, {"DB"});
  std::uint32_t database = options.contains("DB") ? database_in(options.at("DB")) : keys.selected;
  database = is_move ? database_in(words[2]) : database;
  // A key that is not held is one that a module made.
  const HeldKey* source = keys.find(words[1]);
  HeldKey copy = source != nullptr ? *source : HeldKey{.type = Type::other};
  if (words[0] != "COPY") {
    keys.current().erase(words[1]);
  }
  keys.put(database, words[is_move ? 1 : 2], std::move(copy));
}

void replay_restore(HeldKeys& keys, Words words) {
  const LoggedOptions options =
      options_in(words.subspan(4), {"REPLACE", "ABSTTL"}, {"IDLETIME", "FREQ"});
  const DumpPayload payload = read_dump_payload(words[3]);
  if (!payload.string && !payload.holds_other_type) {
    throw CannotReplay();
  }
  HeldKey held = payload.string ? keys.string_of(*payload.string) : HeldKey{.type = Type::other};
  if (number_in(words[2]) != 0) {
    held.expires_at = expiry_time(options.contains("ABSTTL") ? "PXAT" : "PX", words[2]);
  }
  keys.put(keys.selected, words[1], std::move(held));
}

void replay_expire(HeldKeys& keys, Words words) {
  const bool persists = words[0] == "PERSIST";
  options_in(words.subspan(persists ? 2 : 3), {"NX", "XX", "GT", "LT"});
  if (HeldKey* held = keys.find(words[1])) {
    held->expires_at = persists ? std::nullopt : std::optional(expiry_time(words[0], words[2]));
  }
}

void replay_nothing(HeldKeys& /*keys*/, Words /*words*/) {}
void replay_select(HeldKeys& keys, Words words) { keys.selected = database_in(words[1]); }
void replay_flushdb(HeldKeys& keys, Words /*words*/) { keys.current().clear(); }
void replay_flushall(HeldKeys& keys, Words /*words*/) { keys.databases.clear(); }

void replay_swapdb(HeldKeys& keys, Words words) {
  keys.databases[database_in(words[1])].swap(keys.databases[database_in(words[2])]);
}

// `ranges` are pairs of a first and a last slot.
void remove_slots(HeldKeys& keys, Words ranges) {
  SlotSet slots;
  for (; ranges.size() >= 2; ranges = ranges.subspan(2)) {
    add_slots(slots, unsigned_in(ranges[0]), unsigned_in(ranges[1]));
  }
  keys.remove(slots);
}

void replay_trimslots(HeldKeys& keys, Words words) {
  if (!hll::same_word(words[1], "RANGES") || 2 * unsigned_in(words[2]) != words.size() - 3) {
    throw CannotReplay();
  }
  remove_slots(keys, words.subspan(3));
}

// SYNCSLOTS only announces a migration. Separate commands add and remove its keys.
void replay_cluster(HeldKeys& keys, Words words) {
  if (hll::same_word(words[1], "FLUSHSLOT")) {
    options_in(words.subspan(3), {"SYNC", "ASYNC"});
    remove_slots(keys, hll::Command{words[2], words[2]});
  } else if (!hll::same_word(words[1], "SYNCSLOTS")) {
    throw CannotReplay();
  }
}

HeldKey& value_to_edit(HeldKeys& keys, const std::string& key) {
  static const std::string kEmpty = hll::serialize(hll::Value{});
  return string_to_edit(keys, key, kEmpty);
}

// The command succeeded, so we use the profile that accepts the most values.
constexpr hll::Profile kLenientServer{.walks = hll::Walks::fixed_2019};

void replay_pfadd(HeldKeys& keys, Words words) {
  HeldKey& string = value_to_edit(keys, words[1]);
  if (!string.is_complete() || !hll::read_header(string.bytes)) {
    return;
  }
  hll::Editor editor(string.bytes, kLenientServer, hll::kDefaultSparseLimit);
  for (const std::string& element : words.subspan(2)) {
    const hll::Edit edit = editor.raise(hll::place(element));
    if (edit == hll::Edit::changed) {
      editor.mark_stale();
    } else if (edit == hll::Edit::refused) {
      break;  // it is damaged, and will be reported as damaged
    } else if (edit != hll::Edit::unchanged) {
      string.lose_track();
      return;
    }
  }
  keys.charge(std::max<std::uint64_t>(string.bytes.size(), string.size) - string.size);
  string.size = string.bytes.size();
}

// PFMERGE, PFCOUNT and PFDEBUG change only the first key that they name.
void replay_through_model(HeldKeys& keys, Words words) {
  const Words names = words.subspan(words[0] == "PFDEBUG" ? 2 : 1);
  const bool merges = words[0] == "PFMERGE";
  if (!merges && string_at(keys, names[0]) == nullptr) {
    return;
  }
  HeldKey& changed = value_to_edit(keys, names[0]);
  hll::Model model(kLenientServer);
  for (const std::string& name : names) {
    if (const HeldKey* string = string_at(keys, name)) {
      model.run({"SET", name, string->is_complete() ? string->bytes : ""});
    }
  }
  const std::optional<hll::Reply> reply = model.run({words.begin(), words.end()}).reply;
  if (const auto stored = model.stored(names[0]); stored && reply && !reply->is_error()) {
    changed.bytes = *stored;
    changed.size = stored->size();
    keys.charge(changed.size);
  } else if (merges || !reply) {
    changed.lose_track();  // it worked on a value that is not held, or in a way that is not defined
  }
}

enum class KeyScope { no_key, first_word, any_word, any_key };

struct Effect {
  /// Names separated by spaces. A name that ends in a dot stands for all commands of a module.
  const char* commands;
  std::size_t least_words;
  KeyScope scope;
  void (*apply)(HeldKeys&, Words);
};

constexpr auto kEffects = std::to_array<Effect>(
    {{"SET SETNX GETSET", 3, KeyScope::first_word, replay_set},
     {"MSET MSETNX", 3, KeyScope::any_word, replay_mset},
     {"MSETEX", 4, KeyScope::any_word, replay_msetex},
     {"SETEX PSETEX", 4, KeyScope::first_word, replay_setex},
     {"INCR DECR INCRBY DECRBY", 2, KeyScope::first_word, replay_increment},
     {"APPEND BITFIELD", 3, KeyScope::first_word, replay_edit},
     {"SETRANGE SETBIT", 4, KeyScope::first_word, replay_edit},
     {"BITOP", 4, KeyScope::any_word, replay_bitop},
     {"DEL UNLINK", 2, KeyScope::any_word, replay_delete},
     {"GETDEL DELEX DELIFEQ", 2, KeyScope::first_word, replay_getdel},
     {"RENAME RENAMENX COPY MOVE", 3, KeyScope::any_word, replay_transfer},
     {"RESTORE RESTORE-ASKING", 4, KeyScope::first_word, replay_restore},
     {"EXPIRE PEXPIRE EXPIREAT PEXPIREAT", 3, KeyScope::first_word, replay_expire},
     {"PERSIST", 2, KeyScope::first_word, replay_expire},
     {"PFADD", 2, KeyScope::first_word, replay_pfadd},
     {"PFMERGE PFCOUNT", 2, KeyScope::any_word, replay_through_model},
     {"PFDEBUG", 3, KeyScope::any_word, replay_through_model},
     {"SELECT", 2, KeyScope::no_key, replay_select},
     {"SCRIPT FUNCTION PUBLISH SPUBLISH PING MULTI EXEC FT.", 1, KeyScope::no_key, replay_nothing},
     {"FLUSHDB", 1, KeyScope::any_key, replay_flushdb},
     {"FLUSHALL", 1, KeyScope::any_key, replay_flushall},
     {"SWAPDB", 3, KeyScope::any_key, replay_swapdb},
     {"TRIMSLOTS", 5, KeyScope::any_key, replay_trimslots},
     {"CLUSTER", 3, KeyScope::any_key, replay_cluster},
     {"LPUSH RPUSH LPUSHX RPUSHX LINSERT LSET SADD ZADD ZINCRBY GEOADD HSET HSETNX HMSET HINCRBY "
      "HINCRBYFLOAT HPERSIST XADD XDEL XDELEX XTRIM XSETID XACK XACKDEL XNACK XCLAIM XAUTOCLAIM "
      "XCFGSET XIDMPRECORD ARSET ARMSET ARINSERT ARRING ARSEEK VADD VSETATTR",
      2, KeyScope::first_word, replay_addition},
     {"LPOP RPOP LREM LTRIM SREM SPOP ZREM ZPOPMIN ZPOPMAX ZREMRANGEBYLEX ZREMRANGEBYRANK "
      "ZREMRANGEBYSCORE HDEL HGETDEL HGETEX HSETEX HEXPIRE HEXPIREAT HPEXPIRE HPEXPIREAT ARDEL "
      "ARDELRANGE VREM JSON. BF. CF. CMS. TOPK. TDIGEST. TS.",
      2, KeyScope::first_word, replay_removal},
     {"XGROUP", 3, KeyScope::any_word, replay_xgroup},
     {"LMOVE RPOPLPUSH SMOVE", 3, KeyScope::any_word, replay_item_move},
     {"SINTERSTORE SUNIONSTORE SDIFFSTORE ZINTERSTORE ZUNIONSTORE ZDIFFSTORE ZRANGESTORE "
      "GEOSEARCHSTORE",
      2, KeyScope::first_word, replay_store},
     {"SORT GEORADIUS GEORADIUSBYMEMBER", 2, KeyScope::any_word, replay_store_option}});

// Returns null for an unknown command, or one with too few arguments.
const Effect* effect_of(const hll::Command& command) {
  static const auto kByName = [] {
    std::unordered_map<std::string, const Effect*> by_name;
    for (const Effect& effect : kEffects) {
      for (const std::string_view name : split_at(effect.commands)) {
        by_name.emplace(name, &effect);
      }
    }
    return by_name;
  }();
  const std::size_t dot = command[0].find('.');
  const auto found =
      kByName.find(dot == std::string::npos ? command[0] : command[0].substr(0, dot + 1));
  return found == kByName.end() || command.size() < found->second->least_words ? nullptr
                                                                               : found->second;
}

}  // namespace

std::optional<std::span<const std::string>> keys_named_in(const hll::Command& command) {
  const Effect* effect = effect_of(command);
  if (effect == nullptr || effect->scope == KeyScope::any_key) {
    return std::nullopt;
  }
  const Words words = Words(command).subspan(1);
  return effect->scope == KeyScope::any_word
             ? words
             : words.first(effect->scope == KeyScope::first_word ? 1 : 0);
}

bool apply_command(HeldKeys& keys, const hll::Command& command) {
  const Effect* effect = effect_of(command);
  try {
    if (effect != nullptr) {
      effect->apply(keys, command);
    }
  } catch (const CannotReplay&) {
    return false;
  }
  return effect != nullptr;
}

}  // namespace hllcheck::conformance
