// All that is read from a running server. The input is the replies of the first connection; any
// other gets the same.

#include <sys/socket.h>

#include "conformance/data/server/deployment.hpp"
#include "conformance/data/source/totals.hpp"
#include "conformance/data/value/diagnosis.hpp"
#include "harness/base/reader_fuzzer.hpp"
#include "harness/target/detect_facts.hpp"
#include "harness/triage/vulnerabilities.hpp"
#include "hll/value.hpp"

using namespace hllcheck::conformance;

static std::unique_ptr<Connection> serving(std::string_view replies, Descriptor& far_end) {
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0, "sockets open");
  far_end = Descriptor(ends[1], "serve");
  send(ends[1], replies.data(), replies.size(), 0);
  shutdown(ends[1], SHUT_RDWR);
  return std::make_unique<Connection>(Descriptor(ends[0], "connect"));
}

// A target whose every connection gets these replies.
class Recording final : public HostSource {
 public:
  explicit Recording(std::string_view replies) : replies_(replies) {
    std::vector<SetUpRun> runs;
    detect_facts(*this, facts_, runs);
  }
  [[nodiscard]] const TargetFacts& facts() const override { return facts_; }
  [[nodiscard]] std::unique_ptr<Host> host(const HostOptions& /*any*/) const override {
    return std::make_unique<Playback>(replies_);
  }

 private:
  struct Playback final : Host {
    explicit Playback(std::string_view all) : replies(all) {}
    std::unique_ptr<Connection> connect() override { return serving(replies, far_end); }
    Failure diagnose(Failure seen) override { return seen; }

    std::string_view replies;
    Descriptor far_end;
  };

  std::string_view replies_;
  TargetFacts facts_;
};

bool read_fuzzed(std::string_view input) {
  // All replies are there before they are asked for, and a lost node is waited for this long.
  constexpr Duration kTimeout{2};
  Descriptor far_end;
  const std::string version = Recording(input).facts().version;
  require_printable(version);
  hinted_advisories(version);

  bool saw_a_value = false;
  const ValueVisitor visitor{[&](const StoredValue& stored) {
    saw_a_value = true;
    require(hll::parse(stored.bytes) || !diagnose(stored).problems.empty(), "damage is reported");
  }};
  Progress quiet(true);
  Reading reading;
  try {
    Sessions sessions([&](const Address& /*any*/) { return serving(input, far_end); }, kTimeout);
    for (const auto& deployment : open_deployments(std::move(sessions), {.host = "entry"}, {})) {
      deployment->read(visitor, reading, quiet);
    }
  } catch (const CheckError& error) {
    require_printable(error.what());
  }
  for (const Gap& gap : gaps_in(reading)) {
    require_printable(gap.what + gap.why);
  }
  return saw_a_value;
}
