// Files and folders, with errors that name the path and the cause.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/system/descriptor.hpp"

namespace hllcheck::harness {

namespace fs = std::filesystem;

/// "-" is standard input. Throws InputError, also for a file longer than `most` bytes.
std::string read_file(const fs::path& path, std::size_t most);

/// Who may read a file. Only the owner may read a file that contains the user's values.
enum class Readers { anyone, owner };

/// A file that is written piece by piece. A regular file is replaced completely or not at all.
/// Throws CheckError.
class OutputFile {
 public:
  /// "-" is standard output, whose reader may exit early, as `head` does.
  OutputFile(fs::path path, Readers readers);
  ~OutputFile();

  void write(std::string_view bytes);
  /// Writes what is pending, and renames the temporary file to its path.
  void finish();

 private:
  void write_now(std::string_view bytes);
  [[noreturn]] void fail() const;

  fs::path path_;
  /// Empty if the path is written directly, and once the file is finished.
  fs::path temporary_;
  Descriptor file_;
  std::string pending_;
};

/// Writes an OutputFile in one call.
void write_file(const fs::path& path, std::string_view content, Readers readers = Readers::anyone);

/// Throws InputError unless write_file() is likely to work, so that a long run is not wasted.
void require_writable(const fs::path& path);

/// Creates a folder and its parents. Throws CheckError.
void make_folder(const fs::path& path);

/// A name without a slash is looked for on PATH. The result is absolute.
std::optional<fs::path> find_program(const std::string& name);

/// Empty if the variable is not set.
std::string environment(const char* name);

/// $HLLCHECK_CACHE, or hllcheck in the user's cache folder. It is created if need be.
fs::path cache_folder();

/// A folder in the cache. If it is missing, `fill` fills a temporary folder, which is then renamed.
/// So it is never seen incomplete, and only one process or thread makes it.
fs::path cached(const std::string& name,
                const std::function<void(const fs::path& temporary)>& fill);

/// The regular files in a folder, sorted; none if there is no such folder.
std::vector<fs::path> files_in(const fs::path& folder);

/// A new private folder under $TMPDIR, removed with all it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }
  /// Whether its disk has almost no free space or inodes left.
  [[nodiscard]] bool is_full() const;

 private:
  fs::path path_;
  Descriptor lock_;
};

/// Removes the scratch folders that a killed run left behind.
void clear_abandoned_scratch_folders();

/// Waits until no other process holds the lock on `path`.
class FileLock {
 public:
  /// If `when_busy` is not empty, it throws CheckError with that message instead of waiting.
  explicit FileLock(const fs::path& path, const std::string& when_busy = "");

 private:
  Descriptor file_;
};

}  // namespace hllcheck::harness
