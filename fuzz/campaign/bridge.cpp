#include "fuzz/campaign/bridge.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "fuzz/mutate/search_space.hpp"

namespace hllcheck::fuzz {

Bridge::Bridge(const fs::path& folder)
    : listener_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), "open a socket"),
      request_(kLongestInput, '\0') {
  // The folder's own path may be too long for a socket's.
  const Descriptor opened(open(folder.c_str(), O_PATH | O_CLOEXEC), "open a scratch folder");
  sockaddr_un address{AF_UNIX, {}};
  fmt::format("/proc/self/fd/{}/{}", opened.get(), channel::kBridgeSocket)
      .copy(address.sun_path, sizeof address.sun_path - 1);
  if (bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener_.get(), 4) != 0) {
    throw CheckError("cannot listen for a fuzz target: " + system_reason());
  }
}

void Bridge::serve(Deadline deadline,
                   const std::function<channel::Outcome(std::string_view text)>& answer) {
  while (Clock::now() < deadline) {
    if (fuzzer_.get() < 0) {
      if (wait_for(listener_.get(), POLLIN, deadline) != 0) {
        fuzzer_ = Descriptor(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC),
                             "accept a fuzz target");
      }
    } else if (wait_for(fuzzer_.get(), POLLIN, deadline) != 0) {
      const ssize_t got = recv(fuzzer_.get(), request_.data(), request_.size(), 0);
      if (got <= 0) {
        fuzzer_ = Descriptor();
        return;
      }
      const channel::Outcome outcome = answer({request_.data(), static_cast<std::size_t>(got)});
      send(fuzzer_.get(), &outcome, sizeof outcome, MSG_NOSIGNAL);
    }
  }
}

}  // namespace hllcheck::fuzz
