// Hands a case to the campaign, which runs it on live servers. The engine sees none of their code,
// so it is guided by the paths that the case takes through the oracle, and by the kinds of reply.
#include <sys/socket.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "fuzz/runtime/runtime.hpp"
#include "harness/case/case_file.hpp"
#include "harness/judge/transcript.hpp"

namespace hllcheck::fuzz {
namespace {

volatile std::size_t last_reply_kind = 0;

// Any engine notices a function that runs for the first time.
template <std::size_t kKind>
void reach_reply_kind() {
  last_reply_kind = kKind;
}

template <std::size_t... kKinds>
constexpr auto reply_kind_functions(std::index_sequence<kKinds...> /*all*/) {
  return std::to_array<void (*)()>({reach_reply_kind<kKinds>...});
}

channel::Outcome ask_campaign(const std::string& text) {
  static const int kBridge = connect_to(channel::kBridgeSocket, SOCK_SEQPACKET);
  channel::Outcome outcome;
  ssize_t got = send(kBridge, text.data(), std::min(text.size(), kLongestInput), MSG_NOSIGNAL);
  while (got >= 0 && (got = recv(kBridge, &outcome, sizeof outcome, 0)) < 0 && errno == EINTR) {
    got = 0;  // libFuzzer's alarm
  }
  if (got != sizeof outcome) {
    std::fputs("This fuzz target works only when the fuzz command of hllcheck starts it.\n",
               stderr);
    std::_Exit(0);
  }
  return outcome;
}

}  // namespace

void run_case(const Case& source, channel::Tally& tally) {
  static constexpr auto kReach =
      reply_kind_functions(std::make_index_sequence<channel::kReplyKinds>());
  const channel::Outcome outcome = ask_campaign(to_text(source));
  tally.compared += outcome.compared;
  tally.skipped += outcome.skipped ? 1U : 0U;
  // An input that crashes a server is saved already. In the corpus it would only repeat the crash.
  if (!outcome.is_worth_keeping) {
    return;
  }
  const CasePrediction for_its_coverage(make_plan(source), hll::Model(judging_profile()));
  for (std::size_t kind = 0; kind < kReach.size(); ++kind) {
    if (outcome.reply_kinds[kind]) {
      kReach[kind]();
    }
  }
}

}  // namespace hllcheck::fuzz
