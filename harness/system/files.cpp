#include "harness/system/files.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <cstdlib>
#include <sstream>

#include "harness/base/text.hpp"
#include "harness/system/waiting.hpp"

namespace hllcheck::harness {
namespace {

template <typename Error>
[[noreturn]] void fail_on(const char* action, const fs::path& path) {
  const std::string reason = system_reason();
  throw Error(fmt::format("cannot {} {}: {}", action, path.string(), reason));
}

constexpr std::string_view kScratchPrefix = "hllcheck-scratch-";

fs::path scratch_root() {
  const std::string chosen = environment("TMPDIR");
  return fs::absolute(chosen.empty() ? "/tmp" : chosen);
}

// False if the folder is gone, may not be opened, or is in use. The lock ends when its owner exits.
bool lock_folder(const fs::path& folder, Descriptor& lock) {
  const int opened = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (opened < 0 && (errno == ENOENT || errno == EACCES || errno == ENOTDIR || errno == ELOOP)) {
    return false;
  }
  lock = Descriptor(opened, "open a temporary folder");
  struct stat status {};
  return flock(lock.get(), LOCK_EX | LOCK_NB) == 0 && fstat(lock.get(), &status) == 0 &&
         status.st_nlink > 0;
}

bool is_program(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

std::string read_file(const fs::path& path, std::size_t most) {
  const int opened = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (opened < 0) {
    fail_on<InputError>("read", path);
  }
  const Descriptor file(opened, "read a file");
  std::string content;
  for (;;) {
    wait_for(file.get(), POLLIN, Deadline::max());
    const ssize_t got = append_read(file.get(), content);
    if (got < 0) {
      fail_on<InputError>("read", path);
    }
    if (got == 0) {
      return content;
    }
    if (content.size() > most) {
      throw InputError(
          fmt::format("{} is too large: hllcheck reads at most {} MiB from this kind of file",
                      path.string(), most >> 20));
    }
  }
}

OutputFile::OutputFile(fs::path path, Readers readers) : path_(std::move(path)) {
  const mode_t mode = readers == Readers::owner ? 0600 : 0666;
  std::error_code ignored;
  const fs::file_status kind = fs::symlink_status(path_, ignored);
  int opened = -1;
  if (path_ == "-") {
    opened = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  } else if (fs::exists(kind) && !fs::is_regular_file(kind)) {
    // A device, a pipe or a link must be written through, not replaced.
    opened = open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
  } else {
    temporary_ = fmt::format("{}.{}.part", path_.string(), gettid());
    fs::remove(temporary_, ignored);
    opened = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  }
  if (opened < 0) {
    fail();
  }
  file_ = Descriptor(opened, "write a file");
  struct stat status {};
  if (readers == Readers::owner && temporary_.empty() && fstat(opened, &status) == 0 &&
      S_ISREG(status.st_mode) && fchmod(opened, mode) != 0) {
    fail();
  }
}

OutputFile::~OutputFile() {
  std::error_code ignored;
  if (!temporary_.empty()) {
    fs::remove(temporary_, ignored);
  }
}

void OutputFile::fail() const {
  fail_on<CheckError>("write", path_ == "-" ? "to standard output" : path_);
}

void OutputFile::write(std::string_view bytes) {
  constexpr std::size_t kMostPending = 64 << 10;
  if (pending_.size() + bytes.size() <= kMostPending) {
    pending_ += bytes;
    return;
  }
  write_now(pending_);
  pending_.clear();
  write_now(bytes);
}

void OutputFile::write_now(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
    if (written < 0 && errno == EPIPE && path_ == "-") {
      return;
    }
    if (written < 0) {
      fail();
    }
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void OutputFile::finish() {
  write_now(std::exchange(pending_, {}));
  file_ = {};
  if (!temporary_.empty() && rename(temporary_.c_str(), path_.c_str()) != 0) {
    fail();
  }
  temporary_.clear();
}

void write_file(const fs::path& path, std::string_view content, Readers readers) {
  OutputFile file(path, readers);
  file.write(content);
  file.finish();
}

void require_writable(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    throw InputError(fmt::format("cannot write {}: it is a folder. Give the path of a file instead",
                                 path.string()));
  }
  const fs::path needed = fs::exists(path, ignored) ? path : fs::absolute(path).parent_path() / ".";
  if (access(needed.c_str(), W_OK) != 0) {
    fail_on<InputError>("write", path);
  }
}

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) {
    fail_to("create the folder " + path.string(), error.value());
  }
}

std::optional<fs::path> find_program(const std::string& name) {
  if (contains(name, '/')) {
    return is_program(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  }
  std::istringstream folders(environment("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (const fs::path candidate = fs::path(folder) / name; is_program(candidate)) {
      return fs::absolute(candidate);
    }
  }
  return std::nullopt;
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

fs::path cache_folder() {
  fs::path folder = environment("HLLCHECK_CACHE");
  if (folder.empty() && !environment("XDG_CACHE_HOME").empty()) {
    folder = fs::path(environment("XDG_CACHE_HOME")) / "hllcheck";
  }
  if (folder.empty() && !environment("HOME").empty()) {
    folder = fs::path(environment("HOME")) / ".cache" / "hllcheck";
  }
  if (folder.empty()) {
    throw CheckError(
        "cannot choose a cache folder, because HOME is not set. Set the environment variable "
        "HLLCHECK_CACHE to a writable folder");
  }
  make_folder(folder);
  return fs::absolute(folder);
}

fs::path cached(const std::string& name,
                const std::function<void(const fs::path& temporary)>& fill) {
  fs::path folder = cache_folder() / name;
  if (fs::exists(folder)) {
    return folder;
  }
  make_folder(folder.parent_path());
  const FileLock lock(folder.string() + ".lock");
  if (!fs::exists(folder)) {
    const fs::path temporary = folder.string() + ".part";
    fs::remove_all(temporary);
    make_folder(temporary);
    fill(temporary);
    fs::rename(temporary, folder);
  }
  return folder;
}

std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.is_regular_file(error)) {
      files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

ScratchFolder::ScratchFolder() {
  do {  // another run may clear it away before it is locked
    std::string pattern = scratch_root() / fmt::format("{}XXXXXX", kScratchPrefix);
    if (mkdtemp(pattern.data()) == nullptr) {
      fail_on<CheckError>("create a temporary folder in", scratch_root());
    }
    path_ = pattern;
  } while (!lock_folder(path_, lock_));
}

bool ScratchFolder::is_full() const {
  struct statvfs disk {};
  return fstatvfs(lock_.get(), &disk) == 0 &&
         (disk.f_bavail * disk.f_frsize < (1U << 20U) || (disk.f_files > 0 && disk.f_favail < 16));
}

void clear_abandoned_scratch_folders() {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(scratch_root(), ignored)) {
    Descriptor lock;
    if (entry.path().filename().string().starts_with(kScratchPrefix) && lock_folder(entry, lock)) {
      fs::remove_all(entry, ignored);
    }
  }
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

FileLock::FileLock(const fs::path& path, const std::string& when_busy) {
  const int opened = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (opened < 0) {
    fail_on<CheckError>("write", path);
  }
  file_ = Descriptor(opened, "lock a file");
  while (flock(file_.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) {
      fail_on<CheckError>("lock", path);
    }
    if (!when_busy.empty()) {
      throw CheckError(when_busy);
    }
    pause_for(Duration(100));
  }
}

}  // namespace hllcheck::harness
