#include <gmock/gmock.h>

#include "conformance/conform/conform.hpp"
#include "harness/judge/laws.hpp"

namespace hllcheck::conformance {
namespace {

TEST(Echoes, OneIsKeptForEachSettingAndSoIsALawThatOnlyASettingBreaks) {
  const std::vector<Signature> kept{signature_of(Law::order), signature_of(Law::commutative),
                                    signature_of(Law::order, Setting::high_ranks),
                                    signature_of(Law::idempotent, Setting::high_ranks),
                                    signature_of(Law::commutative, Setting::each_precision)};
  std::vector<Observation> observed =
      mapped(kept, [](const Signature& one) { return Observation{.signature = one}; });
  observed.push_back({.signature = signature_of(Law::commutative, Setting::high_ranks)});
  EXPECT_EQ(mapped(without_echoes(observed), &Observation::signature), kept);
}

}  // namespace
}  // namespace hllcheck::conformance
