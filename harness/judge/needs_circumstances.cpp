#include "harness/judge/needs_circumstances.hpp"

#include <algorithm>

namespace hllcheck::harness {

bool shows_plainly(const Difference& seen, Circumstances circumstances,
                   const std::vector<Difference>& plain, bool may_corrupt_memory) {
  // Whether memory that was overwritten kills a server is a matter of luck.
  if ((seen.signature.is_failure() && may_corrupt_memory) ||
      seen.signature.field == kWordingField) {
    return true;
  }
  // Where a reply is hidden, the step's usual bug shows as another.
  const bool hides_replies =
      circumstances.has(Trait::through_lua) || circumstances.has(Trait::hides_replies_to_writes);
  return std::ranges::any_of(plain, [&](const Difference& usual) {
    const Signature& signature = usual.signature;
    if (usual.step == seen.step && signature.field != kWordingField) {
      return signature.is_failure() ||
             (!seen.signature.is_failure() && (hides_replies || usual.actual == seen.actual));
    }
    const bool parts_the_data = signature.is_failure() || signature.kind == Kind::registers ||
                                signature.kind == Kind::state ||
                                signature.field == kAcceptanceField;
    return usual.step < seen.step && parts_the_data;
  });
}

}  // namespace hllcheck::harness
