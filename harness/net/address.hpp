// The address of a server that is already running, and how to log in to it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "harness/net/connection.hpp"

namespace hllcheck::harness {

/// What the command line says about every running server.
struct Access {
  std::string user;
  TlsOptions tls;
  /// Turns off the safety rule and the sandbox.
  bool unsafe = false;
  /// The command has --unsafe, so a message may point to it.
  bool offers_unsafe = false;
};

struct Address {
  /// Empty for a unix socket.
  std::string host;
  std::uint16_t port = 6379;
  std::string socket_path;
  std::optional<TlsOptions> tls;
  std::string user;
  std::string password;
  std::optional<std::uint32_t> database;
  /// For a Sentinel, the name of one of the primaries that it watches.
  std::string primary;

  /// The address as text, without the user and the password.
  [[nodiscard]] std::string name() const;
};

bool is_address(std::string_view text);

/// $HLLCHECK_PASSWORD, or else $REDISCLI_AUTH.
std::string password_from_environment();

/// If the text has no password, the one from the environment is used. Throws InputError.
Address parse_address(std::string_view text, const Access& access);

/// If the text contains an address, replaces everything that may be a password with ***.
std::string without_password(std::string_view text);

/// Connects, logs in and selects the database. Throws CheckError with the cause.
std::unique_ptr<Connection> open_session(const Address& address, Duration timeout);

}  // namespace hllcheck::harness
