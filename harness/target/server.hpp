// A server that hllcheck started, in a scratch folder of its own.
#pragma once

#include <memory>

#include "harness/net/connection.hpp"
#include "harness/target/host.hpp"
#include "harness/target/recipes.hpp"

namespace hllcheck {

/// A server started, but answers PING with an error.
struct LockedOut : CheckError {
  using CheckError::CheckError;
};

class Server final : public Host {
 public:
  /// Returns once it answers PING. Throws CheckError with its log if it never does, and Untestable
  /// if the recipe cannot meet the options.
  Server(const Recipe& recipe, const std::string& name, const HostOptions& options = {});
  ~Server() override;

  Connection& connection() { return *connection_; }

  /// Replaces the connection, and says whether the new one works.
  bool reconnect() { return reconnect_and_ping(Duration(2000)).has_value(); }

  std::unique_ptr<Connection> connect() override;
  Failure diagnose(Failure seen) override;
  [[nodiscard]] std::uint16_t port() const override { return how_.endpoint.port; }
  [[nodiscard]] fs::path folder() const override { return folder_.path(); }
  std::optional<Failure> death() override;
  void rule_out_a_full_disk() override;
  std::string stop() override { return end().output; }

  [[nodiscard]] const std::string& program() const { return how_.launch.command.front(); }

  /// After the connection was lost: whether the server is gone too.
  bool has_died();
  const Ending& end();
  /// What its sanitizers have reported so far; empty if it has none.
  [[nodiscard]] std::string sanitizer_report() const;

 private:
  std::optional<hll::Reply> reconnect_and_ping(Duration patience);

  Failure how_it_died();

  ScratchFolder folder_;
  ServerLaunch how_;
  Process process_;
  std::unique_ptr<Connection> connection_;
  std::optional<Ending> ending_;
  bool is_greeted_ = false;
};

}  // namespace hllcheck
