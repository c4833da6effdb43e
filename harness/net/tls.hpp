// TLS over a socket that does not block.
#pragma once

#include <sys/types.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "harness/base/errors.hpp"
#include "harness/system/waiting.hpp"

struct ssl_st;

namespace hllcheck::harness {

struct TlsOptions {
  /// The certificates to trust, in place of the system's.
  std::string ca_file;
  std::string certificate_file;
  /// If empty, the key is in the certificate's file.
  std::string key_file;
  /// The name to ask for and to verify, in place of the host's.
  std::string server_name;
};

/// The certificate is trusted, but is that of another name.
struct WrongTlsName : CheckError {
  using CheckError::CheckError;
};

class Tls {
 public:
  /// Shakes hands and verifies the server. Throws InputError for a file that cannot be used, and
  /// CheckError if the handshake fails.
  Tls(int socket, const std::string& host, const TlsOptions& options, Deadline deadline);

  /// As send() and recv(), errno included.
  ssize_t write(std::string_view bytes);
  ssize_t read(std::span<char> bytes);

  /// Why the last call failed, if TLS is to blame.
  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  ssize_t outcome_of(int result);

  std::shared_ptr<ssl_st> session_;
  std::string problem_;
};

}  // namespace hllcheck::harness
