#include "fuzz/runtime/linked_code.hpp"
#include "harness/library/library_keys.hpp"

namespace hllcheck::linked_code {

std::optional<SketchClaims> claims() { return linked_library_claims(); }

std::optional<Transcript> run(const Plan& plan) {
  LibraryKeys keys;
  Transcript transcript;
  transcript.replies.reserve(plan.exchanges.size());
  for (const Exchange& exchange : plan.exchanges) {
    transcript.replies.push_back(keys.run(exchange.command));
  }
  return transcript;
}

bool leaks(const Plan& /*plan*/) { return false; }

}  // namespace hllcheck::linked_code
