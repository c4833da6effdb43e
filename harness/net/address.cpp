#include "harness/net/address.hpp"

#include <fmt/format.h>
#include <uriparser/Uri.h>

#include <array>
#include <regex>

#include "harness/base/text.hpp"
#include "harness/net/info.hpp"
#include "harness/net/socket.hpp"
#include "harness/system/files.hpp"

namespace hllcheck::harness {
namespace {

std::string percent_decoded(std::string_view text) {
  std::string decoded(text);
  const char* end = uriUnescapeInPlaceExA(decoded.data(), URI_FALSE, URI_BR_DONT_TOUCH);
  decoded.resize(static_cast<std::size_t>(end - decoded.data()));
  return decoded;
}

std::string_view text_of(const UriTextRangeA& range) { return {range.first, range.afterLast}; }

// Removes and returns what follows the first `mark`.
std::optional<std::string_view> cut_at(std::string_view& text, char mark) {
  const std::size_t at = text.find(mark);
  if (at == std::string_view::npos) {
    return std::nullopt;
  }
  return std::exchange(text, text.substr(0, at)).substr(at + 1);
}

// A mistyped address may have its password anywhere, so no message repeats a part of it.
[[noreturn]] void refuse_address(std::string_view problem) {
  throw InputError(fmt::format(
      "{}. Write the address as redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE]", problem));
}

template <typename Number>
Number address_number(std::string_view digits, const char* what) {
  if (const std::optional<Number> number = parse_decimal<Number>(digits)) {
    return *number;
  }
  refuse_address(fmt::format("the {} in the server address is not a valid number", what));
}

void read_query(const std::string& query, Address& address) {
  UriQueryListA* first = nullptr;
  if (uriDissectQueryMallocExA(&first, nullptr, query.data(), query.data() + query.size(),
                               URI_FALSE, URI_BR_DONT_TOUCH) != URI_SUCCESS) {
    refuse_address("the parameters after the ? in the server address are malformed");
  }
  const std::unique_ptr<UriQueryListA, void (*)(UriQueryListA*)> owner(first, uriFreeQueryListA);
  for (const UriQueryListA* field = first; field != nullptr; field = field->next) {
    const std::string_view key = field->key;
    const std::string value = field->value != nullptr ? field->value : "";
    if (key == "db") {
      address.database = address_number<std::uint32_t>(value, "database");
    } else if (key == "user" || key == "username") {
      address.user = value;
    } else if (key == "password") {
      address.password = value;
    } else if (key == "primary" || key == "master") {
      address.primary = value;
    } else {
      throw InputError(
          "the server address has an unknown parameter after the ?. The supported parameters are "
          "db=, user=, password= and primary=");
    }
  }
}

void read_host(std::string_view rest, Address& address) {
  const std::string reference = "//" + std::string(rest);
  UriUriA uri;
  if (uriParseSingleUriExA(&uri, reference.data(), reference.data() + reference.size(), nullptr) !=
      URI_SUCCESS) {
    refuse_address("the host or the port in the server address is malformed");
  }
  const std::unique_ptr<UriUriA, void (*)(UriUriA*)> owner(&uri, uriFreeUriMembersA);
  if (uri.fragment.first != nullptr || uri.pathHead != uri.pathTail) {
    refuse_address("the server address has unexpected text at the end");
  }
  address.host = percent_decoded(text_of(uri.hostText));
  if (uri.portText.first != nullptr) {
    address.port = address_number<std::uint16_t>(text_of(uri.portText), "port");
  }
  if (uri.pathHead != nullptr && !text_of(uri.pathHead->text).empty()) {
    address.database = address_number<std::uint32_t>(text_of(uri.pathHead->text), "database");
  }
}

std::unique_ptr<Connection> connect_to_address(const Address& address, Duration timeout) {
  if (address.host.empty()) {
    std::optional<Descriptor> socket = connect_to({address.socket_path});
    if (!socket) {
      throw connection_error(errno);
    }
    return std::make_unique<Connection>(std::move(*socket));
  }
  Descriptor socket = connect_to_host(address.host, address.port, after(timeout));
  std::optional<Tls> tls;
  if (address.tls) {
    tls.emplace(socket.get(), address.host, *address.tls, after(timeout));
  }
  return std::make_unique<Connection>(std::move(socket), std::move(tls));
}

struct NoReply : CheckError {
  using CheckError::CheckError;
};

void log_in(Connection& connection, const Address& address, Duration timeout,
            const hll::Command& greeting_command) {
  const auto ask = [&](const hll::Command& command) {
    if (std::optional<hll::Reply> reply = connection.ask(command, timeout)) {
      return *reply;
    }
    throw NoReply((connection.problem().empty()
                       ? "the server does not reply"
                       : "the server sends no valid reply (" + connection.problem() + ")") +
                  (address.tls
                       ? ". If the server requires a client certificate, add --cert and --key"
                       : ". If the server requires TLS, start the address with rediss://"));
  };
  if (!address.password.empty() || !address.user.empty()) {
    const hll::Reply reply =
        ask(address.user.empty() ? hll::Command{"AUTH", address.password}
                                 : hll::Command{"AUTH", address.user, address.password});
    // A Sentinel often has no password, though its primary has.
    if (reply.is_error() &&
        ask({"INFO", "server"}).text.find("_mode:sentinel\r") == std::string::npos) {
      // The server's error is not shown, because it may repeat the password.
      throw CheckError(
          reply.text.find("without any password") != std::string::npos
              ? "a password was given, but the server has no password set. Remove the password "
                "from the address, and unset HLLCHECK_PASSWORD and REDISCLI_AUTH"
              : "authentication failed because the user name or the password is wrong. Check the "
                "address, --user and the environment variable HLLCHECK_PASSWORD");
    }
  }
  const hll::Reply greeting = ask(greeting_command);
  if (greeting.error_code() == "NOAUTH") {
    throw CheckError(
        "the server requires a password (NOAUTH). Put the password in the environment variable "
        "HLLCHECK_PASSWORD");
  }
  if (greeting.error_code() == "DENIED" || greeting.error_code() == "LOADING") {
    const char* advice =
        greeting.error_code() == "LOADING"
            ? "the server is still loading its data. Try again when it has finished"
            : "the server refuses this client. Check its protected-mode setting";
    throw CheckError(fmt::format("{}. The server replied: {}", advice, show(greeting)));
  }
  if (address.database.value_or(0) != 0) {
    if (const hll::Reply reply = ask({"SELECT", std::to_string(*address.database)});
        reply.is_error()) {
      throw CheckError(
          fmt::format("the server refuses to select database {}. Check the database number in the "
                      "address. The server replied: {}",
                      *address.database, show(reply)));
    }
  }
}

}  // namespace

std::string Address::name() const {
  if (host.empty()) {
    return "unix://" + socket_path + (database ? fmt::format("?db={}", *database) : "");
  }
  return fmt::format("{}://{}:{}{}", tls ? "rediss" : "redis",
                     host.find(':') == std::string::npos ? host : "[" + host + "]", port,
                     database ? fmt::format("/{}", *database) : "");
}

bool is_address(std::string_view text) {
  constexpr std::array kSchemes{"redis://", "rediss://", "valkey://", "valkeys://", "unix://"};
  return std::ranges::any_of(kSchemes,
                             [&](const char* scheme) { return text.starts_with(scheme); });
}

std::string password_from_environment() {
  const std::string password = environment("HLLCHECK_PASSWORD");
  return password.empty() ? environment("REDISCLI_AUTH") : password;
}

Address parse_address(std::string_view text, const Access& access) {
  Address address{.user = access.user, .password = password_from_environment()};
  std::string_view rest = text.substr(text.find("://") + 3);
  const bool on_socket = text.starts_with("unix:");
  // People do not escape their passwords, so the login is split off at the last @ before parsing.
  const std::size_t at =
      rest.substr(0, std::min(rest.find("?password="), rest.find("&password="))).rfind('@');
  if (at != std::string_view::npos && !(on_socket && rest.starts_with('/'))) {
    std::string_view first = rest.substr(0, at);
    if (const auto password = cut_at(first, ':')) {
      address.user = first.empty() ? address.user : percent_decoded(first);
      address.password = password->empty() ? address.password : percent_decoded(*password);
    } else {  // Without a colon it is a password, as in redis-cli, unless one is already set.
      (address.password.empty() ? address.password : address.user) = percent_decoded(first);
    }
    rest.remove_prefix(at + 1);
  }
  read_query(std::string(cut_at(rest, '?').value_or("")), address);
  if (on_socket) {
    address.socket_path = percent_decoded(rest);
  } else {
    read_host(rest, address);
  }
  if ((address.host.empty() && address.socket_path.empty()) ||
      address.socket_path.size() > kLongestSocketPath) {
    throw InputError(
        "the server address must have a host name, or a unix socket path of at most 107 bytes");
  }
  if (text.starts_with("rediss:") || text.starts_with("valkeys:")) {
    address.tls = access.tls;
  }
  return address;
}

std::string without_password(std::string_view text) {
  // A mistyped address may lack its scheme, or a part of it.
  static const std::regex kScheme("^[a-z+]+://|^(rediss?|valkeys?|unix)[:/]+(?=.*[:@])",
                                  std::regex::icase);
  static const std::regex kQuery("(pass(word|wd)?|pwd)=", std::regex::icase);
  const std::string whole(text.substr(0, 1000));
  std::smatch scheme;
  std::smatch query;
  std::regex_search(whole, scheme, kScheme);
  const bool has_query = std::regex_search(whole, query, kQuery);
  const std::string rest = (has_query ? query.prefix().str() : whole).substr(scheme.str().size());
  const std::size_t at = rest.rfind('@');
  if (scheme.empty() &&
      (rest.find(':') == std::string::npos || (at == std::string::npos && !has_query))) {
    return std::string(text);
  }
  const bool may_lack_its_at =
      std::count(rest.begin(), rest.end(), ':') > 1 && !rest.starts_with('[');
  return scheme.str() +
         (at != std::string::npos ? "***" + rest.substr(at) : (may_lack_its_at ? "***" : rest)) +
         (has_query ? query.str() + "***" : "");
}

std::unique_ptr<Connection> open_session(const Address& address, Duration timeout) {
  try {
    std::unique_ptr<Connection> connection = connect_to_address(address, timeout);
    try {
      log_in(*connection, address, timeout, {"PING"});
    } catch (const NoReply&) {  // a proxy may hang up on PING
      connection = connect_to_address(address, timeout);
      log_in(*connection, address, timeout, {"PFCOUNT", kAbsentKey});
    }
    return connection;
  } catch (const WrongTlsName& error) {
    throw WrongTlsName(fmt::format("cannot connect to {}: {}", address.name(), error.what()));
  } catch (const CheckError& error) {
    throw CheckError(fmt::format("cannot connect to {}: {}", address.name(), error.what()));
  }
}

}  // namespace hllcheck::harness
