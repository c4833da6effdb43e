// Each kind of PF command on each kind of key, for checks of what a command does besides replying.
#pragma once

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

using SituationHook = std::function<void(const Situation&)>;

/// Sets up each situation on keys of its own, and sends its command between the two hooks. `after`
/// is left out if the reply is wrong, since another requirement judges that.
void try_situations(const CheckContext& context, Client& client, Uses uses,
                    const SituationHook& before, const SituationHook& after);

using Sender = std::function<hll::Reply(const hll::Command&)>;

/// Each situation must have the same outcome through `send` as when its command is sent plainly.
void expect_same_outcomes(const CheckContext& context, Client& client, const Sender& send);

/// Moves the clients to database 1, to expose a mix-up of databases. False if that is impossible.
bool leave_first_database(const CheckContext& context, std::initializer_list<Client*> clients);

}  // namespace hllcheck::conformance
