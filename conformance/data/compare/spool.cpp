#include "conformance/data/compare/spool.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstring>

#include "conformance/data/value/diagnosis.hpp"
#include "harness/system/digest.hpp"
#include "harness/system/files.hpp"

namespace hllcheck::conformance {
namespace {

struct SpoolRecord {
  Fingerprint fingerprint;
  std::uint64_t key_size = 0;
};
static_assert(std::is_trivially_copyable_v<SpoolRecord>);

[[noreturn]] void refuse_spool(const char* action) {
  const std::string reason = system_reason();
  throw CheckError(
      std::string("cannot ") + action + " a temporary file: " + reason +
      ". Free some disk space in the temporary folder, or set TMPDIR to a different folder");
}

}  // namespace

bool Fingerprint::has_body_of(const Fingerprint& other) const {
  constexpr std::size_t kMagicAndEncoding = 5;
  return size == other.size && body_digest == other.body_digest &&
         std::equal(header.begin(), header.begin() + kMagicAndEncoding, other.header.begin());
}

Fingerprint fingerprint_of(const StoredValue& stored) {
  thread_local Sha256 digest;
  const Diagnosis diagnosis = diagnose(stored);
  Fingerprint fingerprint{.database = stored.database,
                          .is_value = true,
                          .is_sound = diagnosis.is_sound(),
                          .has_wrong_cache = diagnosis.has(Defect::wrong_cached_count),
                          .runs_wrap = stored.runs_wrap,
                          .expiry = stored.expiry,
                          .size = stored.size};
  stored.bytes.copy(fingerprint.header.data(), fingerprint.header.size());
  digest.add(hll::body_of(stored.bytes));
  digest.take().copy(fingerprint.body_digest.data(), fingerprint.body_digest.size());
  return fingerprint;
}

// The folder is removed immediately. The file then has no name, so even SIGKILL leaves no values
// behind.
Spool::Spool()
    : file_(open((ScratchFolder().path() / "spool").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600),
            "create a temporary file") {}

void Spool::add(std::string_view key, const StoredValue& stored, Provenance from) {
  if (nodes_.empty() || nodes_.back() != stored.node) {
    nodes_.push_back(stored.node);
  }
  Fingerprint fingerprint = fingerprint_of(stored);
  fingerprint.from = from;
  fingerprint.node = static_cast<std::uint32_t>(nodes_.size() - 1);
  if (from.keeps_bytes) {
    fingerprint.kept = static_cast<std::uint32_t>(stored.bytes.size());
    fingerprint.kept_at = write(stored.bytes).at;
  }
  add_record(key, fingerprint);
}

void Spool::add_other(std::string_view key, std::uint32_t database, std::uint32_t source) {
  add_record(key, {.database = database, .from = {source}});
}

void Spool::add_record(std::string_view key, const Fingerprint& fingerprint) {
  constexpr std::size_t kMostPending = 16 << 10;
  Part& part = parts_[std::hash<std::string_view>()(key) % kParts];
  const SpoolRecord record{fingerprint, key.size()};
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
      keys.push_back(
          {std::string(records.substr(sizeof record, record.key_size)), record.fingerprint});
      records.remove_prefix(sizeof record + record.key_size);
    }
  };
  for (const Extent& extent : parts_.at(number).written) {
    take(read(extent));
  }
  take(parts_.at(number).pending);
  std::sort(keys.begin(), keys.end(),
            [](const auto& a, const auto& b) { return a.place() < b.place(); });
  return keys;
}

StoredValue Spool::value_of(const std::string& key, const Fingerprint& fingerprint) const {
  return {.database = fingerprint.database,
          .key = key,
          .size = fingerprint.size,
          .bytes = read({fingerprint.kept_at, fingerprint.kept}),
          .runs_wrap = fingerprint.runs_wrap,
          .expiry = fingerprint.expiry,
          .node = node_of(fingerprint)};
}

}  // namespace hllcheck::conformance
