// A library as a small server, so that it is run, watched and restarted like any other. Only
// hllcheck talks to it. It takes redis-server's --unixsocket or --port, or --claims alone.
#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstdio>
#include <cstdlib>

#include "harness/base/resp_socket.hpp"
#include "harness/base/text.hpp"
#include "harness/case/sketch_keys.hpp"
#include "harness/library/linked_sketches.hpp"

namespace hllcheck::harness {
namespace {

template <typename Address>
int listen_at(int family, const Address& address) {
  const int listener = socket(family, SOCK_STREAM, 0);
  if (bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener, 4) != 0) {
    std::perror("the library's test server cannot listen for connections");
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

// DEL ends a case, and frees every sketch.
hll::Reply answer(SketchKeys& keys, const hll::Command& command) {
  if (command[0] == "PING" || command[0] == "ECHO") {
    return command.size() == 1 ? hll::Reply::status("PONG") : hll::Reply::bulk(command[1]);
  }
  if (command[0] == "DEL") {
    keys.clear();
    return hll::Reply::integer(0);
  }
  if (command == hll::Command{"INFO", "memory"}) {
    return hll::Reply::bulk("used_memory:" + std::to_string(bytes_held_by_library()));
  }
  if (linked_library_claims().lack_for(command[0], command.size())) {
    return hll::Reply::error("ERR unknown command");
  }
  const hll::Reply reply = keys.run(command);
  return hll::same_word(command[0], "SET") && keys.has_refused(command[1])
             ? hll::Reply::status(kRefusedLoad)
             : reply;
}

void serve(int client, SketchKeys& keys) {
  RespSocket socket(client);
  std::string wire;
  for (std::optional<hll::Reply> request;
       (request = socket.receive()) && !request->elements.empty();) {
    hll::Command command;
    for (hll::Reply& word : request->elements) {
      command.push_back(std::move(word.text));
    }
    append_reply(wire, answer(keys, command));
    if (socket.is_drained() && !socket.send(std::exchange(wire, {}))) {
      return;
    }
  }
}

// Prints the claims in the format of a hello reply, with the library's own hello inside.
void print_claims() {
  std::vector<std::string> words;
  for (const ClaimWord& one : kClaimWords) {
    if (linked_library_claims().*one.claim) {
      words.push_back(quote(one.word));
    }
  }
  const char* hello = linked_library_hello();
  const std::string own = hello == nullptr ? "" : R"(,"hello":")" + to_hex(hello) + '"';
  std::printf("\nclaims {\"supports\":[%s]%s}\n", joined(words, ",").c_str(), own.c_str());
}

}  // namespace
}  // namespace hllcheck::harness

int main(int argc, char** argv) {
  using namespace hllcheck::harness;
  const std::unique_ptr<Sketches> library = linked_sketches();
  if (argc == 2 && std::string_view(argv[1]) == "--claims") {
    print_claims();
    return 0;
  }
  std::map<std::string, std::string> flags;
  for (int i = 1; i + 1 < argc; i += 2) {
    flags[argv[i]] = argv[i + 1];
  }
  const int listener = listen_as_told(std::move(flags));
  SketchKeys keys(*library, linked_library_claims());
  for (int client = 0; (client = accept(listener, nullptr, nullptr)) >= 0;) {
    serve(client, keys);
  }
  return 1;
}
