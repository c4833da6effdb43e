// The stand-ins as a server, so that what a fuzzer found in process is pinned, confirmed and shrunk
// like any other finding. Only hllcheck talks to it. It takes redis-server's --unixsocket or
// --port.
#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>

#include "fuzz/standins/tree_server.hpp"

namespace hllcheck {
namespace {

template <typename Address>
int listen_at(int family, const Address& address) {
  const int listener = socket(family, SOCK_STREAM, 0);
  if (bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener, 4) != 0) {
    std::perror("cannot listen");
    std::exit(1);
  }
  return listener;
}

int listen_as_told(std::map<std::string, std::string> flags) {
  if (const std::string& path = flags["--unixsocket"]; !path.empty()) {
    sockaddr_un address{AF_UNIX, {}};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    return listen_at(AF_UNIX, address);
  }
  const auto port = static_cast<std::uint16_t>(std::strtol(flags["--port"].c_str(), nullptr, 10));
  return listen_at(AF_INET, sockaddr_in{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}});
}

// The number of a line such as "*3"; 0 at the end of the stream.
std::size_t read_length(std::FILE* stream) {
  std::array<char, 32> line{};
  return std::fgets(line.data(), line.size(), stream) == nullptr
             ? 0
             : std::strtoul(&line[1], nullptr, 10);
}

hll::Command read_command(std::FILE* stream) {
  hll::Command command(read_length(stream));
  for (std::string& word : command) {
    word.resize(read_length(stream) + 2);
    if (std::fread(word.data(), 1, word.size(), stream) != word.size()) {
      return {};
    }
    word.resize(word.size() - 2);
  }
  return command;
}

void append_reply(std::string& wire, const hll::Reply& reply) {
  using Type = hll::Reply::Type;
  if (reply.type == Type::array) {
    wire += "*" + std::to_string(reply.elements.size()) + "\r\n";
    for (const hll::Reply& item : reply.elements) {
      append_reply(wire, item);
    }
  } else if (reply.type == Type::bulk) {
    wire += "$" + std::to_string(reply.text.size()) + "\r\n" + reply.text + "\r\n";
  } else if (reply.type == Type::integer) {
    wire += ":" + std::to_string(reply.number) + "\r\n";
  } else {
    wire +=
        reply.type == Type::nil ? "$-1\r\n" : (reply.is_error() ? "-" : "+") + reply.text + "\r\n";
  }
}

void serve(int client) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(fdopen(client, "r"), std::fclose);
  for (hll::Command command; stream && !(command = read_command(stream.get())).empty();) {
    std::vector<hll::Reply> replies;
    if (const std::optional<std::string> failure = tree_server::run(command, replies)) {
      std::fprintf(stderr, "%s\n", failure->c_str());
      std::abort();
    }
    std::string wire;
    for (const hll::Reply& reply : replies) {
      append_reply(wire, reply);
    }
    send(client, wire.data(), wire.size(), MSG_NOSIGNAL);
  }
}

}  // namespace
}  // namespace hllcheck

int main(int argc, char** argv) {
  std::map<std::string, std::string> flags;
  for (int i = 1; i + 1 < argc; i += 2) {
    flags[argv[i]] = argv[i + 1];
  }
  const int listener = hllcheck::listen_as_told(std::move(flags));
  for (int client = 0; (client = accept(listener, nullptr, nullptr)) >= 0;) {
    hllcheck::serve(client);
  }
  return 1;
}
