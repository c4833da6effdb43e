// When two observations are the same bug.
#pragma once

#include "harness/judge/signature.hpp"
#include "harness/system/crash_state.hpp"

namespace hllcheck::harness {

/// The function names of two programs. A change may rename a function, or split it.
struct ProgramPair {
  ProgramNames own;
  ProgramNames other;
};

/// What went wrong, at which command and on which class of input; and for a crash, how and where.
struct FaultKey {
  FaultKey(Signature what, CrashState how) : signature(std::move(what)), crash(std::move(how)) {}
  FaultKey(const Signature& what, const std::optional<Failure>& failure)
      : FaultKey(what, what.kind == Kind::crash ? crash_state_of(failure) : CrashState{}) {}

  /// For two cases on one program.
  [[nodiscard]] bool is_same_as(const FaultKey& other) const {
    return signature == other.signature && crashes_like(other);
  }
  /// The same, whatever the command and the input.
  [[nodiscard]] bool crashes_like(const FaultKey& other) const;

  /// For the same case on two programs: whether both fail in the same way. If the case corrupts
  /// memory, the way in which a server then crashes is down to chance.
  [[nodiscard]] bool fails_like(const FaultKey& other, bool corrupts_memory = false,
                                const ProgramPair* programs = nullptr) const;

  /// For sorting bugs into groups. Bugs with the same text are the same.
  [[nodiscard]] std::string text() const;

  Signature signature;
  CrashState crash;
};

}  // namespace hllcheck::harness
