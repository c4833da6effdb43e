// Compressed files and archives, as streams.
#pragma once

#include <exception>

#include "conformance/data/backup/input.hpp"

struct archive;
struct z_stream_s;

namespace hllcheck::conformance {

/// Refuses an archive that expands without end.
class ExpansionLimit {
 public:
  /// `file` is the outermost input.
  explicit ExpansionLimit(const Input& file) : file_(file) {}

  /// Counts bytes that came out of `depth` layers, which is at least one. Throws InputError.
  void charge(std::size_t depth, std::uint64_t bytes);

 private:
  const Input& file_;
  std::vector<std::uint64_t> unpacked_;
};

/// Compression or archiving. A compressed file has exactly one member.
class Archive : NonCopyable {
 public:
  struct Member {
    /// Empty for the content of a compressed file.
    std::string path;
    /// It is a link to a file that the archive does not hold.
    bool leads_outside = false;
  };

  /// Returns null if the input is not packed, and may have consumed its start. `depth` is the
  /// number of layers around this one. Throws InputError.
  static std::unique_ptr<Archive> open(Input& packed, ExpansionLimit& limit, std::size_t depth);

  Archive(Input& packed, ExpansionLimit& limit, std::size_t depth);

  /// The number of layers around its members. libarchive undoes several compressions at once.
  [[nodiscard]] std::size_t depth() const { return depth_; }
  [[nodiscard]] bool has_many_members() const { return has_many_members_; }
  /// Moves on to the next file of many. Throws InputError.
  std::optional<Member> next();
  /// The current member's bytes.
  std::unique_ptr<Input> content(std::string name);

 private:
  std::size_t read(std::span<char> buffer);
  std::size_t inflate(std::span<char> buffer);
  static ssize_t supply(archive* reader, void* self, const void** bytes);
  [[noreturn]] void fail();

  Input& packed_;
  ExpansionLimit& limit_;
  std::size_t depth_;
  bool has_many_members_;
  bool is_in_member_ = false;
  std::shared_ptr<archive> reader_;
  /// For gzip. libarchive would drop the last 64 KiB of a file that is truncated.
  std::shared_ptr<z_stream_s> gzip_;
  /// An exception from our callback, which must not be thrown through libarchive.
  std::exception_ptr pending_;
};

}  // namespace hllcheck::conformance
