#include "fuzz/runtime/linked_code.hpp"
#include "harness/case/sketch_keys.hpp"
#include "harness/judge/leak.hpp"
#include "harness/library/linked_sketches.hpp"

namespace hllcheck::fuzz::linked_code {
namespace {

bool last_run_kept_memory = false;

}  // namespace

std::optional<SketchClaims> claims() { return linked_library_claims(); }

std::optional<Transcript> run(const Plan& plan) {
  const std::uint64_t held_before = bytes_held_by_library();
  const std::unique_ptr<Sketches> library = linked_sketches();
  SketchKeys keys(*library, linked_library_claims());
  Transcript transcript;
  transcript.replies.reserve(plan.exchanges.size());
  for (const Exchange& exchange : plan.exchanges) {
    transcript.replies.push_back(keys.run(exchange.command));
  }
  keys.clear();
  last_run_kept_memory = bytes_held_by_library() > held_before;
  return transcript;
}

bool leaks(const Plan& plan) {
  const auto repeat = [&] {
    run(plan);
    return bytes_held_by_library();
  };
  return last_run_kept_memory && is_cheap_to_repeat(plan) && bytes_leaked(repeat) > 0;
}

}  // namespace hllcheck::fuzz::linked_code
