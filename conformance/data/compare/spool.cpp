#include "conformance/data/compare/spool.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstring>

#include "conformance/data/compare/difference.hpp"
#include "harness/system/files.hpp"

namespace hllcheck {
namespace {

struct SpoolRecord {
  Fingerprint print;
  std::uint64_t key_size = 0;
};
static_assert(std::is_trivially_copyable_v<SpoolRecord>);

[[noreturn]] void refuse_spool(const char* action) {
  const std::string reason = system_reason();
  throw CheckError(std::string("cannot ") + action + " a scratch file in $TMPDIR: " + reason);
}

}  // namespace

bool Fingerprint::has_body_of(const Fingerprint& other) const {
  constexpr std::size_t kMagicAndEncoding = 5;
  return size == other.size && body_digest == other.body_digest &&
         std::equal(header.begin(), header.begin() + kMagicAndEncoding, other.header.begin());
}

// The folder goes at once. The file then has no name, so not even a kill leaves values behind.
Spool::Spool(bool keeps_bytes)
    : keeps_bytes_(keeps_bytes),
      file_(open((ScratchFolder().path() / "spool").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600),
            "create a scratch file") {}

void Spool::add(const StoredValue& stored) {
  const Diagnosis diagnosis = diagnose(stored);
  if (nodes_.empty() || nodes_.back() != stored.node) {
    nodes_.push_back(stored.node);
  }
  Fingerprint print{.database = stored.database,
                    .is_value = true,
                    .is_sound = is_sound(diagnosis),
                    .has_wrong_cache = diagnosis.has(Defect::wrong_cached_count),
                    .runs_wrap = stored.runs_wrap,
                    .expiry = stored.expiry,
                    .size = stored.size,
                    .node = static_cast<std::uint32_t>(nodes_.size() - 1)};
  stored.bytes.copy(print.header.data(), print.header.size());
  digest_.add(hll::body_of(stored.bytes));
  digest_.take().copy(print.body_digest.data(), print.body_digest.size());
  if (keeps_bytes_) {
    print.kept = static_cast<std::uint32_t>(stored.bytes.size());
    print.kept_at = write(stored.bytes).at;
  }
  add_record(stored.key, print);
}

void Spool::add_other(std::uint32_t database, std::string_view key) {
  add_record(key, {.database = database});
}

void Spool::add_record(std::string_view key, const Fingerprint& print) {
  constexpr std::size_t kMostPending = 16 << 10;
  Part& part = parts_[std::hash<std::string_view>()(key) % kParts];
  const SpoolRecord record{print, key.size()};
  part.pending.append(reinterpret_cast<const char*>(&record), sizeof record).append(key);
  if (part.pending.size() >= kMostPending) {
    part.written.push_back(write(std::exchange(part.pending, {})));
  }
}

Spool::Extent Spool::write(std::string_view bytes) {
  const Extent extent{file_size_, bytes.size()};
  while (!bytes.empty()) {
    const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
    if (written < 0) {
      refuse_spool("write");
    }
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  file_size_ += extent.size;
  return extent;
}

std::string Spool::read(Extent extent) const {
  std::string bytes(extent.size, '\0');
  if (pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(extent.at)) !=
      std::ssize(bytes)) {
    refuse_spool("read");
  }
  return bytes;
}

std::vector<SpooledKey> Spool::part(std::size_t number) const {
  std::vector<SpooledKey> keys;
  const auto take = [&](std::string_view records) {
    while (!records.empty()) {
      SpoolRecord record;
      std::memcpy(&record, records.data(), sizeof record);
      keys.push_back({std::string(records.substr(sizeof record, record.key_size)), record.print});
      records.remove_prefix(sizeof record + record.key_size);
    }
  };
  for (const Extent& extent : parts_.at(number).written) {
    take(read(extent));
  }
  take(parts_.at(number).pending);
  std::sort(keys.begin(), keys.end(), [](const SpooledKey& a, const SpooledKey& b) {
    return std::tie(a.key, a.print.database) < std::tie(b.key, b.print.database);
  });
  return keys;
}

StoredValue Spool::value_of(const SpooledKey& spooled) const {
  const Fingerprint& print = spooled.print;
  return {.database = print.database,
          .key = spooled.key,
          .size = print.size,
          .bytes = read({print.kept_at, print.kept}),
          .runs_wrap = print.runs_wrap,
          .expiry = print.expiry,
          .node = nodes_.at(print.node)};
}

}  // namespace hllcheck
