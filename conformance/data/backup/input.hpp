// Streams of bytes: a file, standard input, or bytes in memory.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "harness/base/errors.hpp"
#include "harness/system/files.hpp"

namespace hllcheck::conformance {

/// One file cannot be read any further. Other files of the same source still can.
struct BadBackup : InputError {
  using InputError::InputError;
};

/// A compressed file is truncated, but the data that was unpacked from it so far is valid.
struct CutShort : BadBackup {
  explicit CutShort(const BadBackup& error) : BadBackup(error) {}
};

/// The error for a file that is truncated or corrupt.
BadBackup damaged_file(std::string_view name, std::string_view reason);

/// The error's message for a gap that already names the file, so that the name is not repeated.
std::string reason_for_gap(const BadBackup& error, const std::string& name);

class Input : NonCopyable {
 public:
  /// Fills the start of a buffer and returns the number of bytes, or 0 at the end. Throws
  /// InputError.
  using Producer = std::function<std::size_t(std::span<char> buffer)>;

  Input(std::string name, Producer produce)
      : name_(std::move(name)), produce_(std::move(produce)) {}
  virtual ~Input() = default;

  /// The name that messages show.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// How many bytes have been taken.
  [[nodiscard]] std::uint64_t offset() const { return before_buffer_ + next_; }

  /// What comes next, without taking it: at least `least` bytes, or all that is left. It stays
  /// valid until the next peek().
  std::string_view peek(std::size_t least = 1) {
    if (end_ - next_ < least) {
      fill(least);
    }
    return {buffer_.data() + next_, end_ - next_};
  }
  /// Takes bytes that peek() has shown.
  void advance(std::size_t count) { next_ += count; }

  /// Takes all that is left, and adds it to the end of a file. Throws CheckError.
  void append_to(const fs::path& file);

 private:
  void fill(std::size_t least);

  std::string name_;
  Producer produce_;
  std::string buffer_;
  std::size_t next_ = 0;
  std::size_t end_ = 0;
  std::uint64_t before_buffer_ = 0;
};

class MemoryInput final : public Input {
 public:
  MemoryInput(std::string name, std::string_view bytes);
};

class FileInput final : public Input {
 public:
  /// Gets each piece of the file as it is read.
  using Observer = std::function<void(std::string_view)>;

  /// "-" is standard input. Throws BadBackup.
  FileInput(const fs::path& path, std::string name, Observer observer = {});

  /// Whether it is a regular file whose last bytes are these.
  [[nodiscard]] bool ends_with(std::string_view end) const;

 private:
  std::size_t read_some(std::span<char> buffer);
  [[noreturn]] void fail() const;

  Descriptor file_;
  Observer observer_;
};

}  // namespace hllcheck::conformance
