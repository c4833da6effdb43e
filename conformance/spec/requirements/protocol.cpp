#include "conformance/spec/requirements/topics.hpp"
#include "harness/judge/contrast.hpp"

namespace hllcheck::conformance {
namespace {

void check_stays_open(CheckContext& context) {
  Client& client = context.start("client");
  if (context.target().facts().hangs_up_instead_of_errors) {
    throw Unsupported("it hangs up at what it cannot read, and sends no error");
  }
  if (context.target().facts().hangs_up_after_errors) {
    Mismatch hang_up(Kind::protocol, "one reply", "closes the connection");
    hang_up.signature = {.kind = Kind::protocol, .command = "PFCOUNT", .field = "disconnect"};
    throw Mismatch(hang_up);
  }
  client.send({"PFCOUNT"});
  const std::optional<hll::Reply> error = client.next(context.fixture().timeout);
  if (!error) {
    throw Mismatch(Kind::protocol, "an error", "gives no reply");
  }
  context.fixture().record("  " + show(*error));
  client.expect({"PFCOUNT", client.key("missing")}, 0);
}

void check_resp2(CheckContext& context) {
  Client& client = context.start("client");
  client.expect({"GET", client.key("missing")}, hll::Reply{});
}

}  // namespace

Topic protocol_topic() {
  return {"protocol",
          Level::commands,
          "The connection",
          {
              {"stays-open", "An error reply leaves the connection open.", check_stays_open},
              {"resp2", "A client that did not ask for RESP3 gets RESP2.", check_resp2},
          }};
}

}  // namespace hllcheck::conformance
