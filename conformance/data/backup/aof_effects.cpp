#include "conformance/data/backup/aof_effects.hpp"

#include <algorithm>
#include <charconv>
#include <set>
#include <span>
#include <sstream>

#include "conformance/data/backup/rdb.hpp"
#include "harness/base/text.hpp"
#include "hll/hll.hpp"

namespace hllcheck {
namespace {

using Words = std::span<const std::string>;

// A command that no server would have logged.
struct Unfollowable : std::exception {};

std::int64_t number_in(const std::string& word) {
  const char* end = word.data() + word.size();
  std::int64_t number = 0;
  if (std::from_chars(word.data(), end, number) != std::from_chars_result{end, {}}) {
    throw Unfollowable();
  }
  return number;
}

std::uint32_t database_in(const std::string& word) {
  return static_cast<std::uint32_t>(number_in(word));
}

const std::string* find_word(Words words, std::string_view wanted) {
  const auto found = std::find_if(words.begin(), words.end(), [&](const std::string& word) {
    return hll::same_word(word, wanted);
  });
  return found == words.end() ? nullptr : &*found;
}

const std::string* word_after(Words words, std::string_view option) {
  const std::string* found =
      words.empty() ? nullptr : find_word(words.first(words.size() - 1), option);
  return found == nullptr ? nullptr : found + 1;
}

// `unit` is EX, PX, EXAT or PXAT, or a command that is named alike. Old servers log times that
// count from now, and count them again from the time of loading.
std::int64_t expiry_time(std::string_view unit, const std::string& word) {
  constexpr std::int64_t kFarAway = std::int64_t{1} << 52;
  return std::clamp(number_in(word), -kFarAway, kFarAway) * (unit.starts_with('P') ? 1 : 1000) +
         (unit.ends_with("AT") ? 0 : unix_milliseconds());
}

void store(StringKeys& keys, const std::string& key, const std::string& bytes, Words options = {}) {
  const HeldString* before = keys.find(key);
  if (before != nullptr && find_word(options, "NX") != nullptr) {
    return;
  }
  HeldString string = HeldString::of(bytes);
  if (before != nullptr && find_word(options, "KEEPTTL") != nullptr) {
    string.expires_at = before->expires_at;
  }
  for (const char* unit : {"EX", "PX", "EXAT", "PXAT"}) {
    if (const std::string* time = word_after(options, unit)) {
      string.expires_at = expiry_time(unit, *time);
    }
  }
  keys.put(keys.selected, key, std::move(string));
}

void store_pairs(StringKeys& keys, Words pairs, Words options) {
  for (; pairs.size() >= 2; pairs = pairs.subspan(2)) {
    store(keys, pairs[0], pairs[1], options);
  }
}

void log_set(StringKeys& keys, Words words) { store(keys, words[1], words[2], words.subspan(3)); }

void log_mset(StringKeys& keys, Words words) { store_pairs(keys, words.subspan(1), {}); }

void log_msetex(StringKeys& keys, Words words) {
  const auto pairs = static_cast<std::uint64_t>(number_in(words[1]));
  if (pairs > (words.size() - 2) / 2) {
    throw Unfollowable();
  }
  store_pairs(keys, words.subspan(2, 2 * pairs), words.subspan(2 + 2 * pairs));
}

void log_setex(StringKeys& keys, Words words) {
  store(keys, words[1], words[3], hll::Command{words[0] == "SETEX" ? "EX" : "PX", words[2]});
}

void log_increment(StringKeys& keys, Words words) {
  if (keys.find(words[1]) == nullptr) {
    store(keys, words[1], "0");
  }
}

void log_edit(StringKeys& keys, Words words) {
  HeldString& string = keys.current()[words[1]];
  const std::size_t held = string.bytes.size();
  if (words[0] == "APPEND") {
    string.write(string.size, words[2]);
  } else if (const auto at = static_cast<std::uint64_t>(number_in(words[2]));
             words[0] != "SETBIT") {
    string.write(at, words[3]);
  } else {
    const int bit = 0x80 >> (at % 8);
    const int byte = at / 8 < string.bytes.size() ? string.bytes[at / 8] : 0;
    string.write(at / 8,
                 std::string(1, static_cast<char>(words[3] == "1" ? byte | bit : byte & ~bit)));
  }
  keys.charge(words[1].size() + std::max(string.bytes.size(), held) - held);
}

void log_bitfield(StringKeys& keys, Words words) { keys.current()[words[1]].lose_track(); }

void log_bitop(StringKeys& keys, Words words) {
  HeldString result;
  for (const std::string& key : words.subspan(3)) {
    if (const HeldString* source = keys.find(key); source != nullptr && source->is_value()) {
      result.bytes = source->bytes.substr(0, hll::kHeaderSize);
    }
  }
  result.lose_track();
  keys.put(keys.selected, words[2], std::move(result));
}

void log_delete(StringKeys& keys, Words words) {
  for (const std::string& key : words.subspan(1)) {
    keys.current().erase(key);
  }
}

void log_delete_first(StringKeys& keys, Words words) { keys.current().erase(words[1]); }

void log_store_option(StringKeys& keys, Words words) {
  for (const char* option : {"STORE", "STOREDIST"}) {
    if (const std::string* destination = word_after(words.subspan(2), option)) {
      keys.current().erase(*destination);
    }
  }
}

// A key of another type is not held, but still takes the place of a string.
void log_transfer(StringKeys& keys, Words words) {
  const bool is_move = words[0] == "MOVE";
  const std::string* other = is_move ? &words[2] : word_after(words.subspan(3), "DB");
  const std::uint32_t database = other != nullptr ? database_in(*other) : keys.selected;
  const std::string& destination = words[is_move ? 1 : 2];
  if (const HeldString* source = keys.find(words[1])) {
    HeldString copy = *source;
    if (words[0] != "COPY") {
      keys.current().erase(words[1]);
    }
    keys.put(database, destination, std::move(copy));
  } else {
    keys.databases[database].erase(destination);
  }
}

void log_restore(StringKeys& keys, Words words) {
  const DumpPayload payload = read_dump_payload(words[3]);
  if (!payload.string && !payload.is_intact) {
    throw Unfollowable();
  }
  keys.current().erase(words[1]);
  if (payload.string) {
    const char* unit = find_word(words.subspan(4), "ABSTTL") != nullptr ? "PXAT" : "PX";
    store(keys, words[1], *payload.string,
          words[2] == "0" ? hll::Command{} : hll::Command{unit, words[2]});
  }
}

void log_expire(StringKeys& keys, Words words) {
  if (HeldString* string = keys.find(words[1])) {
    string->expires_at =
        words[0] == "PERSIST" ? std::nullopt : std::optional(expiry_time(words[0], words[2]));
  }
}

void log_select(StringKeys& keys, Words words) { keys.selected = database_in(words[1]); }
void log_flushdb(StringKeys& keys, Words /*words*/) { keys.current().clear(); }
void log_flushall(StringKeys& keys, Words /*words*/) { keys.databases.clear(); }

void log_swapdb(StringKeys& keys, Words words) {
  keys.databases[database_in(words[1])].swap(keys.databases[database_in(words[2])]);
}

HeldString& value_to_edit(StringKeys& keys, const std::string& key) {
  static const std::string kEmpty = hll::serialize(hll::Value{});
  if (keys.find(key) == nullptr) {
    store(keys, key, kEmpty);
  }
  return *keys.find(key);
}

void log_pfadd(StringKeys& keys, Words words) {
  HeldString& string = value_to_edit(keys, words[1]);
  if (!string.is_whole() || !hll::read_header(string.bytes)) {
    return;
  }
  hll::Editor editor(string.bytes, hll::newest_profile(), hll::kDefaultSparseLimit);
  for (const std::string& element : words.subspan(2)) {
    const hll::Edit edit = editor.raise(hll::place(element));
    if (edit == hll::Edit::changed) {
      editor.mark_stale();
    } else if (edit != hll::Edit::unchanged) {
      break;  // it is damaged, and will be reported so
    }
  }
  keys.charge(std::max<std::uint64_t>(string.bytes.size(), string.size) - string.size);
  string.size = string.bytes.size();
}

// PFMERGE, PFCOUNT and PFDEBUG change only the first key that they name.
void log_through_model(StringKeys& keys, Words words) {
  const Words names = words.subspan(words[0] == "PFDEBUG" ? 2 : 1);
  const bool merges = words[0] == "PFMERGE";
  if (!merges && keys.find(names[0]) == nullptr) {
    return;
  }
  HeldString& changed = value_to_edit(keys, names[0]);
  hll::Model model;
  for (const std::string& name : names) {
    if (const HeldString* string = keys.find(name)) {
      model.run({"SET", name, string->is_whole() ? string->bytes : ""});
    }
  }
  const std::optional<hll::Reply> reply = model.run({words.begin(), words.end()}).reply;
  if (const auto stored = model.stored(names[0]); stored && reply && !reply->is_error()) {
    changed.bytes = *stored;
    changed.size = stored->size();
    keys.charge(changed.size);
  } else if (merges && changed.is_whole() && hll::parse(changed.bytes)) {
    changed.lose_track();  // the server took a source that today's servers refuse
  }
}

struct Effect {
  /// With blanks between them.
  const char* commands;
  std::size_t least_words;
  void (*apply)(StringKeys&, Words);
};

constexpr auto kEffects = std::to_array<Effect>(
    {{"SET SETNX GETSET", 3, log_set},
     {"MSET MSETNX", 3, log_mset},
     {"MSETEX", 4, log_msetex},
     {"SETEX PSETEX", 4, log_setex},
     {"INCR DECR INCRBY DECRBY INCRBYFLOAT INCREX", 2, log_increment},
     {"APPEND", 3, log_edit},
     {"SETRANGE SETBIT", 4, log_edit},
     {"BITFIELD", 2, log_bitfield},
     {"BITOP", 4, log_bitop},
     {"DEL UNLINK", 2, log_delete},
     {"GETDEL DELEX DELIFEQ SINTERSTORE SUNIONSTORE SDIFFSTORE ZINTERSTORE ZUNIONSTORE ZDIFFSTORE "
      "ZRANGESTORE GEOSEARCHSTORE",
      2, log_delete_first},
     {"SORT GEORADIUS GEORADIUSBYMEMBER", 2, log_store_option},
     {"RENAME RENAMENX COPY MOVE", 3, log_transfer},
     {"RESTORE RESTORE-ASKING", 4, log_restore},
     {"EXPIRE PEXPIRE EXPIREAT PEXPIREAT", 3, log_expire},
     {"PERSIST", 2, log_expire},
     {"SELECT", 2, log_select},
     {"FLUSHDB", 1, log_flushdb},
     {"FLUSHALL", 1, log_flushall},
     {"SWAPDB", 3, log_swapdb},
     {"PFADD", 2, log_pfadd},
     {"PFMERGE PFCOUNT", 2, log_through_model},
     {"PFDEBUG", 3, log_through_model}});

constexpr const char* kCommandsOfOtherTypes =
    "LPUSH RPUSH LPUSHX RPUSHX LPOP RPOP LMPOP LINSERT LSET LREM LTRIM LMOVE RPOPLPUSH BLPOP BRPOP "
    "BLMOVE BLMPOP BRPOPLPUSH SADD SREM SPOP SMOVE ZADD ZINCRBY ZREM ZPOPMIN ZPOPMAX ZMPOP "
    "BZPOPMIN "
    "BZPOPMAX BZMPOP ZREMRANGEBYLEX ZREMRANGEBYRANK ZREMRANGEBYSCORE GEOADD HSET HSETNX HSETEX "
    "HMSET "
    "HDEL HGETDEL HGETEX HINCRBY HINCRBYFLOAT HEXPIRE HEXPIREAT HPEXPIRE HPEXPIREAT HPERSIST XADD "
    "XDEL XDELEX XTRIM XSETID XGROUP XACK XACKDEL XNACK XCLAIM XAUTOCLAIM XREADGROUP XCFGSET "
    "XIDMPRECORD ARSET ARMSET ARINSERT ARRING ARSEEK ARDEL ARDELRANGE VADD VREM VSETATTR SCRIPT "
    "FUNCTION PUBLISH SPUBLISH PING MULTI EXEC";

std::vector<std::string> names_in(const char* list) {
  std::istringstream names(list);
  return {std::istream_iterator<std::string>(names), {}};
}

}  // namespace

// A module's commands have a dot in their names, and work on the module's own types.
bool spares_strings(std::string_view name) {
  static const auto kNames = [] {
    const std::vector<std::string> names = names_in(kCommandsOfOtherTypes);
    return std::set<std::string, std::less<>>(names.begin(), names.end());
  }();
  return name.find('.') != std::string_view::npos || kNames.contains(name);
}

bool apply_command(StringKeys& keys, const hll::Command& command) {
  static const auto kByName = [] {
    std::unordered_map<std::string, const Effect*> by_name;
    for (const Effect& effect : kEffects) {
      for (std::string& name : names_in(effect.commands)) {
        by_name.emplace(std::move(name), &effect);
      }
    }
    return by_name;
  }();
  const auto found = kByName.find(command[0]);
  if (found == kByName.end() || command.size() < found->second->least_words) {
    return spares_strings(command[0]);
  }
  try {
    found->second->apply(keys, command);
  } catch (const Unfollowable&) {
    return false;
  }
  return true;
}

}  // namespace hllcheck
