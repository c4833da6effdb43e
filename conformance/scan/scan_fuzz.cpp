// All that is read from a running server. Each question gets the input as its replies.

#include <sys/socket.h>

#include "conformance/scan/cluster.hpp"
#include "conformance/scan/diagnosis.hpp"
#include "harness/base/reader_fuzzer.hpp"
#include "harness/target/detect_facts.hpp"
#include "harness/triage/advisory_hints.hpp"

namespace hllcheck {

static std::unique_ptr<Connection> serving(std::string_view replies, Descriptor& far_end) {
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0, "sockets open");
  far_end = Descriptor(ends[1], "serve");
  send(ends[1], replies.data(), replies.size(), 0);
  shutdown(ends[1], SHUT_RDWR);
  return std::make_unique<Connection>(Descriptor(ends[0], "connect"));
}

bool read_fuzzed(std::string_view input) {
  constexpr Duration kPatience{5000};
  Descriptor far_end;
  const std::unique_ptr<Connection> interviewed = serving(input, far_end);
  const Ask ask = [&](const hll::Command& command) { return interviewed->ask(command, kPatience); };
  const std::string version = detect_facts("fuzzed", ask, "prefix:", false).version;
  require_printable(version);
  hinted_advisories(version);
  find_cluster(*serving(input, far_end), {.host = "entry"}, kPatience);

  bool saw_a_value = false;
  const auto visit = [&](const StoredValue& stored) {
    saw_a_value = true;
    require(hll::parse(stored.bytes) || !diagnose(stored).findings.empty(), "damage is reported");
  };
  Progress quiet(true);
  const DataSource source{.nodes = {{"fuzzed", [&] { return serving(input, far_end); }}}};
  for (const Gap& gap :
       read_values(source, {.timeout = kPatience}, kEnoughOfAValue, quiet, visit).gaps) {
    require_printable(gap_text(gap));
  }
  return saw_a_value;
}

}  // namespace hllcheck
