// The lengths, numbers and strings that an RDB file is made of.
#pragma once

#include <map>

#include "conformance/data/backup/input.hpp"

namespace hllcheck::conformance {

/// No string has more bytes, and no collection more items.
inline constexpr std::uint64_t kLongestField = std::uint64_t{4} << 30;

/// Throws BadBackup for a length over kLongestField.
std::uint64_t within_limit(std::uint64_t length, const Input& input);

/// Something that a newer or another server may write. Nothing after it can be found.
struct UnknownFormat : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Reads from an input, and sums what it reads. It throws BadBackup and UnknownFormat.
class RdbFields {
 public:
  explicit RdbFields(Input& input) : input_(input) {}

  /// The number of fields of each template for hashes, by its id.
  std::map<std::uint64_t, std::uint64_t> hash_templates;

  /// Valid until the next call.
  std::string_view bytes(std::size_t count) {
    if (window_.size() - used_ < count) {
      refill(count);
    }
    used_ += count;
    return {window_.data() + used_ - count, count};
  }
  std::uint8_t byte() { return static_cast<std::uint8_t>(bytes(1)[0]); }
  void skip(std::uint64_t count);

  std::uint64_t number() { return number_after(byte()); }
  /// A number of bytes or of items.
  std::uint64_t length() { return within_limit(number(), input_); }

  /// Starts on a string, and gives its size.
  std::uint64_t open_string();
  /// The next piece of the string: all the rest, or at least `least` bytes. Empty at its end.
  /// Valid until the next call.
  std::string_view piece(std::size_t least);
  /// Steps over the rest of the string.
  void close_string();

  void skip_string() {
    open_string();
    close_string();
  }
  /// At most the first `most` bytes of a string go into `text`. It gives the whole size.
  std::uint64_t read_string(std::string& text, std::size_t most);

  /// Takes all that was read from the input, and gives its checksum.
  std::uint64_t settle();
  [[nodiscard]] std::uint64_t offset() const { return input_.offset() + used_; }
  [[nodiscard]] const std::string& name() const { return input_.name(); }

  [[noreturn]] void refuse(std::string_view reason) const;

 private:
  enum class Form { plain, integer, compressed };

  void refill(std::size_t count);
  std::uint64_t number_after(std::uint8_t first);
  std::string_view decompressed_piece(std::size_t least);

  Input& input_;
  std::string_view window_;
  std::size_t used_ = 0;
  std::uint64_t sum_ = 0;

  // Of the open string.
  Form form_ = Form::plain;
  std::uint64_t stored_left_ = 0;
  std::uint64_t size_left_ = 0;
  std::string decoded_;
  std::string packed_;
};

}  // namespace hllcheck::conformance
