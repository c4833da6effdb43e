// A server for a check that needs several connections or several servers.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/judge/transcript.hpp"
#include "harness/net/connection.hpp"
#include "harness/system/confinement.hpp"

namespace hllcheck {

struct HostOptions {
  /// More of redis-server's flags.
  std::vector<std::string> flags;
  /// Other servers must be able to reach it.
  bool on_port = false;
  bool in_cluster = false;
  /// A file or a folder to copy into its folder before it starts, and the name that it gets there.
  std::vector<std::pair<fs::path, std::string>> files;
  /// It will get only what a server in production may get.
  bool harmless = false;

  [[nodiscard]] bool needs_flags() const { return !flags.empty() || in_cluster || !files.empty(); }
};

/// A server ended before it first answered.
struct StartFailure : CheckError {
  StartFailure(const std::string& message, Failure how, Trespasses tried)
      : CheckError(message), failure(std::move(how)), trespasses(std::move(tried)) {}

  /// It has a signal if the server crashed, and none if it gave up.
  Failure failure;
  Trespasses trespasses;
};

class Host {
 public:
  Host() = default;
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  virtual ~Host() = default;

  /// Another client. Throws CheckError.
  virtual std::unique_ptr<Connection> connect() = 0;

  /// After a connection failed: what became of the server. It may end the server.
  virtual Failure diagnose(Failure seen) { return seen; }

  /// How it died, if it has although it was not stopped.
  virtual std::optional<Failure> death() { return std::nullopt; }
  /// Throws CheckError if a full disk may be why it misbehaved. It ends the server.
  virtual void rule_out_a_full_disk() {}
  /// What the keys of a check must start with.
  [[nodiscard]] virtual std::string key_prefix() const { return ""; }

  // These mean something only for a server that hllcheck started.
  [[nodiscard]] virtual std::uint16_t port() const { return 0; }
  [[nodiscard]] virtual fs::path folder() const { return {}; }
  /// Ends it, and gives its log.
  virtual std::string stop() { return ""; }
};

}  // namespace hllcheck
