// The user's command line, from which reports build the commands that they suggest.
#pragma once

#include <string>
#include <vector>

#include "harness/base/text.hpp"
#include "harness/system/words.hpp"

namespace hllcheck::cli {

struct Call {
  struct Option {
    /// Such as "--only". It is empty for a positional argument.
    std::string flag;
    /// The flag and its value, or the positional argument. Passwords are masked.
    std::vector<std::string> words;
  };

  std::string command;
  std::vector<Option> options;

  /// The same command for a shell, with `more` at its end. It leaves out the options in `dropped`,
  /// and those that only choose where this run's results go.
  [[nodiscard]] std::string line_with(const std::vector<std::string>& more,
                                      std::initializer_list<std::string_view> dropped = {}) const {
    std::vector<std::string> words{"hllcheck", command};
    for (const Option& option : options) {
      if (!is_among(option.flag, dropped) &&
          !is_among(option.flag, {"--json", "--html", "--junit", "--sarif", "--sarif-location",
                                  "--markdown", "--quiet", "--write-baseline", "--crash-cases"})) {
        extend(words, option.words);
      }
    }
    extend(words, more);
    return shell_command(words);
  }
};

}  // namespace hllcheck::cli
