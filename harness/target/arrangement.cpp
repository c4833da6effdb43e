#include "harness/target/arrangement.hpp"

#include "harness/base/text.hpp"
#include "harness/target/detect_facts.hpp"

namespace hllcheck {

const char* Arrangement::database() const {
  return has(Circumstance::database) ? "1" : (has(Circumstance::last_database) ? "15" : "0");
}

std::unique_ptr<Connection> Arrangement::connect(Server& to) const {
  std::optional<Descriptor> socket =
      has(Circumstance::tcp) ? connect_to({"", to.port()}) : std::nullopt;
  if (has(Circumstance::tcp) && !socket) {
    throw CheckError("it takes no connection over TCP");
  }
  auto connection = socket ? std::make_unique<Connection>(std::move(*socket)) : to.connect();
  if (asks_for_password && &to == server.get()) {
    needed(*connection, {"AUTH", kArrangedPassword});
  }
  return connection;
}

void Arrangement::select_database(Connection& connection) const {
  if (circumstances.has_any({Circumstance::database, Circumstance::last_database})) {
    needed(connection, {"SELECT", database()});
  }
}

Connection& Arrangement::new_client(Server& to) { return *connections.emplace_back(connect(to)); }

hll::Reply needed(Connection& connection, const hll::Command& command) {
  const std::optional<hll::Reply> reply = connection.ask(command, kQuestionPatience);
  if (!reply || reply->is_error()) {
    const bool has_subcommand =
        command[0] == "CLIENT" || command[0] == "DEBUG" || command[0] == "ACL";
    const std::size_t words = command[0] == "CONFIG" ? 3 : (has_subcommand ? 2 : 1);
    throw Unsupported("it does not take " + joined(std::span(command).first(words), " "));
  }
  return *reply;
}

}  // namespace hllcheck
