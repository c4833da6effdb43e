// A server that hllcheck started, in a scratch folder of its own.
#pragma once

#include <memory>

#include "harness/net/connection.hpp"
#include "harness/target/recipes.hpp"

namespace hllcheck {

class Server {
 public:
  /// Returns once it answers PING. Throws CheckError with its log if it never does.
  Server(const Recipe& recipe, const std::string& name);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  Connection& connection() { return *connection_; }

  /// After the connection was lost: whether the server is gone too.
  bool has_died();
  const Ending& end() { return process_.end(); }
  /// What its sanitizers have reported so far; empty if it has none.
  [[nodiscard]] std::string sanitizer_report() const;

 private:
  std::optional<hll::Reply> reconnect_and_ping(Duration patience);

  ScratchFolder folder_;
  ServerLaunch how_;
  Process process_;
  std::unique_ptr<Connection> connection_;
};

/// The lines of a server's log that say most about how it ended, made safe to show.
std::string log_excerpt(std::string_view log);

}  // namespace hllcheck
