#include "harness/system/words.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::harness {
namespace {

std::string quoted_for_shell(const std::string& word) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           contains(std::string_view("-_./:=@,+%"), c);
  };
  // In zsh, a word that starts with = is the path of a program.
  if (!word.empty() && word.front() != '=' && std::ranges::all_of(word, is_plain)) {
    return word;
  }
  // Only $'...' can hold a line feed or a control character on one printable line.
  const bool is_text = printable(word) == word && word.find_first_of("\n\t") == std::string::npos;
  std::string text = is_text ? "'" : "$'";
  for (const char c : word) {
    if (is_text) {
      text += c == '\'' ? "'\\''" : std::string(1, c);
    } else {
      text += is_plain(c) ? std::string(1, c) : "\\x" + to_hex({&c, 1});
    }
  }
  return text + "'";
}

}  // namespace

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
      throw InputError("the target's command has an opening quote without a closing quote");
    }
    values.push_back(std::move(word.value));
  }
  return values;
}

std::string shell_command(const std::vector<std::string>& words) {
  return joined(mapped(words, quoted_for_shell), " ");
}

}  // namespace hllcheck::harness
