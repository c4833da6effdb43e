// The entry point of a libFuzzer program for a parser that needs libraries. Include it once.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::harness {

inline void require(bool holds, const char* claim) {
  if (!holds) {
    std::fprintf(stderr, "This input fails the check: %s\n", claim);
    std::abort();
  }
}

inline void require_printable(std::string_view text) {
  require(text.find('\x1b') == std::string_view::npos, "the output contains no escape character");
}

/// Fails a run in which the parser refused every input, since that has tested little.
struct Outcomes {
  long accepted = 0;
  long refused = 0;

  ~Outcomes() { require(accepted > 0 || refused < 1000, "the parser accepts at least one input"); }
};

}  // namespace hllcheck::harness

/// Gives the input to the reader, and says whether it was accepted. InputError is a refusal too.
bool read_fuzzed(std::string_view input);

// NOLINTNEXTLINE(misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static hllcheck::harness::Outcomes outcomes;
  try {
    const bool accepted = read_fuzzed({reinterpret_cast<const char*>(data), size});
    ++(accepted ? outcomes.accepted : outcomes.refused);
  } catch (const hllcheck::harness::InputError&) {
    ++outcomes.refused;
  }
  return 0;
}
