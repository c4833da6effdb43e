#include "harness/system/run_context.hpp"

#include <fmt/format.h>

#include <iostream>

#include "harness/base/text.hpp"
#include "harness/system/files.hpp"

namespace hllcheck::harness {

Progress::Progress(bool quiet)
    : quiet_(quiet), on_terminal_(isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb") {}

Progress::~Progress() { erase_line(); }

void Progress::say(const std::string& line) {
  const std::lock_guard lock(mutex_);
  if (!quiet_) {
    erase_line();
    std::cerr << printable(line) + "\n";
  }
}

void Progress::show(const std::string& label, std::size_t done, std::size_t total,
                    const std::string& detail) {
  const std::lock_guard lock(mutex_);
  if (quiet_ || (label == label_ && Clock::now() < next_update_)) {
    return;
  }
  label_ = label;
  next_update_ = after(Duration(on_terminal_ ? 100 : 5000));
  const std::string count = fmt::format("{} of {}{}", grouped(done), grouped(total), detail);
  if (!on_terminal_) {
    std::cerr << fmt::format("{}: {}\n", printable(label), count);
    return;
  }
  constexpr std::size_t kWidth = 16;
  const std::string bar(std::min(done, total) * kWidth / std::max<std::size_t>(total, 1), '#');
  std::cerr << fmt::format("\r{} [{:<{}}] {}\x1b[K", printable(label), bar, kWidth, count);
  line_is_drawn_ = true;
}

void Progress::clear() {
  const std::lock_guard lock(mutex_);
  erase_line();
}

void Progress::erase_line() {
  if (std::exchange(line_is_drawn_, false)) {
    std::cerr << "\r\x1b[K";
  }
}

}  // namespace hllcheck::harness
