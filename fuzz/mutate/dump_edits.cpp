#include "fuzz/mutate/edits.hpp"

namespace hllcheck::fuzz {
namespace {

std::size_t place_in_dump(const std::string& bytes, Random& random) {
  const std::size_t near_an_end = random.below(random.scaled(bytes.size()));
  const std::uint64_t choice = random.below(8);
  if (choice == 0) {
    return bytes.size() - 1 - near_an_end;
  }
  return random.below(choice == 1 ? bytes.size()
                                  : std::min<std::size_t>(bytes.size(), 4U << choice % 5));
}

// Near the old one, near a power of two, or near a length that the dump has.
std::uint64_t other_number(std::uint64_t old, std::size_t width, std::size_t length,
                           Random& random) {
  const std::uint64_t nudge = random.below(3) - 1;
  switch (random.below(6)) {
    case 0:
      return old + random.below(9) - 4;
    case 1:
      return random.one_in(2) ? 2 * old : old / 2;
    case 2:
      return (std::uint64_t{1} << random.below(8 * width)) + nudge;
    case 3:
      return (length >> random.below(4)) - random.below(8);
    case 4:
      return random.one_in(3) ? nudge : random.below(70);
    default:
      return random.bits();
  }
}

void edit_binary_number(std::string& bytes, std::size_t at, Random& random) {
  const std::size_t width =
      std::min<std::size_t>(random.pick({1U, 1U, 1U, 2U, 4U, 4U, 8U}), bytes.size() - at);
  const bool is_big_endian = random.one_in(3);
  const auto byte = [&](std::size_t i) -> char& {
    return bytes[at + (is_big_endian ? width - 1 - i : i)];
  };
  std::uint64_t number = 0;
  for (std::size_t i = width; i-- > 0;) {
    number = number << 8U | static_cast<std::uint8_t>(byte(i));
  }
  number = other_number(number, width, bytes.size(), random);
  for (std::size_t i = 0; i < width; ++i) {
    byte(i) = static_cast<char>(number >> (8 * i));
  }
}

// For formats such as JSON.
void edit_written_number(std::string& bytes, std::size_t at, Random& random) {
  constexpr const char* kDigits = "0123456789";
  const std::size_t first = bytes.find_first_of(kDigits, at);
  if (first != std::string::npos) {
    const std::size_t end = std::min(bytes.find_first_not_of(kDigits, first), bytes.size());
    const std::uint64_t old = std::strtoull(bytes.substr(first, end - first).c_str(), nullptr, 10);
    const auto number = static_cast<std::int64_t>(other_number(old, 8, bytes.size(), random));
    bytes.replace(first, end - first, std::to_string(number));
  }
}

// A reader may check the length against a size in the header, so both are changed together.
void scale_with_its_header(std::string& bytes, Random& random) {
  const std::size_t header = bytes.size() - std::bit_floor(bytes.size());
  const bool grows = random.one_in(2);
  if (header > 0) {
    char& field = bytes[random.below(std::min<std::size_t>(header, 16))];
    field = static_cast<char>(field + (grows ? 1 : -1));
  }
  const std::string body = bytes.substr(header);
  bytes = grows ? bytes + body : bytes.substr(0, header + body.size() / 2);
}

}  // namespace

void edit_dump(std::string& bytes, Random& random) {
  if (bytes.empty()) {
    bytes = random.bytes(random.scaled(16));
    return;
  }
  const std::size_t at = place_in_dump(bytes, random);
  const std::size_t length = random.scaled(bytes.size() - at);
  const char filling = random.pick({'\0', '\xff', '\x3f', '\x1f', '\x01', bytes[at]});
  switch (random.below(16)) {
    case 0:
    case 1:
      bytes.resize(at);
      break;
    case 2:
      bytes.append(random.scaled(bytes.size() + 8), filling);
      break;
    case 3:
      bytes.erase(at, length);
      break;
    case 4:
      bytes.insert(at, bytes.substr(at, length));
      break;
    case 5:  // every register at one value, or the same entry twice
      std::fill_n(bytes.begin() + static_cast<std::ptrdiff_t>(at),
                  random.one_in(2) ? length : bytes.size() - at, filling);
      break;
    case 6:
      bytes.replace(at, length, bytes.substr(random.below(bytes.size() - length + 1), length));
      break;
    case 7:
      edit_written_number(bytes, at, random);
      break;
    case 8:
      scale_with_its_header(bytes, random);
      break;
    case 9:
    case 10:
      bytes[at] = static_cast<char>(bytes[at] ^ 1 << random.below(8));
      break;
    default:
      edit_binary_number(bytes, at, random);
  }
}

}  // namespace hllcheck::fuzz
