// Each kind of PF command on each kind of key, for checks of what a command does besides replying.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "conformance/spec/check/context.hpp"

namespace hllcheck::conformance {

struct Situation {
  hll::Command command;
  /// Its keys after the first, which it never writes.
  std::vector<std::string> sources;
  hll::Reply right_reply;
  bool key_exists = false;
  /// It counts as a write to its first key.
  bool writes = false;

  [[nodiscard]] const std::string& key() const { return command[1]; }
  [[nodiscard]] bool is_count() const { return command[0] == "PFCOUNT"; }
};

enum class Uses { writes, counts, all };

/// Sets up each situation in turn, on keys of its own. The command is for `visit` to send.
void for_each_situation(const CheckContext& context, Client& client, Uses uses,
                        const std::function<void(const Situation&)>& visit);

struct Observer {
  /// Once the keys are in place.
  std::function<void(const Situation&)> before = [](const Situation&) {};
  /// Left out if the reply is wrong, since that is the business of another requirement.
  std::function<void(const Situation&)> after = [](const Situation&) {};
};

/// Sets up each situation, and sends its command.
void try_situations(const CheckContext& context, Client& client, Uses uses,
                    const Observer& observer);

using WayToSend = std::function<hll::Reply(const hll::Command&)>;

/// Each situation must have the same outcome through `way` as when its command is sent plainly.
void expect_same_outcomes(const CheckContext& context, Client& client, const WayToSend& way);

/// Moves the clients to database 1, where a mix-up of databases shows, and says whether it could.
bool leave_first_database(const CheckContext& context, std::initializer_list<Client*> clients);

}  // namespace hllcheck::conformance
