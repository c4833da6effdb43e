// A connection, with or without TLS, to a server that may misbehave in any way.
#pragma once

#include <sys/types.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/errors.hpp"
#include "harness/case/replies.hpp"
#include "harness/net/resp.hpp"
#include "harness/system/descriptor.hpp"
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

/// The certificate is trusted, but was issued for a different name.
struct WrongTlsName : CheckError {
  using CheckError::CheckError;
};

/// TLS over a socket that does not block.
class Tls {
 public:
  /// Performs the handshake and verifies the server. Throws InputError for a file that cannot be
  /// used, and CheckError if the handshake fails.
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

class Connection {
 public:
  enum class Outcome { done, timed_out, closed, broken };

  struct Expectation {
    /// The exchange ends after this many replies.
    std::size_t replies = 1;
    /// If not empty, the exchange also ends at a bulk string with this text.
    std::string_view marker;
    /// The timeout for each complete reply.
    Duration timeout{};
    /// Gets each reply, with the place in the list that it is about to take.
    const ReplyFilter* filter = nullptr;
  };

  explicit Connection(Descriptor socket, std::optional<Tls> tls = {})
      : socket_(std::move(socket)), tls_(std::move(tls)) {}

  /// Sends `wire` while it adds replies to `replies`. After any outcome but `done`, the connection
  /// is of no more use.
  Outcome exchange(std::string_view wire, const Expectation& expected,
                   std::vector<hll::Reply>& replies);

  /// The reply to one command, or nothing if there is none.
  std::optional<hll::Reply> ask(const hll::Command& command, Duration timeout);

  /// Sends bytes that get no reply yet, and says whether all were taken.
  bool send_all(std::string_view wire, Duration timeout);

  /// Stops sending, and waits until the server has run every command and has closed its side.
  void hang_up(Duration timeout);

  /// Why it is `broken`, or why TLS closed it.
  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  /// Says whether any bytes were taken.
  bool send_some(std::string_view& wire);
  /// False once the connection is closed.
  bool receive_some(std::uint64_t& received);

  Descriptor socket_;
  std::optional<Tls> tls_;
  ReplyReader reader_;
  std::string problem_;
  std::uint64_t bytes_sent_ = 0;
  /// The bytes added to the list of replies since that was last empty.
  std::uint64_t bytes_held_ = 0;
};

}  // namespace hllcheck::harness
