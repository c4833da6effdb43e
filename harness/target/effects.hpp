// What a PF command must do besides replying and storing, as other clients see it.
#pragma once

#include "harness/target/arranged_calls.hpp"

namespace hllcheck {

/// Looks around each command under test of one case, at what its circumstances let it see.
class EffectCheck {
 public:
  EffectCheck(const Arrangement& arrangement, const TargetFacts& facts, ArrangedCalls& calls)
      : it_(arrangement), facts_(facts), calls_(calls) {}

  /// Right before and after a command is sent. Its keys have their prefix.
  void before(std::size_t exchange, const hll::Command& command);
  void after();

  /// Once the transcript has every reply: adds the first wrong effect, or a failure.
  void judge(Transcript& transcript);

 private:
  using Call = ArrangedCalls::Call;

  struct Look {
    std::size_t exchange = 0;
    std::string key;
    bool is_write = false;
    bool counts_one_key = false;
    std::optional<Call> cache_byte;
    std::optional<Call> expire;
    std::optional<Call> ttl;
    std::optional<Call> watcher_exec;
    std::optional<Call> source_watcher_exec;
    bool is_watched = false;
    bool watches_sources = false;
  };

  void mark();
  std::vector<std::string> messages_of_next_command(Connection* listener, Transcript& transcript);
  /// Empty if that cannot be told.
  std::optional<bool> changed_its_key(const Look& look, const hll::Reply& reply);
  std::optional<Contrast> wrong_watch(const Look& look, const hll::Reply& reply);
  std::optional<Contrast> wrong_expiry(const Look& look);

  const Arrangement& it_;
  const TargetFacts& facts_;
  ArrangedCalls& calls_;
  std::vector<Look> looks_;
};

}  // namespace hllcheck
