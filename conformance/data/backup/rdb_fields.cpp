// The lengths, numbers and strings that an RDB file is made of.
#include <fmt/format.h>

#include "conformance/data/backup/rdb.hpp"
extern "C" {
#include <lzf.h>
}

#include "harness/base/crc64.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kLongestPiece = 64 << 10;
// LZF copies from at most this far back, and has at most this many literal bytes in a token.
constexpr std::size_t kLzfReach = 8192;
constexpr std::size_t kLzfLiterals = 32;

}  // namespace

std::uint64_t within_limit(std::uint64_t length, const Input& input) {
  if (length > kLongestField) {
    throw damaged_file(
        input.name(),
        fmt::format("a length field has the value {}, which is over the limit of {} GiB",
                    grouped(length), kLongestField >> 30));
  }
  return length;
}

void RdbFields::refuse(std::string_view reason) const {
  throw damaged_file(input_.name(), fmt::format("{}, at byte {}", reason, grouped(offset())));
}

std::uint64_t RdbFields::settle() {
  sum_ = crc64(window_.substr(0, used_), sum_);
  input_.advance(std::exchange(used_, 0));
  window_ = {};
  return sum_;
}

void RdbFields::refill(std::size_t count) {
  settle();
  window_ = input_.peek(count);
  if (window_.size() < count) {
    used_ = window_.size();
    refuse("it ends unexpectedly");
  }
}

void RdbFields::skip(std::uint64_t count) {
  while (count > window_.size() - used_) {
    count -= window_.size() - used_;
    used_ = window_.size();
    refill(1);
  }
  used_ += count;
}

std::uint64_t RdbFields::number_after(std::uint8_t first) {
  if (first < 0x40) {
    return first;
  }
  if (first < 0x80) {
    return (first & 0x3fU) << 8U | byte();
  }
  if (first > 0x81) {
    refuse("a length field is malformed");
  }
  std::uint64_t number = 0;
  for (const char digit : bytes(first == 0x80 ? 4 : 8)) {
    number = number << 8U | static_cast<std::uint8_t>(digit);
  }
  return number;
}

std::uint64_t RdbFields::open_string() {
  const std::uint8_t first = byte();
  if (first < 0xc0) {
    form_ = Form::plain;
    return stored_left_ = size_left_ = within_limit(number_after(first), input_);
  }
  if (first == 0xc3) {
    form_ = Form::compressed;
    decoded_.clear();
    stored_left_ = length();
    return size_left_ = length();
  }
  if (first > 0xc3) {
    throw UnknownFormat(fmt::format("string encoding {}", first & 0x3fU));
  }
  const unsigned width = 1U << (first & 3U);
  const unsigned spare_bits = 64 - 8 * width;
  form_ = Form::integer;
  decoded_ = std::to_string(static_cast<std::int64_t>(little_endian(bytes(width)) << spare_bits) >>
                            spare_bits);
  stored_left_ = 0;
  return size_left_ = decoded_.size();
}

std::string_view RdbFields::piece(std::size_t least) {
  if (size_left_ == 0) {
    return {};
  }
  std::string_view piece = decoded_;
  if (form_ == Form::plain) {
    piece = bytes(std::min<std::uint64_t>(size_left_, kLongestPiece));
    stored_left_ -= piece.size();
  } else if (form_ == Form::compressed) {
    piece = decompressed_piece(std::min(least, kLongestPiece));
  }
  size_left_ -= piece.size();
  return piece;
}

// liblzf decompresses only whole blocks, and a string may have 512 MB. So we build a block for each
// piece: the last 8 KB of output as literals, followed by the next whole tokens.
std::string_view RdbFields::decompressed_piece(std::size_t least) {
  const std::string_view history =
      std::string_view(decoded_).substr(decoded_.size() - std::min(decoded_.size(), kLzfReach));
  packed_.clear();
  for (std::size_t at = 0; at < history.size(); at += kLzfLiterals) {
    const std::string_view literals = history.substr(at, kLzfLiterals);
    packed_.append(1, static_cast<char>(literals.size() - 1)).append(literals);
  }
  const std::size_t start = history.size();
  std::size_t size = 0;
  if (size_left_ <= least && stored_left_ <= kLongestPiece) {  // all the rest is one block
    packed_ += bytes(std::exchange(stored_left_, 0));
    size = size_left_;
  }
  while (size < least && stored_left_ > 0) {
    const std::uint8_t control = byte();
    const std::size_t copied = control >> 5U;
    const std::size_t operands = copied == 0 ? control + 1U : 1U + (copied == 7 ? 1U : 0U);
    if (operands >= stored_left_) {
      refuse("a compressed string is truncated");
    }
    stored_left_ -= 1 + operands;
    const std::string_view token = bytes(operands);
    packed_.append(1, static_cast<char>(control)).append(token);
    const std::size_t extra = copied == 7 ? static_cast<std::uint8_t>(token[0]) : 0;
    size += copied == 0 ? operands : copied + 2 + extra;
  }
  decoded_.resize(start + size);
  if (size == 0 || size > size_left_ || (stored_left_ == 0) != (size == size_left_) ||
      lzf_decompress(packed_.data(), static_cast<unsigned>(packed_.size()), decoded_.data(),
                     static_cast<unsigned>(decoded_.size())) != decoded_.size()) {
    refuse("a compressed string is malformed");
  }
  return std::string_view(decoded_).substr(start);
}

void RdbFields::close_string() {
  skip(std::exchange(stored_left_, 0));
  size_left_ = 0;
}

std::uint64_t RdbFields::read_string(std::string& text, std::size_t most) {
  const std::uint64_t size = open_string();
  text.clear();
  while (size_left_ > 0 && text.size() < most) {
    text += piece(most).substr(0, most - text.size());
  }
  close_string();
  return size;
}

}  // namespace hllcheck::conformance
