// Plain replay, with no engine: runs the body on each file that is named.
#include <fstream>
#include <iostream>
#include <sstream>

#include "fuzz/runtime/runtime.hpp"

int main(int argc, char** argv) {
  for (const char* path : std::span(argv, static_cast<std::size_t>(argc)).subspan(1)) {
    const std::ifstream file(path, std::ios::binary);
    if (!file) {
      std::cerr << "cannot read " << path << '\n';
      return 2;
    }
    std::ostringstream content;
    content << file.rdbuf();
    const std::string input = content.str();
    LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(input.data()), input.size());
  }
  return 0;
}
