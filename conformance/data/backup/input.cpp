#include "conformance/data/backup/input.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>

#include <cstring>
#include <fstream>

#include "harness/system/waiting.hpp"

namespace hllcheck::conformance {

BadBackup damaged_file(std::string_view name, std::string_view reason) {
  return BadBackup{fmt::format("{} is truncated or damaged: {}{} Use an intact copy of the file",
                               name, reason, reason.ends_with('.') ? "" : ".")};
}

std::string reason_for_gap(const BadBackup& error, const std::string& name) {
  const std::string message = error.what();
  const bool repeats_name =
      message.starts_with(name + " is ") || message.starts_with(name + " has ");
  return repeats_name ? "the file" + message.substr(name.size()) : message;
}

void Input::fill(std::size_t least) {
  constexpr std::size_t kBufferSize = 128 << 10;
  throw_if_interrupted();
  std::memmove(buffer_.data(), buffer_.data() + next_, end_ - next_);
  before_buffer_ += next_;
  end_ -= std::exchange(next_, 0);
  buffer_.resize(std::max({least, kBufferSize, buffer_.size()}));
  while (end_ < least) {
    const std::size_t got = produce_(std::span(buffer_).subspan(end_));
    if (got == 0) {
      return;
    }
    end_ += got;
  }
}

void Input::append_to(const fs::path& file) {
  std::ofstream copy(file, std::ios::binary | std::ios::app);
  for (std::string_view piece; copy && !(piece = peek()).empty(); advance(piece.size())) {
    copy.write(piece.data(), std::ssize(piece));
  }
  if (!copy.flush()) {
    const std::string reason = system_reason();
    throw CheckError(fmt::format("cannot copy {} into a temporary folder: {}", name_, reason));
  }
}

MemoryInput::MemoryInput(std::string name, std::string_view bytes)
    : Input(std::move(name), [bytes](std::span<char> buffer) mutable {
        const std::size_t count = bytes.copy(buffer.data(), buffer.size());
        bytes.remove_prefix(count);
        return count;
      }) {}

void FileInput::fail() const {
  const std::string reason = system_reason();
  throw BadBackup(fmt::format("cannot read {}: {}", name(), reason));
}

FileInput::FileInput(const fs::path& path, std::string name, Observer observer)
    : Input(std::move(name), [this](std::span<char> buffer) { return read_some(buffer); }),
      observer_(std::move(observer)) {
  // Without O_NONBLOCK, opening a named pipe would wait for its writer and ignore Ctrl-C.
  const int opened =
      path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (opened < 0) {
    fail();
  }
  file_ = Descriptor(opened, "read a file");
}

bool FileInput::ends_with(std::string_view end) const {
  struct stat status {};
  std::string last(end.size(), '\0');
  return fstat(file_.get(), &status) == 0 && S_ISREG(status.st_mode) &&
         pread(file_.get(), last.data(), last.size(), status.st_size - std::ssize(last)) > 0 &&
         last == end;
}

std::size_t FileInput::read_some(std::span<char> buffer) {
  ssize_t got = 0;
  do {
    wait_for(file_.get(), POLLIN, Deadline::max());
    got = read(file_.get(), buffer.data(), buffer.size());
  } while (got < 0 && (errno == EAGAIN || errno == EINTR));
  if (got < 0) {
    fail();
  }
  if (observer_) {
    observer_({buffer.data(), static_cast<std::size_t>(got)});
  }
  return static_cast<std::size_t>(got);
}

}  // namespace hllcheck::conformance
