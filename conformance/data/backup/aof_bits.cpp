#include "conformance/data/backup/aof_bits.hpp"

#include "harness/base/text.hpp"
#include "hll/header.hpp"

namespace hllcheck::conformance {
namespace {

// Wide enough for any field, and for its sum with any increment.
using WideNumber = __int128;

struct BitField {
  std::uint64_t first = 0;
  std::uint64_t width = 1;
  bool is_signed = false;
};

BitField field_at(std::string_view type, std::string_view offset) {
  const auto width = unsigned_in(type.substr(type.empty() ? 0 : 1));
  const bool is_index = offset.starts_with('#');
  const auto place = unsigned_in(offset.substr(is_index ? 1 : 0));
  if (width == 0 || width > 64 || place >= 8 * kLongestString) {
    throw CannotReplay();
  }
  return {is_index ? place * width : place, width, (type[0] | 0x20) == 'i'};
}

// Grows the string to cover the field, and returns whether all of the field is in memory. If only a
// part is, the stored bytes are truncated before the field.
bool reach(HeldKey& string, const BitField& field) {
  const std::uint64_t end = (field.first + field.width + 7) / 8;
  string.grow(end);
  if (end <= string.bytes.size()) {
    return true;
  }
  if (field.first / 8 < hll::kHeaderSize) {
    throw CannotReplay();
  }
  string.bytes.resize(std::min<std::uint64_t>(string.bytes.size(), field.first / 8));
  return false;
}

WideNumber read_bits(const HeldKey& string, const BitField& field) {
  WideNumber number = 0;
  for (std::uint64_t bit = field.first; bit < field.first + field.width; ++bit) {
    const int one = string.bytes[bit / 8] >> (7 - bit % 8) & 1;
    number = 2 * number + (field.is_signed && bit == field.first ? -one : one);
  }
  return number;
}

void write_bits(HeldKey& string, const BitField& field, WideNumber number) {
  for (std::uint64_t bit = field.first + field.width; bit-- > field.first; number >>= 1) {
    const int mask = 0x80 >> (bit % 8);
    char& byte = string.bytes[bit / 8];
    byte = static_cast<char>((number & 1) != 0 ? byte | mask : byte & ~mask);
  }
}

void change_field(HeldKey& string, LoggedWords change, std::string_view overflow) {
  const BitField field = field_at(change[1], change[2]);
  if (!reach(string, field)) {
    return;
  }
  WideNumber number = number_in(change[3]);
  if (hll::same_word(change[0], "INCRBY")) {
    number += read_bits(string, field);
  } else if (!field.is_signed) {
    number = static_cast<std::uint64_t>(number);
  }
  const WideNumber most = (WideNumber{1} << (field.width - (field.is_signed ? 1 : 0))) - 1;
  const WideNumber clamped = std::clamp<WideNumber>(number, field.is_signed ? -most - 1 : 0, most);
  if (clamped == number || !hll::same_word(overflow, "FAIL")) {
    write_bits(string, field, hll::same_word(overflow, "SAT") ? clamped : number);
  }
}

// One byte of the first source, and the bits that are set in all, any, an odd number, and at least
// two of the other sources.
struct SourceBytes {
  int first = 0;
  int all = 0xff;
  int any = 0;
  int odd = 0;
  int twice = 0;
};

const std::map<std::string, int (*)(SourceBytes)> kBitOperations{
    {"NOT", [](SourceBytes in) { return ~in.first; }},
    {"AND", [](SourceBytes in) { return in.first & in.all; }},
    {"OR", [](SourceBytes in) { return in.first | in.any; }},
    {"XOR", [](SourceBytes in) { return in.first ^ in.odd; }},
    {"DIFF", [](SourceBytes in) { return in.first & ~in.any; }},
    {"DIFF1", [](SourceBytes in) { return ~in.first & in.any; }},
    {"ANDOR", [](SourceBytes in) { return in.first & in.any; }},
    {"ONE", [](SourceBytes in) { return (in.first ^ in.any) & ~in.twice; }}};

}  // namespace

void replay_setbit(HeldKey& string, LoggedWords words) {
  change_field(string, hll::Command{"SET", "u1", words[2], words[3]}, "WRAP");
}

void replay_bitfield(HeldKey& string, LoggedWords words) {
  std::string_view overflow = "WRAP";
  for (words = words.subspan(2); !words.empty();) {
    const std::string name = upper_case(words[0]);
    const bool writes = name == "SET" || name == "INCRBY";
    const std::size_t length = writes ? 4 : (name == "GET" ? 3 : 2);
    if (length > words.size() || (length == 2 && name != "OVERFLOW")) {
      throw CannotReplay();
    }
    if (writes) {
      change_field(string, words, overflow);
    } else if (name == "OVERFLOW") {
      overflow = words[1];
    }
    words = words.subspan(length);
  }
}

HeldKey replay_bitop(std::string_view operation, std::span<const HeldKey* const> sources) {
  const auto found = kBitOperations.find(upper_case(operation));
  if (found == kBitOperations.end()) {
    throw CannotReplay();
  }
  HeldKey result;
  std::uint64_t known = kLongestString;
  for (const HeldKey* source : sources) {
    result.size = std::max(result.size, source->size);
    known = source->is_complete() ? known : std::min<std::uint64_t>(known, source->bytes.size());
  }
  const auto byte_of = [](const HeldKey* source, std::size_t at) {
    return at < source->bytes.size() ? source->bytes[at] & 0xff : 0;
  };
  for (std::size_t at = 0; at < std::min(known, result.size); ++at) {
    SourceBytes in{byte_of(sources[0], at)};
    for (const HeldKey* other : sources.subspan(1)) {
      const int byte = byte_of(other, at);
      in = {in.first, in.all & byte, in.any | byte, in.odd ^ byte, in.twice | (in.any & byte)};
    }
    result.bytes += static_cast<char>(found->second(in));
  }
  return result;
}

}  // namespace hllcheck::conformance
