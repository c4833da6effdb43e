#include "conformance/data/backup/rdb.hpp"

#include <fmt/format.h>

#include "conformance/data/value/text_forms.hpp"
#include "harness/base/crc64.hpp"
#include "harness/base/text.hpp"
#include "harness/net/info.hpp"
#include "hll/header.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kSignatureSize = 9;
constexpr unsigned kFirstFormatWithChecksum = 5;
constexpr unsigned kNewestRedisFormat = 15;
constexpr unsigned kNewestValkeyFormat = 82;

enum RdbOpcode : std::uint8_t {
  kStringKey = 0,
  kKeyMetadata = 243,
  kProperty = 250,
  kDatabaseSize = 251,
  kExpiryInMilliseconds = 252,
  kExpiryInSeconds = 253,
  kSelectDatabase = 254,
  kEndOfFile = 255,
};

std::string_view format_digits(std::string_view signature) {
  return signature.substr(0, kSignatureSize).substr(signature.starts_with("REDIS") ? 5 : 6);
}

KeyKind read_string_value(RdbFields& fields, StoredValue& stored, BytesWanted wanted) {
  const std::uint64_t size = fields.open_string();
  std::string_view piece = fields.piece(hll::kHeaderSize);
  const bool is_value = starts_like_a_value(piece);
  if (is_value) {
    ValueBuilder builder(stored, wanted.of_value);
    do {
      builder.add(piece);
    } while (builder.needs_more(size) && !(piece = fields.piece(kEnoughOfAValue)).empty());
  } else {
    const std::size_t most = std::max(wanted.of_other_string, hll::kHeaderSize);
    stored.bytes = piece.substr(0, most);
    while (stored.bytes.size() < std::min<std::uint64_t>(most, size)) {
      stored.bytes += fields.piece(most).substr(0, most - stored.bytes.size());
    }
    stored.runs_wrap = false;
  }
  fields.close_string();
  stored.size = size;
  return is_value ? KeyKind::value : KeyKind::other_string;
}

}  // namespace

std::optional<Dialect> rdb_dialect_of(std::string_view start) {
  if (start.size() < kSignatureSize ||
      !(start.starts_with("REDIS") || start.starts_with("VALKEY")) ||
      format_digits(start).find_first_not_of("0123456789") != std::string_view::npos) {
    return std::nullopt;
  }
  return start.starts_with("REDIS") ? Dialect::redis : Dialect::valkey;
}

RdbReader::RdbReader(Input& input, MostBytes most_bytes)
    : fields_(input), most_bytes_(std::move(most_bytes)) {
  const std::string_view signature = fields_.bytes(kSignatureSize);
  dialect_ = rdb_dialect_of(signature).value();
  format_ = static_cast<unsigned>(std::stoul(std::string(format_digits(signature))));
}

bool RdbReader::knows_format() const {
  return format_ >= 1 &&
         format_ <= (dialect_ == Dialect::redis ? kNewestRedisFormat : kNewestValkeyFormat);
}

bool RdbReader::next(StoredValue& stored) {
  stored.expiry = {};
  for (;;) {
    switch (const std::uint8_t opcode = fields_.byte()) {
      case kEndOfFile:
        verify_checksum();
        return false;
      case kSelectDatabase:
        database_ = static_cast<std::uint32_t>(fields_.length());
        count_ = nullptr;
        break;
      case kDatabaseSize:
        read_database_size();
        break;
      case kExpiryInSeconds:
        stored.expiry.at = 1000 * static_cast<std::int64_t>(little_endian(fields_.bytes(4)));
        break;
      case kExpiryInMilliseconds:
        stored.expiry.at = static_cast<std::int64_t>(little_endian(fields_.bytes(8)));
        break;
      case kProperty:
        read_property();
        break;
      default:
        if (opcode == kStringKey || !skip_record(fields_, opcode, dialect_)) {
          stored.kind = read_key(opcode, stored);
          return true;
        }
    }
  }
}

