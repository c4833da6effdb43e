// The Lua of a repair script. It is the same for every key: names and bytes reach it only as
// arguments. A script is atomic, so no write can come between a check and a change.
#pragma once

#include <string_view>

namespace hllcheck::conformance {

// The body of each line runs between these two. A line that fails may be unable to write anything,
// so each line that succeeds sets a bit instead. The key with these bits is in a different slot of
// the same node, so it cannot be declared in KEYS.
//   ARGV, before the last: the name of that key (or an empty string), and the number of the line.
inline constexpr std::string_view kOpenLine = "local reply = (function() ";
inline constexpr std::string_view kCloseLine =
    " end)() local done = ARGV[#ARGV - 2] "
    "if type(reply) == 'string' and done ~= '' then redis.pcall('SELECT', 0) "
    "redis.pcall('SETBIT', done, ARGV[#ARGV - 1], 1) redis.pcall('EXPIRE', done, 3600) end "
    "return reply";

// Ends the lines of one node.
//   KEYS: a key of that node.
//   ARGV: the key with the bits, the number of lines, and the words that follow the count.
inline constexpr std::string_view kCountFailures =
    "redis.pcall('SELECT', 0) local done = redis.pcall('BITCOUNT', ARGV[1]) "
    "if type(done) ~= 'number' then "
    "return {err = 'ERR cannot count the lines that failed. Look for errors above'} end "
    "redis.pcall('DEL', ARGV[1]) "
    "local text = (ARGV[2] - done) .. ARGV[3] "
    "return done == tonumber(ARGV[2]) and text or {err = 'ERR ' .. text}";

// Starts the body of each line.
//   KEYS: the key, and a spare name in its slot.
//   ARGV: the key's name in a form that is safe to show, and the free memory that the line needs.
//   The last is the key's database.
inline constexpr std::string_view kCheckFreeMemory =
    "local key, spare, shown = KEYS[1], KEYS[2], ARGV[1] "
    "if redis.replicate_commands then redis.replicate_commands() end "  // to write after INFO
    // redis-cli goes on after a SELECT that failed.
    "if ARGV[#ARGV] ~= '0' and redis.pcall('SELECT', ARGV[#ARGV]).err then "
    "return {err = 'ERR stopped, because the database of this key cannot be selected: ' .. shown} "
    "end "
    "local info = redis.pcall('INFO', 'memory') "
    "if type(info) ~= 'string' then "
    "return {err = 'ERR stopped, because INFO failed, so the free memory under maxmemory is "
    "unknown (allow INFO, then run the script again): ' .. shown} end "
    "local function field(name) return tonumber(info:match('%s' .. name .. ':(%d+)')) end "
    "local limit, used = field('maxmemory'), field('used_memory') "
    // Where the limit is not known, an eviction is the only sign of it.
    "if not (limit and used) then info = tostring(redis.pcall('INFO', 'stats')) "
    "if field('evicted_keys') ~= 0 then return {err = 'ERR stopped, because a write could evict "
    "keys (INFO does not report maxmemory, and evicted_keys is not 0): ' .. shown} end "
    "elseif limit > 0 and used - (field('mem_not_counted_for_evict') or 0) + ARGV[2] > limit then "
    "return {err = 'ERR stopped, because there is too little free memory under maxmemory (free "
    "some memory, then run the script again): ' .. shown} end "
    "local ttl = redis.call('PTTL', key) "
    "local function expire(name) if ttl < 0 then redis.call('PERSIST', name) "
    "else redis.call('PEXPIRE', name, string.format('%.0f', ttl)) end end "
    // An original goes into a hash, which every PF command rejects without reading it. If an
    // earlier run saved a different original, the key has been written since then, so neither is
    // changed.
    "local function keep(part, bytes) if redis.call('EXISTS', spare) == 1 then "
    "return redis.pcall('HGET', spare, part) == bytes end "
    "redis.call('HMSET', spare, 'key', key, part, bytes) expire(spare) return true end "
    "local function store(bytes) if redis.pcall('SET', key, bytes, 'KEEPTTL').err then "
    "redis.call('SET', key, bytes) expire(key) end end "  // before Redis 6
    "local old = redis.pcall('GETRANGE', key, 0, -1) "
    "local function is(print) return type(old) == 'string' and "
    "#old .. ':' .. redis.sha1hex(old:sub(1, 131072)) == print end "
    "local changed = 'skipped, because the key does not hold the data that hllcheck read: ' .. "
    "shown ";

//   More ARGV: the fingerprint of what was read, the action, and its bytes.
inline constexpr std::string_view kRepairValue =
    "local action, bytes = ARGV[4], ARGV[5] "
    "if not is(ARGV[3]) then return changed end "
    "if action == 'set-aside' then "
    "if not keep('value', old) then return changed end "
    "redis.call('DEL', key) return 'quarantined: ' .. shown end "
    "if action == 'header' and keep('header', old:sub(1, #bytes)) then "
    "redis.call('SETRANGE', key, 0, bytes) "
    "elseif action == 'trim' and keep('tail', bytes) then store(old:sub(1, #old - #bytes)) "
    "elseif action == 'replace' and keep('value', old) then store(bytes) "
    "else return changed end "
    "return 'repaired: ' .. shown";

//   More ARGV: what the key held ("nothing", "value", "other", or the fingerprint of a damaged
//   value), a valid value (or an empty string), and the expiry in milliseconds: -1 for no
//   expiry, or an empty string to leave the expiry unchanged.
inline constexpr std::string_view kRestoreValue =
    "local found, value, at = ARGV[3], ARGV[4], tonumber(ARGV[5]) "
    "local time = redis.call('TIME') "
    "local now = time[1] * 1000 + math.floor(time[2] / 1000) "
    "if at and at >= 0 and at <= now then "
    "if ttl == -2 or value == '' then return 'skipped, because the expiry time to restore is in "
    "the past: ' .. shown end "
    "at = nil end "
    // No valid value is longer than this, and a value this short cannot overflow the run total.
    "local is_value = type(old) == 'string' and old:sub(1, 4) == 'HYLL' and #old <= 32784 "
    "if ttl == -2 then "
    "if found ~= 'nothing' then return changed end "
    "redis.call('SET', key, value) "
    "elseif found == 'nothing' or found == 'value' then "
    "if not is_value then return changed end "
    "if value ~= '' then "
    "redis.call('SET', spare, value) "
    "local merged = redis.pcall('PFMERGE', key, spare) "
    "redis.call('DEL', spare) "
    "if merged.err then return changed end end "
    "elseif is(found) or (found == 'other' and not is_value) then "
    "if type(old) == 'string' then if not keep('value', old) then return changed end "
    "elseif redis.call('RENAMENX', key, spare) == 0 then return changed end "
    "store(value) "
    "else return changed end "
    "ttl = redis.call('PTTL', key) "
    "if at and at < 0 then redis.call('PERSIST', key) "
    "elseif at and (ttl < 0 or now + ttl < at) then redis.call('PEXPIREAT', key, ARGV[5]) end "
    "return 'restored: ' .. shown";

}  // namespace hllcheck::conformance
