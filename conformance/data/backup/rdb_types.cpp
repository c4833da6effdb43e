#include "conformance/data/backup/rdb_types.hpp"

#include <fmt/format.h>

#include "harness/base/crc64.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::uint64_t kTimeSize = 8;
constexpr std::uint64_t kDoubleSize = 8;
constexpr std::uint64_t kStreamIdSize = 16;

template <typename SkipItem>
void skip_each(RdbFields& in, const SkipItem& skip_item) {
  for (std::uint64_t left = in.length(); left > 0; --left) {
    skip_item();
  }
}

void skip_numbers(RdbFields& in, int count) {
  while (count-- > 0) {
    in.number();
  }
}

void skip_packed(RdbFields& in) { in.skip_string(); }

void skip_strings(RdbFields& in) {
  skip_each(in, [&] { in.skip_string(); });
}

void skip_string_pair(RdbFields& in) {
  in.skip_string();
  in.skip_string();
}

void skip_hash(RdbFields& in) {
  skip_each(in, [&] { skip_string_pair(in); });
}

void skip_sorted_set_of_text(RdbFields& in) {
  skip_each(in, [&] {
    in.skip_string();
    const std::uint8_t digits = in.byte();
    in.skip(digits < 253 ? digits : 0);  // the last three stand for NaN and the infinities
  });
}

void skip_sorted_set(RdbFields& in) {
  skip_each(in, [&] {
    in.skip_string();
    in.skip(kDoubleSize);
  });
}

void skip_list_of_containers(RdbFields& in) {
  skip_each(in, [&] {
    in.number();
    in.skip_string();
  });
}

void skip_expiring_fields(RdbFields& in) {
  skip_each(in, [&] {
    in.number();
    skip_string_pair(in);
  });
}

void skip_expiring_hash(RdbFields& in) {
  in.skip(kTimeSize);
  skip_expiring_fields(in);
}

void skip_expiring_packed_hash(RdbFields& in) {
  in.skip(kTimeSize);
  in.skip_string();
}

void skip_valkey_expiring_hash(RdbFields& in) {
  skip_each(in, [&] {
    skip_string_pair(in);
    in.skip(kTimeSize);
  });
}

// Each field says what it is, so no module is needed to find the end.
void skip_module_fields(RdbFields& in) {
  for (std::uint64_t kind = 0; (kind = in.number()) != 0;) {
    if (kind <= 2) {
      in.number();
    } else if (kind <= 4) {
      in.skip(kind == 3 ? 4 : kDoubleSize);
    } else if (kind == 5) {
      in.skip_string();
    } else {
      throw UnknownFormat(fmt::format("module field {}", kind));
    }
  }
}

void skip_module_data(RdbFields& in) {
  in.number();
  skip_module_fields(in);
}

void skip_consumer_group(RdbFields& in, int generation) {
  in.skip_string();
  skip_numbers(in, generation >= 2 ? 3 : 2);
  skip_each(in, [&] {  // pending entries
    in.skip(kStreamIdSize + kTimeSize);
    in.number();
  });
  skip_each(in, [&] {  // consumers
    in.skip_string();
    in.skip(generation >= 3 ? 2 * kTimeSize : kTimeSize);
    in.skip(in.length() * kStreamIdSize);
  });
  if (generation >= 5) {  // entries that XNACK has released
    in.skip(in.length() * kStreamIdSize);
  }
}

template <int generation>
void skip_stream(RdbFields& in) {
  skip_hash(in);
  skip_numbers(in, generation >= 2 ? 8 : 3);
  skip_each(in, [&] { skip_consumer_group(in, generation); });
  if (generation >= 4) {  // the ids that idempotent producers have used
    skip_numbers(in, 2);
    skip_each(in, [&] {
      in.skip_string();
      skip_each(in, [&] {
        in.skip_string();
        skip_numbers(in, 2);
      });
    });
    skip_numbers(in, 2);
  }
}

void skip_array(RdbFields& in) {
  std::uint64_t left = in.length();
  skip_numbers(in, in.number() != 0 ? 1 : 0);  // where the next insertion goes
  for (; left > 0; --left) {
    in.number();
    const std::uint64_t kind = in.number();
    if (kind == 0 || kind == 3) {
      in.skip_string();
    } else if (kind <= 2) {
      in.skip(kDoubleSize);
    } else {
      throw UnknownFormat(fmt::format("array element {}", kind));
    }
  }
}

