// A server that hllcheck started, in a scratch folder of its own.
#pragma once

#include <memory>

#include "harness/bed/host.hpp"
#include "harness/net/connection.hpp"
#include "harness/target/recipes.hpp"

namespace hllcheck {

/// A server started, but answers its greeting with an error.
struct LockedOut : CheckError {
  using CheckError::CheckError;
};

/// Before Redis 7.0 there is no such flag, and DEBUG needs none.
inline constexpr const char* kDebugFlag = "--enable-debug-command";

class Server final : public Host {
 public:
  /// Returns once it answers PING. Throws CheckError with its log if it never does, and Untestable
  /// if the recipe cannot meet the options.
  Server(const Recipe& recipe, const std::string& name, const HostOptions& options = {});
  ~Server() override;

  std::unique_ptr<Connection> connect() override;
  Failure diagnose(Failure seen) override;
  [[nodiscard]] std::uint16_t port() const override { return how_.endpoint.port; }
  [[nodiscard]] fs::path folder() const override { return folder_.path(); }
  std::optional<Failure> death() override;
  void rule_out_the_machine() override;
  std::string stop() override { return end().output; }

  [[nodiscard]] std::optional<Failure> undefined_behaviour() const override;

 private:
  /// Gives the reply to a greeting on a new connection, which the next connect() hands out.
  std::optional<hll::Reply> reconnect_and_ping(Duration patience);
  /// After the connection was lost: whether the server is gone too.
  bool has_died();
  const Ending& end();
  [[nodiscard]] std::string sanitizer_report() const;
  Failure how_it_died();

  ScratchFolder folder_;
  ServerLaunch how_;
  Process process_;
  std::unique_ptr<Connection> connection_;
  std::optional<Ending> ending_;
  bool is_greeted_ = false;
  bool knows_ping_ = true;
  std::uint64_t earlier_oom_kills_;
};

}  // namespace hllcheck