KeyCount& RdbReader::count_of_database() {
  if (count_ == nullptr) {
    count_ = &key_counts_.try_emplace(database_, KeyCount{database_}).first->second;
  }
  return *count_;
}

void RdbReader::read_database_size() {
  constexpr unsigned kFirstFormatWithExpiredKeys = 9;
  KeyCount& count = count_of_database();
  count.stated = count.stated.value_or(0) + fields_.length();
  const std::uint64_t with_expiry = fields_.length();
  count.may_have_expired += format_ < kFirstFormatWithExpiredKeys ? with_expiry : 0;
}

void RdbReader::read_property() {
  constexpr std::size_t kLongestProperty = 40;
  std::string name;
  std::string text;
  fields_.read_string(name, kLongestProperty);
  fields_.read_string(text, kLongestProperty);
  if (name == "aof-preamble" || name == "aof-base") {
    starts_a_log_ = text == "1";
  } else if (name == "ctime") {
    saved_at_ = parse_decimal<std::uint32_t>(text);
  } else if (name == "valkey-ver" || (name == "redis-ver" && writer_.empty())) {
    writer_ = name.substr(0, name.find('-')) + " " + printable(text);
  }
}

KeyKind RdbReader::read_key(std::uint8_t type, StoredValue& stored) {
  const ValueSkipper skip_value = type == kStringKey ? nullptr : skipper_for(type, dialect_);
  if (type != kStringKey && skip_value == nullptr) {
    throw UnknownFormat(fmt::format("type or opcode {}", type));
  }
  stored.database = database_;
  if (const std::uint64_t size = fields_.read_string(stored.key, kLongestKey); size > kLongestKey) {
    throw BadBackup(fmt::format("{} has a key name of {}, which is over hllcheck's limit of {} MiB",
                                fields_.name(), counted(size, "byte"), kLongestKey >> 20));
  }
  ++count_of_database().seen;
  // No server loads a duplicate key. Any three zero bytes parse as the key with the empty name, so
  // this check ends an endless run of zeros.
  if (stored.key.empty() && !databases_with_empty_name_.insert(database_).second) {
    fields_.refuse("the empty key name appears twice, which suggests a run of zeros");
  }
  if (type == kStringKey) {
    return read_string_value(fields_, stored, most_bytes_(*this, stored.key));
  }
  skip_value(fields_);
  stored.bytes.clear();
  stored.size = 0;
  return KeyKind::other_type;
}

void RdbReader::verify_checksum() {
  const std::uint64_t sum = fields_.settle();
  const std::uint64_t stated =
      format_ < kFirstFormatWithChecksum ? 0 : little_endian(fields_.bytes(8));
  if (stated != 0 && stated != sum) {
    fields_.refuse("its checksum is wrong");
  }
  was_verified_ = stated != 0;
  fields_.settle();
}

// A payload is a type, a value, a two-byte RDB version and a checksum.
DumpPayload read_dump_payload(std::string_view payload) {
  constexpr std::size_t kTrailerSize = 10;
  if (payload.size() < kTrailerSize + 2) {
    return {};
  }
  const std::size_t summed = payload.size() - 8;
  const std::uint64_t stated = little_endian(payload.substr(summed));
  DumpPayload read{stated != 0 && stated == crc64(payload.substr(0, summed))};
  MemoryInput input("", payload.substr(0, payload.size() - kTrailerSize));
  RdbFields fields(input);
  try {
    std::uint8_t type = fields.byte();
    if (type == kKeyMetadata && skip_record(fields, type, Dialect::redis)) {
      type = fields.byte();
    }
    read.holds_other_type = type != kStringKey && (read.is_intact || stated == 0);
    std::string bytes;
    if (type == kStringKey && fields.read_string(bytes, kLongestString) <= kLongestString &&
        fields.offset() + kTrailerSize == payload.size()) {
      read.string = std::move(bytes);
      read.is_intact = read.is_intact || stated == 0;
    }
  } catch (const std::runtime_error&) {  // BadBackup or UnknownFormat
    return read;
  }
  return read;
}

}  // namespace hllcheck::conformance