void skip_so_many_strings(RdbFields& in, std::uint64_t count) {
  while (count-- > 0) {
    in.skip_string();
  }
}

// From Redis 8.10, hashes can share the names of their fields. These give how many there are.
std::uint64_t skip_field_names(RdbFields& in) {
  const std::uint64_t count = in.length();
  skip_so_many_strings(in, count);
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
    throw UnknownFormat(fmt::format("form {} of a hash template", form));
  }
  return little_endian(start.substr(kCountInListpack));
}

void skip_packed_hash_with_template(RdbFields& in) {
  skip_own_template(in);
  in.skip_string();
}

void skip_hash_with_template(RdbFields& in) { skip_so_many_strings(in, skip_own_template(in)); }

void skip_hash_of_shared_template(RdbFields& in) {
  const auto shared = in.hash_templates.find(in.number());
  if (shared == in.hash_templates.end()) {
    in.refuse("a hash names a template that the file lacks");
  }
  skip_so_many_strings(in, shared->second);
}

ValueSkipper redis_skipper_for(std::uint8_t type) {
  switch (type) {
    case 22:  // this and the next are of the release candidates of 7.4
      return skip_expiring_fields;
    case 23:
      return skip_packed;
    case 24:
      return skip_expiring_hash;
    case 25:
      return skip_expiring_packed_hash;
    case 26:
      return skip_stream<4>;
    case 27:
      return skip_stream<5>;
    case 28:
      return skip_array;
    case 29:
      return skip_packed_hash_with_template;
    case 30:  // a listpack that starts with the id of its template
      return skip_packed;
    case 31:
      return skip_hash_with_template;
    case 32:
      return skip_hash_of_shared_template;
    default:
      return nullptr;
  }
}

}  // namespace

ValueSkipper skipper_for(std::uint8_t type, Dialect dialect) {
  switch (type) {
    case 1:   // a list
    case 2:   // a set
    case 14:  // a list of ziplists
      return skip_strings;
    case 3:
      return skip_sorted_set_of_text;
    case 4:
      return skip_hash;
    case 5:
      return skip_sorted_set;
    case 7:
      return skip_module_data;
    case 9:  // these are zipmaps, ziplists, integer sets and listpacks
    case 10:
    case 11:
    case 12:
    case 13:
    case 16:
    case 17:
    case 20:
      return skip_packed;
    case 15:
      return skip_stream<1>;
    case 18:
      return skip_list_of_containers;
    case 19:
      return skip_stream<2>;
    case 21:
      return skip_stream<3>;
    default:
      if (dialect == Dialect::redis) {
        return redis_skipper_for(type);
      }
      return type == 22 ? skip_valkey_expiring_hash : nullptr;
  }
}

bool skip_record(RdbFields& fields, std::uint8_t opcode, Dialect dialect) {
  switch (opcode) {
    case 107:  // Redis Enterprise: how long a key has been idle in RAM
    case 248:  // how long it has been idle
      fields.number();
      return true;
    case 242:
      if (dialect == Dialect::redis) {  // a template for hashes
        const std::uint64_t id = fields.number();
        fields.hash_templates[id] = skip_field_names(fields);
      }
      return dialect == Dialect::redis;
    case 243:
      if (dialect == Dialect::valkey) {  // slots that are being imported
        fields.skip_string();
        skip_each(fields, [&] { skip_numbers(fields, 2); });
      } else {  // what modules have attached to the next key
        skip_each(fields, [&] {
          fields.skip(4);
          skip_module_fields(fields);
        });
      }
      return true;
    case 244:  // the size of a slot
      skip_numbers(fields, 3);
      return true;
    case 245:  // a library of functions
      fields.skip_string();
      return true;
    case 246:  // the same in the release candidates of 7.0, where it may have a description
      skip_string_pair(fields);
      if (fields.number() != 0) {
        fields.skip_string();
      }
      fields.skip_string();
      return true;
    case 247:
      skip_module_data(fields);
      return true;
    case 249:  // how often a key is used
      fields.skip(1);
      return true;
    default:
      return false;
  }
}

}  // namespace hllcheck::conformance
