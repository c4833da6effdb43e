// A program that counts the work of the code under test. It reads the text of a case, ended by a
// NUL, and writes a line with the work of each step; an empty one if it could not run the case.
#include <unistd.h>

#include <cstdio>
#include <iostream>

#include "fuzz/runtime/linked_code.hpp"
#include "harness/case/case_file.hpp"

extern "C" int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void*,
                                                                           std::size_t),
                                                         void (*on_free)(const volatile void*));

using namespace hllcheck::fuzz;

namespace {

// In instructions. A block is taken to be filled or copied once.
constexpr std::uint64_t kWorkOfAllocating = 50;
constexpr std::uint64_t kBytesInOneMove = 32;

thread_local std::uint64_t work = 0;
// Allocations outside the code under test are not counted: they depend on the server's buffers and
// timers.
thread_local std::uint64_t depth_in_code = 0;

std::string work_of_each_step(const Case& whole) {
  std::string line;
  Case start;
  std::uint64_t before = 0;
  for (const Step& step : whole.steps) {
    start.add(step);
    work = depth_in_code = 0;
    const auto transcript = linked_code::run(make_plan(start, false));
    if (!transcript || transcript->failure) {
      return "";
    }
    line += std::to_string(work - std::min(work, before)) + " ";
    before = work;
  }
  return line;
}

}  // namespace

// harness/compile/instrumentation.cpp puts the calls of these into the code.
extern "C" void hllcheck_work_enter() { ++depth_in_code; }
extern "C" void hllcheck_work_add(std::uint64_t instructions) { work += instructions; }
extern "C" void hllcheck_work_move(std::uint64_t bytes) { work += bytes / kBytesInOneMove; }
extern "C" void hllcheck_work_leave(std::uint64_t instructions) {
  work += instructions;
  --depth_in_code;
}

int main() {
  // What the code under test prints must not pass for an answer.
  std::FILE* const answers = fdopen(dup(STDOUT_FILENO), "w");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::ios::sync_with_stdio(false);
  __sanitizer_install_malloc_and_free_hooks(
      [](const volatile void* /*block*/, std::size_t size) {
        work += depth_in_code > 0 ? kWorkOfAllocating + size / kBytesInOneMove : 0;
      },
      [](const volatile void* /*block*/) {});
  for (std::string text; std::getline(std::cin, text, '\0');) {
    std::fputs((work_of_each_step(read_case(text, "a case").content) + "\n").c_str(), answers);
    std::fflush(answers);
  }
}
