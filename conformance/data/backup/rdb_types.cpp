// The layouts of everything in an RDB file that is not a string key.
#include <fmt/format.h>

#include <array>

#include "conformance/data/backup/rdb.hpp"
#include "harness/base/crc64.hpp"

namespace hllcheck::conformance {
namespace {

// A layout is written as its parts in order. For example, list_of<skip_text, skip_text> is a length
// and then that many pairs of strings.
template <ValueSkipper... parts>
void sequence_of(RdbFields& in) {
  (parts(in), ...);
}

template <ValueSkipper... parts>
void skip_repeated(RdbFields& in, std::uint64_t count) {
  while (count-- > 0) {
    sequence_of<parts...>(in);
  }
}

template <ValueSkipper... parts>
void list_of(RdbFields& in) {
  skip_repeated<parts...>(in, in.length());
}

// The part follows only if the number before it is not 0.
template <ValueSkipper part>
void flagged(RdbFields& in) {
  skip_repeated<part>(in, in.number() != 0 ? 1 : 0);
}

template <std::uint64_t count>
void skip_bytes(RdbFields& in) {
  in.skip(count);
}

void skip_text(RdbFields& in) { in.skip_string(); }
void skip_number(RdbFields& in) { in.number(); }
void skip_time(RdbFields& in) { in.skip(8); }
void skip_double(RdbFields& in) { in.skip(8); }
void skip_stream_ids(RdbFields& in) { in.skip(in.length() * 16); }

void skip_score_as_text(RdbFields& in) {
  const std::uint8_t digits = in.byte();
  in.skip(digits < 253 ? digits : 0);  // the last three values stand for NaN and the infinities
}

// Each field states its type, so the end can be found without the module.
void skip_module_fields(RdbFields& in) {
  constexpr std::array<ValueSkipper, 5> kByType{skip_number, skip_number, skip_bytes<4>,
                                                skip_double, skip_text};
  for (std::uint64_t type = 0; (type = in.number()) != 0;) {
    if (type > kByType.size()) {
      throw UnknownFormat(fmt::format("module field type {}", type));
    }
    kByType[type - 1](in);
  }
}

template <int generation>
void skip_consumer_group(RdbFields& in) {
  in.skip_string();
  skip_repeated<skip_number>(in, generation >= 2 ? 3 : 2);
  list_of<skip_bytes<16>, skip_time, skip_number>(in);  // pending entries
  list_of<skip_text, skip_bytes<(generation >= 3 ? 16 : 8)>, skip_stream_ids>(in);  // consumers
  if (generation >= 5) {  // entries that XNACK has released
    skip_stream_ids(in);
  }
}

// This is a named function because GCC 14 fails to emit a list_of that only another one names.
void skip_producer_ids(RdbFields& in) { list_of<skip_text, skip_number, skip_number>(in); }

template <int generation>
void skip_stream(RdbFields& in) {
  list_of<skip_text, skip_text>(in);
  skip_repeated<skip_number>(in, generation >= 2 ? 8 : 3);
  list_of<skip_consumer_group<generation>>(in);
  if (generation >= 4) {  // the ids that idempotent producers have used
    skip_repeated<skip_number>(in, 2);
    list_of<skip_text, skip_producer_ids>(in);
    skip_repeated<skip_number>(in, 2);
  }
}

void skip_array_element(RdbFields& in) {
  constexpr std::array<ValueSkipper, 4> kByType{skip_text, skip_double, skip_double, skip_text};
  const std::uint64_t type = in.number();
  if (type >= kByType.size()) {
    throw UnknownFormat(fmt::format("array element type {}", type));
  }
  kByType[type](in);
}

void skip_array(RdbFields& in) {
  const std::uint64_t elements = in.length();
  flagged<skip_number>(in);  // where the next insertion goes
  skip_repeated<skip_number, skip_array_element>(in, elements);
}

// From Redis 8.10, hashes can share the names of their fields in a template. This function and the
// next return the number of fields.
std::uint64_t skip_field_names(RdbFields& in) {
  const std::uint64_t count = in.length();
  skip_repeated<skip_text>(in, count);
  return count;
}

std::uint64_t skip_own_template(RdbFields& in) {
  constexpr std::size_t kCountInListpack = 4;
  const std::uint64_t form = in.number();
  if (form == 1) {
    return skip_field_names(in);
  }
  std::string start;
  if (form != 0 || in.read_string(start, kCountInListpack + 2) < kCountInListpack + 2) {
    throw UnknownFormat(fmt::format("hash template format {}", form));
  }
  return little_endian(start.substr(kCountInListpack));
}

void skip_packed_hash_with_template(RdbFields& in) {
  skip_own_template(in);
  in.skip_string();
}

void skip_hash_with_template(RdbFields& in) { skip_repeated<skip_text>(in, skip_own_template(in)); }

void skip_hash_of_shared_template(RdbFields& in) {
  const auto shared = in.hash_templates.find(in.number());
  if (shared == in.hash_templates.end()) {
    in.refuse("a hash refers to a template that is not in the file");
  }
  skip_repeated<skip_text>(in, shared->second);
}

void skip_shared_template(RdbFields& in) {
  const std::uint64_t id = in.number();
  in.hash_templates[id] = skip_field_names(in);
}

struct RdbLayout {
  std::uint8_t code;
  ValueSkipper skip;
  /// Nothing if both dialects have it.
  std::optional<Dialect> dialect;
};

// Ziplists, listpacks and the other packed encodings are each one string.
constexpr auto kKeyLayouts = std::to_array<RdbLayout>({
    {1, list_of<skip_text>},                            // list
    {2, list_of<skip_text>},                            // set
    {3, list_of<skip_text, skip_score_as_text>},        // sorted set
    {4, list_of<skip_text, skip_text>},                 // hash
    {5, list_of<skip_text, skip_double>},               // sorted set
    {7, sequence_of<skip_number, skip_module_fields>},  // module type
    {9, skip_text},                                     // hash in a zipmap
    {10, skip_text},                                    // list in a ziplist
    {11, skip_text},                                    // integer set
    {12, skip_text},                                    // sorted set in a ziplist
    {13, skip_text},                                    // hash in a ziplist
    {14, list_of<skip_text>},                           // quicklist of ziplists
    {15, skip_stream<1>},
    {16, skip_text},                        // hash in a listpack
    {17, skip_text},                        // sorted set in a listpack
    {18, list_of<skip_number, skip_text>},  // quicklist of listpacks
    {19, skip_stream<2>},
    {20, skip_text},  // set in a listpack
    {21, skip_stream<3>},
    {22, list_of<skip_text, skip_text, skip_time>, Dialect::valkey},  // hash whose fields expire
    {23, list_of<skip_text, list_of<skip_text, skip_text>>, Dialect::valkey},  // path hash
    {24, list_of<skip_text, skip_time>, Dialect::valkey},  // set whose members expire
    // In Redis, 22 to 25 are hashes whose fields expire. Only the release candidates of 7.4 wrote
    // 22 and 23.
    {22, list_of<skip_number, skip_text, skip_text>, Dialect::redis},
    {23, skip_text, Dialect::redis},
    {24, sequence_of<skip_time, list_of<skip_number, skip_text, skip_text>>, Dialect::redis},
    {25, sequence_of<skip_time, skip_text>, Dialect::redis},
    {26, skip_stream<4>, Dialect::redis},
    {27, skip_stream<5>, Dialect::redis},
    {28, skip_array, Dialect::redis},
    {29, skip_packed_hash_with_template, Dialect::redis},
    {30, skip_text, Dialect::redis},  // a listpack that starts with the id of its template
    {31, skip_hash_with_template, Dialect::redis},
    {32, skip_hash_of_shared_template, Dialect::redis},
});

constexpr auto kRecordLayouts = std::to_array<RdbLayout>({
    {107, skip_number},  // Redis Enterprise: how long a key has been idle in RAM
    {242, skip_shared_template, Dialect::redis},
    // In Redis, what modules have attached to the next key. In Valkey, slots being imported.
    {243, list_of<skip_bytes<4>, skip_module_fields>, Dialect::redis},
    {243, sequence_of<skip_text, list_of<skip_number, skip_number>>, Dialect::valkey},
    {244, sequence_of<skip_number, skip_number, skip_number>},  // the size of a slot
    {245, skip_text},                                           // a library of functions
    // The same in the release candidates of 7.0, where it may have a description.
    {246, sequence_of<skip_text, skip_text, flagged<skip_text>, skip_text>},
    {247, sequence_of<skip_number, skip_module_fields>},  // a module's own data
    {248, skip_number},                                   // how long a key has been idle
    {249, skip_bytes<1>},                                 // how often a key is used
});

// Indexed at compile time, since it is consulted for every key.
template <const auto& layouts>
ValueSkipper skipper_in(std::uint8_t code, Dialect dialect) {
  static constexpr auto kByCode = [] {
    std::array<std::array<ValueSkipper, 2>, 256> by_code{};
    for (const RdbLayout& layout : layouts) {
      by_code[layout.code][static_cast<std::size_t>(layout.dialect.value_or(Dialect::redis))] =
          layout.skip;
      by_code[layout.code][static_cast<std::size_t>(layout.dialect.value_or(Dialect::valkey))] =
          layout.skip;
    }
    return by_code;
  }();
  return kByCode[code][static_cast<std::size_t>(dialect)];
}

}  // namespace

ValueSkipper skipper_for(std::uint8_t type, Dialect dialect) {
  return skipper_in<kKeyLayouts>(type, dialect);
}

bool skip_record(RdbFields& fields, std::uint8_t opcode, Dialect dialect) {
  const ValueSkipper skip = skipper_in<kRecordLayouts>(opcode, dialect);
  if (skip != nullptr) {
    skip(fields);
  }
  return skip != nullptr;
}

}  // namespace hllcheck::conformance
