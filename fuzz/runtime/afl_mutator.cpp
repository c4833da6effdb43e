// The mutator's hooks for AFL++, which loads them from a shared library.
#include "fuzz/mutate/mutator.hpp"
#include "fuzz/targets/fuzz_target.hpp"
#include "harness/case/case_file.hpp"

namespace hllcheck::fuzz {

struct AflMutator {
  Random random;
  /// AFL++ reads it after a hook returns.
  std::string output;
  /// Trimming tries to drop each step, from the last to the first.
  Case trimmed;
  Case candidate;
  std::size_t steps_to_try = 0;
  std::size_t steps_tried = 0;

  std::size_t hand_over(std::string text, char** out) {
    output = std::move(text);
    *out = output.data();
    return output.size();
  }
};

extern "C" AflMutator* afl_custom_init(void* /*afl*/, unsigned seed) {
  return new AflMutator{Random(seed)};
}

extern "C" void afl_custom_deinit(AflMutator* self) { delete self; }

extern "C" std::size_t afl_custom_fuzz(AflMutator* self, const char* input, std::size_t size,
                                       char** out, const char* other, std::size_t other_size,
                                       std::size_t capacity) {
  const Mutation mutation{{input, size},
                          {other, other == nullptr ? 0 : other_size},
                          std::min(capacity, kLongestInput),
                          self->random.bits()};
  return self->hand_over(mutate(*linked_target().space, mutation), out);
}

extern "C" int afl_custom_init_trim(AflMutator* self, const char* input, std::size_t size) {
  const SearchSpace& space = *linked_target().space;
  // A target with edits of its own needs each of its steps.
  const std::shared_ptr<const Case> whole =
      space.edit != nullptr ? nullptr : space.read({input, size});
  self->trimmed = whole ? *whole : Case{};
  self->steps_to_try = std::max<std::size_t>(self->trimmed.steps.size(), 1) - 1;
  self->steps_tried = 0;
  return static_cast<int>(self->steps_to_try);
}

extern "C" std::size_t afl_custom_trim(AflMutator* self, char** out) {
  self->candidate = self->trimmed;
  std::vector<Step>& steps = self->candidate.steps;
  steps.erase(steps.begin() + static_cast<std::ptrdiff_t>(self->steps_to_try - self->steps_tried));
  return self->hand_over(to_text(self->candidate), out);
}

extern "C" int afl_custom_post_trim(AflMutator* self, unsigned char same_coverage) {
  if (same_coverage != 0) {
    self->trimmed = self->candidate;
  }
  return static_cast<int>(++self->steps_tried);
}

}  // namespace hllcheck::fuzz
