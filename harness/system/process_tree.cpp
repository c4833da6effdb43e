#include "harness/system/process_tree.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <set>
#include <sstream>

#include "harness/system/files.hpp"
#include "harness/system/waiting.hpp"

namespace hllcheck::harness {
namespace {

// The kernel's lists and /proc are not read at one instant. While a process forks or exits, its
// socket may briefly seem to belong to nobody, so an unknown owner is looked up again.
constexpr int kOwnerLookups = 10;
constexpr Duration kPauseBetweenLookups{20};

fs::path folder_of(pid_t process) { return fs::path("/proc") / std::to_string(process); }

struct HeldSockets {
  std::set<std::uint64_t> inodes;
  /// A living process whose descriptors may not be read, or 0.
  pid_t hidden = 0;
};

// A server may have thousands of clients, so the search ends once it has all that are `wanted`.
HeldSockets sockets_under(pid_t ancestor, std::set<std::uint64_t> wanted = {}) {
  constexpr std::string_view kPrefix = "socket:[";
  HeldSockets held;
  for (const pid_t process : descendants_of(ancestor)) {
    bool is_denied = false;
    std::error_code error;
    for (fs::directory_iterator entry(folder_of(process) / "fd", error), end; entry != end;
         entry.increment(error)) {
      const std::string target = fs::read_symlink(*entry, error);
      is_denied = is_denied || error == std::errc::permission_denied;
      if (target.starts_with(kPrefix)) {
        const std::uint64_t inode = std::strtoull(&target[kPrefix.size()], nullptr, 10);
        held.inodes.insert(inode);
        if (wanted.erase(inode) > 0 && wanted.empty()) {
          return held;
        }
      }
    }
    // The descriptors of a process that has exited cannot be read either, but it has no command
    // line.
    if ((is_denied || error == std::errc::permission_denied) &&
        std::ifstream(folder_of(process) / "cmdline").get() != EOF) {
      held.hidden = process;
    }
  }
  return held;
}

template <typename Record>
Record record_at(std::string_view bytes) {
  Record record{};
  bytes.copy(reinterpret_cast<char*>(&record), sizeof record);
  return record;
}

// Asks the kernel's sock_diag interface for a list of sockets, and returns each entry's bytes.
template <typename Request>
std::vector<std::string> list_sockets(const Request& request) {
  constexpr const char* kPurpose = "ask the kernel which process owns a socket";
  const Descriptor link(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG), kPurpose);
  const struct {
    nlmsghdr header;
    Request body;
  } message{{sizeof message, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP, 0, 0}, request};
  std::vector<std::string> entries;
  std::array<char, 1 << 15> buffer;
  for (ssize_t got = send(link.get(), &message, sizeof message, 0); got > 0;) {
    got = TEMP_FAILURE_RETRY(recv(link.get(), buffer.data(), buffer.size(), 0));
    for (std::string_view rest(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
         rest.size() >= sizeof(nlmsghdr);) {
      const auto header = record_at<nlmsghdr>(rest);
      const std::string_view body = rest.substr(0, header.nlmsg_len).substr(sizeof header);
      if (header.nlmsg_type == SOCK_DIAG_BY_FAMILY) {
        entries.emplace_back(body);
      } else if ((errno = -record_at<int>(body)) == 0) {
        return entries;
      } else {
        got = -1;
      }
      rest.remove_prefix(std::min<std::size_t>(NLMSG_ALIGN(header.nlmsg_len), rest.size()));
    }
  }
  fail_to(kPurpose);
}

// `states` has a bit for each TCP state. A local port of 0 stands for all.
std::vector<inet_diag_msg> tcp_sockets(std::uint32_t states, std::uint16_t local_port = 0) {
  std::vector<inet_diag_msg> sockets;
  for (const int family : {AF_INET, AF_INET6}) {
    inet_diag_req_v2 request{static_cast<std::uint8_t>(family), IPPROTO_TCP, 0, 0, states, {}};
    request.id.idiag_sport = htons(local_port);
    for (const std::string& entry : list_sockets(request)) {
      sockets.push_back(record_at<inet_diag_msg>(entry));
    }
  }
  return sockets;
}

// An accepted socket has its listener's name, so one without a name is the client of its peer.
std::optional<std::string> outside_unix_peer(const HeldSockets& held) {
  const unix_diag_req request{
      AF_UNIX, 0, 0, 1U << TCP_ESTABLISHED, 0, UDIAG_SHOW_NAME | UDIAG_SHOW_PEER, {}};
  for (const std::string& entry : list_sockets(request)) {
    bool has_name = false;
    std::uint32_t peer = 0;
    for (std::size_t at = sizeof(unix_diag_msg); at + sizeof(nlattr) <= entry.size();) {
      const std::string_view rest = std::string_view(entry).substr(at);
      const auto attribute = record_at<nlattr>(rest);
      has_name = has_name || attribute.nla_type == UNIX_DIAG_NAME;
      if (attribute.nla_type == UNIX_DIAG_PEER) {
        peer = record_at<std::uint32_t>(rest.substr(sizeof attribute));
      }
      at += (attribute.nla_len + 3U) & ~3U;
    }
    if (held.inodes.contains(record_at<unix_diag_msg>(entry).udiag_ino) && !has_name && peer != 0 &&
        !held.inodes.contains(peer)) {
      return "a server on a unix socket";
    }
  }
  return std::nullopt;
}

std::optional<std::string> outside_tcp_peer(const HeldSockets& held) {
  std::vector<inet_diag_msg> sockets =
      tcp_sockets(1U << TCP_LISTEN | 1U << TCP_ESTABLISHED | 1U << TCP_SYN_SENT);
  std::erase_if(sockets, [&](const auto& one) { return !held.inodes.contains(one.idiag_inode); });
  for (const inet_diag_msg& one : sockets) {
    const bool serves = std::ranges::any_of(sockets, [&](const auto& other) {
      return other.idiag_state == TCP_LISTEN && other.id.idiag_sport == one.id.idiag_sport;
    });
    const TcpAddress peer(one.idiag_family, one.id.idiag_dst, one.id.idiag_dport);
    if (!serves &&
        (!peer.is_loopback || holder_of_port(peer.port, getpid()) != PortHolder::descendant)) {
      return "a server at " + peer.text;
    }
  }
  return std::nullopt;
}

}  // namespace

pid_t parent_of(pid_t process) {
  std::string stat;
  std::getline(std::ifstream(folder_of(process) / "stat"), stat, '\0');
  char state = 0;
  pid_t parent = 0;
  std::istringstream(stat.substr(stat.rfind(')') + 1)) >> state >> parent;
  return parent;
}

// If a parent exits during the walk, its children have a new one, so the walk is made again.
bool descends_from(pid_t process, pid_t ancestor) {
  for (int walks = 0; walks < 2; ++walks) {
    for (pid_t parent = parent_of(process); parent != 0; parent = parent_of(parent)) {
      if (parent == ancestor) {
        return true;
      }
    }
  }
  return false;
}

std::vector<pid_t> descendants_of(pid_t ancestor) {
  std::vector<pid_t> found{ancestor};
  for (std::size_t at = 0; at < found.size(); ++at) {
    std::error_code error;
    for (fs::directory_iterator thread(folder_of(found[at]) / "task", error), end; thread != end;
         thread.increment(error)) {
      std::ifstream children(thread->path() / "children");
      for (pid_t child = 0; children >> child;) {
        found.push_back(child);
      }
    }
  }
  found.erase(found.begin());
  return found;
}

PortHolder holder_of_port(std::uint16_t port, pid_t ancestor) {
  for (int lookups = 0; lookups < kOwnerLookups; ++lookups, pause_for(kPauseBetweenLookups)) {
    std::set<std::uint64_t> listeners;
    for (const inet_diag_msg& one : tcp_sockets(1U << TCP_LISTEN, port)) {
      listeners.insert(one.idiag_inode);
    }
    if (listeners.empty()) {
      return PortHolder::nobody;
    }
    const std::set<std::uint64_t> held = sockets_under(ancestor, listeners).inodes;
    if (std::ranges::includes(held, listeners)) {
      return PortHolder::descendant;
    }
  }
  return PortHolder::outsider;
}

std::optional<std::string> outside_connection_of(pid_t ancestor) {
  for (int lookups = 1;; ++lookups, pause_for(kPauseBetweenLookups)) {
    const HeldSockets held = sockets_under(ancestor);
    // A connection that was seen once is enough, since a proxy may close it after each command.
    if (std::optional<std::string> peer = outside_tcp_peer(held)) {
      return peer;
    }
    std::optional<std::string> peer = outside_unix_peer(held);
    if (peer || held.hidden == 0) {
      return peer;
    }
    if (lookups == kOwnerLookups) {
      return fmt::format("unknown servers (hllcheck is not permitted to inspect process {})",
                         held.hidden);
    }
  }
}

TcpAddress::TcpAddress(int family, const void* host, std::uint16_t network_port)
    : port(ntohs(network_port)) {
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  inet_ntop(family, host, buffer.data(), buffer.size());
  const std::string_view name = buffer.data();
  text = family == AF_INET ? fmt::format("{}:{}", name, port) : fmt::format("[{}]:{}", name, port);
  is_loopback = name.starts_with("127.") || name.starts_with("::ffff:127.") || name == "::1" ||
                name == "0.0.0.0" || name == "::";
}

}  // namespace hllcheck::harness
