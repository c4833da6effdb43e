// TLS for connections, with OpenSSL.
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>

#include <cerrno>
#include <system_error>

#include "harness/base/text.hpp"
#include "harness/net/connection.hpp"

namespace hllcheck::harness {
namespace {

std::string openssl_reason() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_GET_LIB(code) == ERR_LIB_SYS) {
    return std::generic_category().message(ERR_GET_REASON(code));
  }
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "the connection was closed";
}

void require_file(int result, const std::string& role, const std::string& file) {
  if (result != 1) {
    throw InputError("cannot use " + file + " as " + role + ": " + openssl_reason());
  }
}

std::shared_ptr<SSL> new_session(const TlsOptions& options) {
  const std::shared_ptr<SSL_CTX> owner(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX* context = owner.get();
  if (context == nullptr) {
    throw CheckError("cannot set up TLS: " + openssl_reason());
  }
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  if (options.ca_file.empty()) {
    SSL_CTX_set_default_verify_paths(context);
  } else {
    require_file(SSL_CTX_load_verify_locations(context, options.ca_file.c_str(), nullptr),
                 "the CA certificate (--cacert)", options.ca_file);
  }
  if (const std::string& file = options.certificate_file; !file.empty()) {
    const std::string& key = options.key_file.empty() ? file : options.key_file;
    require_file(SSL_CTX_use_certificate_chain_file(context, file.c_str()),
                 "the client certificate (--cert)", file);
    require_file(SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM),
                 "the private key of the client certificate (--key)", key);
  }
  return {SSL_new(context), SSL_free};
}

}  // namespace

Tls::Tls(int socket, const std::string& host, const TlsOptions& options, Deadline deadline)
    : session_(new_session(options)) {
  SSL* session = session_.get();
  SSL_set_fd(session, socket);
  std::string name = options.server_name.empty() ? host : options.server_name;
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), name.c_str()) != 1) {
    SSL_set1_host(session, name.c_str());
    SSL_ctrl(session, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name.data());
  }
  ERR_clear_error();
  for (int result = 0; (result = SSL_connect(session)) != 1;) {
    const int error = SSL_get_error(session, result);
    if (const long verified = SSL_get_verify_result(session); verified != X509_V_OK) {
      const std::string message = "the server's TLS certificate is not trusted for " +
                                  printable(name) + ": " + X509_verify_cert_error_string(verified) +
                                  ". Use --cacert to name the CA certificate, or --sni to give the "
                                  "host name that is in the server's certificate";
      if (verified == X509_V_ERR_HOSTNAME_MISMATCH || verified == X509_V_ERR_IP_ADDRESS_MISMATCH) {
        throw WrongTlsName(message);
      }
      throw CheckError(message);
    }
    if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) {
      throw CheckError("the TLS handshake failed: " + openssl_reason() +
                       ". Check that this port uses TLS, and whether the server requires a client "
                       "certificate (--cert and --key)");
    }
    if (wait_for(socket, error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT, deadline) == 0) {
      throw CheckError(
          "the server does not reply to the TLS handshake. If the server does not use TLS, start "
          "the address with redis://");
    }
  }
}

ssize_t Tls::write(std::string_view bytes) {
  const auto size = static_cast<int>(std::min<std::size_t>(bytes.size(), 1 << 20));
  return outcome_of(SSL_write(session_.get(), bytes.data(), size));
}

ssize_t Tls::read(std::span<char> bytes) {
  return outcome_of(SSL_read(session_.get(), bytes.data(), static_cast<int>(bytes.size())));
}

ssize_t Tls::outcome_of(int result) {
  if (result > 0) {
    return result;
  }
  const int error = SSL_get_error(session_.get(), result);
  if (error == SSL_ERROR_SSL) {
    problem_ = "TLS error: " + openssl_reason();
  }
  ERR_clear_error();
  errno = error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE ? EAGAIN : EPIPE;
  return -1;
}

}  // namespace hllcheck::harness
