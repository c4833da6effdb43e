// Gives AFL++ the counters that libFuzzer reads. So both engines run the same object files, from
// any version of Clang, whichever one AFL++ was built for.

#include "fuzz/runtime/runtime.hpp"

extern "C" std::uint8_t* __afl_area_ptr;

extern "C" void __sanitizer_cov_8bit_counters_init(void* /*start*/, void* /*end*/) {}
extern "C" void __sanitizer_cov_pcs_init(const void* /*start*/, const void* /*end*/) {}

void hllcheck::fuzz::hand_over_counters() {
  constexpr std::size_t kMapSize = 1 << 16;
  const std::span<std::uint8_t> counters = branch_counters();
  for (std::size_t at = 0; at < counters.size(); at += kMapSize) {
    const auto part = counters.subspan(at, std::min(kMapSize, counters.size() - at));
    std::transform(part.begin(), part.end(), __afl_area_ptr, __afl_area_ptr,
                   [](std::uint8_t one, std::uint8_t other) { return std::max(one, other); });
  }
  std::fill(counters.begin(), counters.end(), 0);
}
