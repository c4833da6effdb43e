// For builds without hllcheck: prints each fuzz target that can run alone, what it tests, and its
// options for libFuzzer.
#include <iostream>

#include "fuzz/targets/fuzz_target.hpp"

int main() {
  using namespace hllcheck::fuzz;
  for (const FuzzTarget* target : fuzz_targets()) {
    if (!target->is_generic && (target->space != nullptr || target->read != nullptr)) {
      std::cout << target->name << (target->read != nullptr ? " reader " : " server ")
                << "max_len=" << target->longest_input();
      for (const std::string& option : libfuzzer_options(*target)) {
        std::cout << ' ' << option;
      }
      std::cout << '\n';
    }
  }
}
