// The Lua of a repair script. It is the same for every key: names and bytes reach it only as
// arguments. A script is atomic, so no write can come between a check and a change.
#pragma once

#include <string_view>

namespace hllcheck {

// Comes before each of the others.
//   KEYS: the key, and a spare name in its slot.
//   ARGV: the key's name in a form that is safe to show, and the bytes of room that the line needs.
inline constexpr std::string_view kFindTheRoom =
    "local key, spare, shown = KEYS[1], KEYS[2], ARGV[1] "
    "if redis.replicate_commands then redis.replicate_commands() end "  // to write after INFO
    "local info = redis.pcall('INFO', 'memory') "
    "if type(info) ~= 'string' then "
    "return {err = 'ERR stopped, as only INFO can tell the room under maxmemory: ' .. shown} end "
    "local function field(name) return tonumber(info:match('%s' .. name .. ':(%d+)')) or 0 end "
    "local used = field('used_memory') - field('mem_not_counted_for_evict') "
    "if field('maxmemory') > 0 and used + ARGV[2] > field('maxmemory') then "
    "return {err = 'ERR stopped, as there is too little room under maxmemory: ' .. shown} end "
    "local ttl = redis.call('PTTL', key) "
    "local function expire(name) if ttl < 0 then redis.call('PERSIST', name) "
    "else redis.call('PEXPIRE', name, string.format('%.0f', ttl)) end end "
    // An original goes into a hash, which every PF command refuses unread.
    "local function keep(part, bytes) "
    "redis.call('HMSET', spare, 'key', key, part, bytes) expire(spare) end "
    "local function store(bytes) if redis.pcall('SET', key, bytes, 'KEEPTTL').err then "
    "redis.call('SET', key, bytes) expire(key) end end "  // before Redis 6
    "local old = redis.pcall('GETRANGE', key, 0, -1) "
    "local function is(print) return type(old) == 'string' and "
    "#old .. ':' .. redis.sha1hex(old:sub(1, 131072)) == print end "
    "local changed = 'left alone, as it is not what was read: ' .. shown ";

//   More ARGV: the print of what was read, the action, and its bytes.
inline constexpr std::string_view kMendValue =
    "local action, bytes = ARGV[4], ARGV[5] "
    "if not is(ARGV[3]) then return changed end "
    "if action == 'set-aside' then "
    "keep('value', old) redis.call('DEL', key) return 'set aside: ' .. shown end "
    "if action == 'header' then "
    "keep('header', old:sub(1, #bytes)) redis.call('SETRANGE', key, 0, bytes) "
    "elseif action == 'trim' then keep('tail', bytes) store(old:sub(1, #old - #bytes)) "
    "else keep('value', old) store(bytes) end "
    "return 'mended: ' .. shown";

}  // namespace hllcheck
