// Plain replay, with no engine: runs the body on each file that is named. One that ends in .case
// need not be an input of the fuzz target. An input that hangs ends it with SIGPROF.
#include <sys/time.h>

#include <fstream>
#include <iostream>
#include <sstream>

#include "fuzz/runtime/runtime.hpp"
#include "harness/case/case_file.hpp"

int main(int argc, char** argv) {
  using namespace hllcheck::fuzz;
  std::ofstream replayed(channel::kReplayedFile);
  for (const char* path : std::span(argv, static_cast<std::size_t>(argc)).subspan(1)) {
    const std::ifstream file(path, std::ios::binary);
    if (!file) {
      std::cerr << "cannot read " << path << '\n';
      return 2;
    }
    std::ostringstream content;
    content << file.rdbuf();
    const std::string input = content.str();
    const itimerval longest{.it_value = {.tv_sec = channel::kSecondsPerInput}};
    setitimer(ITIMER_PROF, &longest, nullptr);
    if (channel::Tally unread; std::string_view(path).ends_with(".case")) {
      run_case(read_case(input, path).content, unread);
    } else {
      LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(input.data()), input.size());
    }
    replayed.put('.').flush();
  }
  return 0;
}
