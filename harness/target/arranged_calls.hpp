// Sends commands by the way in that an arrangement asks for, and finds their own replies again.
#pragma once

#include "harness/target/arrangement.hpp"
#include "harness/target/relay.hpp"

namespace hllcheck {

/// PFADD, PFCOUNT or PFMERGE. The other commands of a case prepare or read back.
bool is_under_test(const hll::Command& command);

class ArrangedCalls {
 public:
  /// Stands for the reply to one command, however that was sent.
  using Call = std::size_t;

  ArrangedCalls(const Arrangement& arrangement, Duration patience);

  /// A command under test: in a transaction, from a script, over RESP3 and so on.
  Call call(Connection& to, const hll::Command& command);
  /// Any other. It is sent as it is, unless it joins the one transaction or script of its case.
  Call send(Connection& to, const hll::Command& command);
  /// One that keeps the client waiting, such as a reload or WAIT. It ends its pipeline.
  void send_last(const hll::Command& command);
  /// Waits for every reply.
  void flush();

  /// After a flush without a failure. Under CLIENT REPLY OFF, a write's is nil.
  hll::Reply& operator[](Call call);
  [[nodiscard]] std::optional<Failure>& failure() { return relay_.failure; }
  [[nodiscard]] const Relay& relay() const { return relay_; }

 private:
  struct Place {
    /// Its own reply, which may be QUEUED.
    std::optional<Relay::Ticket> own;
    /// The reply of EXEC or of a script, of whose `elements` it is number `element`.
    std::optional<Relay::Ticket> outer;
    std::size_t element = 0;
    std::size_t elements = 0;
  };

  Call add(Place place);
  [[nodiscard]] bool joins_batch(const Connection& to, const hll::Command& command) const;
  Call add_to_batch(const hll::Command& command);
  void send_batch();
  [[nodiscard]] hll::Command through_lua(hll::Command command) const;
  void switch_protocol(Connection& to, const char* version);

  const Arrangement& it_;
  Relay relay_;
  std::vector<Place> places_;
  /// What waits to be sent as one transaction or script. Its places are the last ones.
  std::vector<hll::Command> batch_;
  hll::Reply none_;
};

}  // namespace hllcheck
