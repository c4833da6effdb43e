// Command lines as a shell reads them: split at blanks, with quotes and backslashes. Nothing is
// expanded.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hllcheck::harness {

struct ShellWord {
  /// Without its quotes and backslashes.
  std::string value;
  /// Where it stands in the text.
  std::size_t start = 0;
  std::size_t end = 0;
  bool has_open_quote = false;
};

std::vector<ShellWord> shell_words(std::string_view text);

/// Only the values of those words. Throws InputError if a quote is not closed.
std::vector<std::string> split_words(std::string_view text);

/// One line for the user to paste into a shell, which splits it into exactly these words.
std::string shell_command(const std::vector<std::string>& words);

}  // namespace hllcheck::harness
