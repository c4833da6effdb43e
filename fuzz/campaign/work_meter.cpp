#include "fuzz/campaign/work_meter.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <iterator>
#include <sstream>

#include "harness/case/case_file.hpp"

namespace hllcheck::fuzz {

std::optional<std::string> WorkMeter::ask(std::string_view request) {
  const Deadline deadline = after(std::chrono::seconds(20));
  while (!request.empty()) {
    const ssize_t sent = wait_for(process_->input(), POLLOUT, deadline) == POLLOUT
                             ? write(process_->input(), request.data(), request.size())
                             : -1;
    if (sent < 0) {
      return std::nullopt;
    }
    request.remove_prefix(static_cast<std::size_t>(sent));
  }
  std::string answer;
  while (!answer.ends_with('\n')) {
    std::array<char, 1024> chunk{};
    const ssize_t got = wait_for(process_->output(), POLLIN, deadline) != 0
                            ? read(process_->output(), chunk.data(), chunk.size())
                            : 0;
    if (got <= 0) {
      return std::nullopt;
    }
    answer.append(chunk.data(), static_cast<std::size_t>(got));
  }
  return answer;
}

std::vector<std::uint64_t> WorkMeter::measure(const Case& source) {
  if (!process_) {
    process_ = std::make_unique<Process>(
        Launch{.command = {program_},
               .environment = {"ASAN_OPTIONS=detect_leaks=0:symbolize=0:malloc_context_size=0:"
                               "quarantine_size_mb=4:detect_stack_use_after_return=0"},
               .talks = true},
        folder_);
  }
  const std::optional<std::string> answer = ask(to_text(source) + '\0');
  if (!answer) {
    process_.reset();
    ++crashes_;
  }
  std::istringstream numbers(answer.value_or(""));
  const std::vector<std::uint64_t> work{std::istream_iterator<std::uint64_t>(numbers), {}};
  return work.size() == source.steps.size() ? work : std::vector<std::uint64_t>();
}

}  // namespace hllcheck::fuzz
