#include "conformance/spec/requirements/topics.hpp"
#include "harness/judge/contrast.hpp"

namespace hllcheck {
namespace {

void check_stays_open(CheckContext& context) {
  Client& client = context.start("client", {.harmless = true});
  client.send({"PFCOUNT"});
  const std::optional<hll::Reply> error = client.next(context.scenario().timeout());
  if (!error) {
    throw Mismatch(Kind::protocol, "an error", "gives no reply");
  }
  context.scenario().record("  " + show(*error));
  client.expect({"PFCOUNT", client.key("missing")}, 0);
}

void check_resp2(CheckContext& context) {
  Client& client = context.start("client", {.harmless = true});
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

}  // namespace hllcheck
