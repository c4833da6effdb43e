#include "harness/run/fault_key.hpp"

namespace hllcheck::harness {
namespace {

// Without a stack or an assertion, the signal is all that is known of a crash.
bool signals_differ(const CrashState& one, const CrashState& other) {
  return !one.is_distinctive() && !other.is_distinctive() && !one.error.empty() &&
         !other.error.empty() && one.error != other.error;
}

// Whether one stack starts with the other, if functions that only one program has are left out.
bool stacks_agree(CrashState own, CrashState other, const ProgramPair* programs) {
  if (programs != nullptr && own.functions != other.functions) {
    std::erase_if(own.functions, [&](const std::string& name) {
      return programs->own.has(name) && !programs->other.has(name);
    });
    std::erase_if(other.functions, [&](const std::string& name) {
      return programs->other.has(name) && !programs->own.has(name);
    });
  }
  const auto [rest, others_rest] = std::ranges::mismatch(own.functions, other.functions);
  return rest == own.functions.end() || others_rest == other.functions.end();
}

}  // namespace

// A damaged value may overwrite memory, and the same bug then ends a server in several ways. On
// valid data, an assertion and a segmentation fault are two bugs.
bool FaultKey::crashes_like(const FaultKey& other) const {
  const bool is_valid = is_valid_data(signature.input) && is_valid_data(other.signature.input);
  return !crash.differs_from(other.crash) &&
         !(is_valid &&
           (crash.is_assertion != other.crash.is_assertion || signals_differ(crash, other.crash)));
}

bool FaultKey::fails_like(const FaultKey& other, bool corrupts_memory,
                          const ProgramPair* programs) const {
  if (corrupts_memory && signature.is_fatal() && other.signature.is_fatal()) {
    return true;
  }
  if (signature.kind != other.signature.kind ||
      (signature.field != other.signature.field && !other.crash.is_memory_error) ||
      crash.is_assertion != other.crash.is_assertion) {
    return false;
  }
  if (crash.functions.empty() || other.crash.functions.empty()) {
    return !is_valid_data(signature.input) || !signals_differ(crash, other.crash);
  }
  // Two programs may word the same assertion differently.
  return (crash.is_assertion || crash.error == other.crash.error) &&
         stacks_agree(crash, other.crash, programs);
}

std::string FaultKey::text() const {
  return signature.id() + " " + (is_valid_data(signature.input) ? crash.text() : crash.key());
}

}  // namespace hllcheck::harness
