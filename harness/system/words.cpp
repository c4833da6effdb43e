#include "harness/system/words.hpp"

#include <utility>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::harness {

std::vector<ShellWord> shell_words(std::string_view text) {
  std::vector<ShellWord> words;
  bool between_words = true;
  char open_quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char next = text[at];
    if (open_quote == 0 && contains(kBlanks, next)) {
      between_words = true;
      continue;
    }
    ShellWord& word =
        std::exchange(between_words, false) ? words.emplace_back(ShellWord{"", at}) : words.back();
    const bool escapes = next == '\\' && at + 1 < text.size() && open_quote != '\'' &&
                         (open_quote == 0 || text[at + 1] == '"' || text[at + 1] == '\\');
    if (escapes) {
      word.value += text[++at];
    } else if (open_quote != 0 && next == open_quote) {
      open_quote = 0;
    } else if (open_quote == 0 && (next == '"' || next == '\'')) {
      open_quote = next;
    } else {
      word.value += next;
    }
    word.end = at + 1;
    word.has_open_quote = open_quote != 0;
  }
  return words;
}

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> values;
  for (ShellWord& word : shell_words(text)) {
    if (word.has_open_quote) {
      throw InputError("a target's command has a quote that is not closed");
    }
    values.push_back(std::move(word.value));
  }
  return values;
}

}  // namespace hllcheck::harness
