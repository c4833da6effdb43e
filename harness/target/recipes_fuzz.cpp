// Command lines of targets: the words, quoted again, split into the same words.

#include "harness/base/reader_fuzzer.hpp"
#include "harness/target/recipes.hpp"

using namespace hllcheck::harness;

bool read_fuzzed(std::string_view input) {
  const std::vector<std::string> words = command_words("/bin/sh " + std::string(input), "cmd:");
  std::string line;
  for (const std::string& word : words) {
    line += " '";
    for (const char c : word) {
      line += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
    }
    line += "'";
  }
  require(command_words(line, "cmd:") == words, "quoted words come back");
  return !template_recipe(line + " {socket}")("/folder").launch.command.empty();
}
