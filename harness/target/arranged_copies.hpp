// Whether a replica, or a replay of the append-only file, ends with the values that a case wrote.
#pragma once

#include "harness/target/arranged_calls.hpp"

namespace hllcheck {

class CopyCheck {
 public:
  CopyCheck(const Arrangement& arrangement, const TargetFacts& facts, ArrangedCalls& calls)
      : it_(arrangement), facts_(facts), calls_(calls) {}

  /// Holds back all that follows until the replica has all that came before.
  void wait_for_replica();
  /// Asks for both copies of each key that these exchanges of the plan may have written.
  void read(const Plan& plan, Exchanges sent);
  /// Once the transcript has every reply: adds the first difference as a wrong effect.
  void judge(Exchanges sent, Transcript& transcript);
  /// Each replay then holds one case.
  void empty_append_only_file() const;

 private:
  struct Copy {
    std::string key;
    ArrangedCalls::Call original = 0;
    ArrangedCalls::Call copy = 0;
  };

  void write_a_mark();

  const Arrangement& it_;
  const TargetFacts& facts_;
  ArrangedCalls& calls_;
  std::vector<Copy> copies_;
};

/// What a failing write did before its error is passed on to nobody.
bool is_failed_write(const hll::Command& command, const hll::Reply& reply);

}  // namespace hllcheck
