#include "conformance/data/scan/repair_script.hpp"

#include <fmt/format.h>
#include <openssl/sha.h>

#include "conformance/data/server/slots.hpp"
#include "harness/base/text.hpp"

namespace hllcheck {
namespace {

// It is the same for every key: names and bytes reach it only as arguments. A script is atomic, so
// no write can come between the check and the change. The original goes into a hash, which every
// PF command refuses unread.
//   KEYS: the key, and where its original goes.  ARGV: the SHA-1 that was scanned, the action, its
//   bytes, and the key's name in a form that is safe to show.
constexpr std::string_view kRepairProgram =
    "local key, keep = KEYS[1], KEYS[2] "
    "local old = redis.call('TYPE', key).ok == 'string' and redis.call('GET', key) "
    "if not old or redis.sha1hex(old) ~= ARGV[1] then "
    "return 'left alone, as it is not what was scanned: ' .. ARGV[4] end "
    "local ttl = redis.call('PTTL', key) "
    "local function expire(name) "
    "if ttl >= 0 then redis.call('PEXPIRE', name, string.format('%.0f', ttl)) end end "
    "redis.call('HMSET', keep, 'key', key, 'value', old) "
    "redis.call('PERSIST', keep) "
    "expire(keep) "
    "if ARGV[2] == 'set-aside' then redis.call('DEL', key) return 'set aside: ' .. ARGV[4] end "
    "if ARGV[2] == 'header' then redis.call('SETRANGE', key, 0, ARGV[3]) "
    "elseif redis.pcall('SET', key, ARGV[3], 'KEEPTTL').err then "  // before Redis 6
    "redis.call('SET', key, ARGV[3]) expire(key) end "
    "return 'mended: ' .. ARGV[4]";

// The only digest that a server's Lua has.
std::string sha1(std::string_view bytes) {
  std::string digest(SHA_DIGEST_LENGTH, '\0');
  SHA1(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
       reinterpret_cast<unsigned char*>(digest.data()));
  return to_hex(digest);
}

// In a cluster, it must be in the key's own slot.
std::string name_for_original(const std::string& key, const std::string& digest) {
  const std::string prefix = "hllcheck:original:" + digest.substr(0, 8) + ":";
  const std::string plain = prefix + (key.find('{') == std::string::npos ? "{" + key + "}" : key);
  return slot_of(plain) == slot_of(key) ? plain : prefix + tag_for_slot(slot_of(key)) + key;
}

}  // namespace

RepairScript::RepairScript(fs::path path) : path_(std::move(path)) {
  std::error_code ignored;
  if (path_ == "-" || (fs::exists(path_, ignored) && !fs::is_regular_file(path_, ignored))) {
    throw InputError(
        "--repair needs a regular file: the script holds values, so only its owner may read it");
  }
  draft_ = path_.string() + ".XXXXXX";
  const int opened = mkstemp(draft_.data());  // only the owner can read it, from the start
  if (opened < 0) {
    const std::string reason = system_reason();
    throw InputError(fmt::format("cannot write {}: {}", path_.string(), reason));
  }
  close(opened);
  stream_.open(draft_, std::ios::binary);
  stream_ << "ECHO \"hllcheck repair script, format 1\"\n";
}

RepairScript::~RepairScript() {
  std::error_code ignored;
  fs::remove(draft_, ignored);
}

void RepairScript::add(const StoredValue& stored, const Diagnosis& diagnosis) {
  if (diagnosis.problems.empty()) {
    return;
  }
  if (!stored.is_whole() || !(diagnosis.mended || diagnosis.has(Defect::can_crash))) {
    ++left_;
    return;
  }
  std::string_view action = "set-aside";
  std::string_view bytes;
  if (diagnosis.mended) {
    const bool keeps_body = hll::body_of(*diagnosis.mended) == hll::body_of(stored.bytes);
    action = keeps_body ? "header" : "replace";
    bytes =
        std::string_view(*diagnosis.mended).substr(0, keeps_body ? hll::kHeaderSize : bytes.npos);
  }
  ++(diagnosis.mended ? mended_ : set_aside_);
  if (std::exchange(database_, stored.database) != stored.database) {
    stream_ << "SELECT " << stored.database << '\n';
  }
  const std::string digest = sha1(stored.bytes);
  stream_ << fmt::format("EVAL {} 2 {} {} {} {} {} {}\n", quote(kRepairProgram), quote(stored.key),
                         quote(name_for_original(stored.key, digest)), digest, action, quote(bytes),
                         quote(abridged(key_text(stored.key), 200)));
}

void RepairScript::finish(Report& report) {
  stream_.close();
  if (!stream_ || rename(draft_.c_str(), path_.c_str()) != 0) {
    const std::string reason = system_reason();
    throw CheckError(fmt::format("cannot write {}: {}", path_.string(), reason));
  }
  report.counts.insert(
      {{"repair_mends", mended_}, {"repair_sets_aside", set_aside_}, {"repair_leaves", left_}});
  report.add_note(fmt::format(
      "The script {} mends {}, sets {} aside, and leaves {} that it cannot mend. It has not been "
      "run: read it, then give it to redis-cli as standard input, with -c for a cluster. It keeps "
      "each original in a hash whose name starts with hllcheck:original:.",
      path_.string(), counted(mended_, "key"), grouped(set_aside_), grouped(left_)));
}

}  // namespace hllcheck
