#include "harness/target/adapter_child.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include "harness/base/text.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/system/secrets.hpp"

namespace hllcheck::harness {
namespace {

// A reply holds at most one value, in hex.
constexpr std::size_t kLongestAdapterLine = std::size_t{80} << 20;

}  // namespace

std::string AdapterChild::end() { return log_excerpt(without_secrets(process_.end().output)); }

void AdapterChild::report_crash() {
  if (!process_.ends_by(after(Duration(2000)))) {
    give_up(Failure::Type::disconnect, "closes its standard output");
  }
  const Ending& ending = process_.end();
  machine_.rule_out_as_cause_of(ending);
  throw AdapterFailed({Failure::Type::crash, ending.describe(), {}, ending.signal, end()});
}

std::string AdapterChild::exchange_line(std::string_view request, Duration timeout) {
  const Deadline deadline = after(timeout);
  std::array<char, 1 << 16> chunk;
  for (std::size_t end = unread_.find('\n');;) {
    if (end != std::string::npos) {
      if (!request.empty()) {
        give_up(Failure::Type::extra_reply,
                "writes a line that nothing asked for: " + shown_line(unread_.substr(0, end)));
      }
      return std::exchange(unread_, unread_.substr(end + 1)).substr(0, end);
    }
    if (unread_.size() > kLongestAdapterLine) {
      give_up(Failure::Type::broken_reply, "breaks the protocol: a line that is far too long");
    }
    if (Clock::now() > deadline) {
      give_up(Failure::Type::hang,
              fmt::format("gives no reply within {:g} seconds; does it flush its output?",
                          static_cast<double>(timeout.count()) / 1000));
    }
    if (request.empty()) {
      wait_for(process_.output(), POLLIN, deadline);
    } else if (const ssize_t sent = write(process_.input(), request.data(), request.size());
               sent >= 0 || errno != EAGAIN) {
      request.remove_prefix(sent < 0 ? request.size() : static_cast<std::size_t>(sent));
    } else {
      wait_for(process_.input(), POLLOUT, after(Duration(20)));
    }
    const ssize_t got = read(process_.output(), chunk.data(), chunk.size());
    if (got == 0) {
      report_crash();
    }
    const std::size_t searched = unread_.size();
    unread_.append(chunk.data(), static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
    end = unread_.find('\n', searched);
  }
}

}  // namespace hllcheck::harness
