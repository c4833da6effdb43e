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

/// Who may read a file. One that holds a user's values is its owner's alone.
enum class Readers { anyone, owner };

/// Written piece by piece. A regular file is replaced whole or not at all. Throws CheckError.
class OutputFile {
 public:
  /// "-" is standard output, whose reader may go early, as `head` does.
  OutputFile(fs::path path, Readers readers);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  /// Puts it in its place.
  void finish();

 private:
  void write_now(std::string_view bytes);
  [[noreturn]] void fail() const;

  fs::path path_;
  /// Empty if the file is written through, and once it is finished.
  fs::path reproducer_;
  Descriptor file_;
  std::string pending_;
};

/// The same, at once.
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

/// A folder in the cache. If it is missing, `fill` fills a reproducer, which then takes its place:
/// it appears whole or not at all, and only one process or thread makes it.
fs::path cached(const std::string& name,
                const std::function<void(const fs::path& reproducer)>& fill);

/// The regular files in a folder, sorted; none if there is no such folder.
std::vector<fs::path> files_in(const fs::path& folder);

/// A new private folder under $TMPDIR, removed with all it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }
  /// Whether its disk has next to no room left.
  [[nodiscard]] bool is_full() const;

 private:
  fs::path path_;
  Descriptor lock_;
};

/// Removes those that a killed run left behind.
void clear_abandoned_scratch_folders();

/// Waits until no other process holds the lock on `path`.
class FileLock {
 public:
  explicit FileLock(const fs::path& path) : FileLock(path, "") {}
  /// Throws CheckError with the words `when_busy` instead of waiting, unless they are empty.
  FileLock(const fs::path& path, const std::string& when_busy);

 private:
  Descriptor file_;
};

}  // namespace hllcheck::harness
