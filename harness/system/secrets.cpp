#include "harness/system/secrets.hpp"

#include <algorithm>
#include <array>

#include "harness/base/text.hpp"

namespace hllcheck {
namespace {

constexpr std::string_view kMask = "***";

bool names_a_secret(std::string_view word) {
  constexpr auto kEndings =
      std::to_array<std::string_view>({"pass", "password", "passwd", "masterauth", "primaryauth",
                                       "-auth", "_auth", "secret", "token"});
  const std::string name = lower_case(word.substr(0, word.find_last_not_of("'\"") + 1));
  const bool is_a_setting = name.find_first_of("-_") != std::string::npos ||
                            name.ends_with("requirepass") || name.ends_with("auth");
  return is_a_setting &&
         std::any_of(kEndings.begin(), kEndings.end(),
                     [&](std::string_view ending) { return name.ends_with(ending); });
}

// Up to the first blank that no quote or backslash protects.
std::size_t length_of_value(std::string_view text) {
  char open_quote = 0;
  std::size_t at = 0;
  for (; at < text.size() && text[at] != '\n' &&
         (open_quote != 0 || kBlanks.find(text[at]) == std::string_view::npos);
       ++at) {
    if (text[at] == '\\') {
      ++at;
    } else if (text[at] == open_quote) {
      open_quote = 0;
    } else if (open_quote == 0 && (text[at] == '"' || text[at] == '\'')) {
      const bool is_closed =
          text.substr(0, text.find('\n')).find(text[at], at + 1) != std::string_view::npos;
      if (!is_closed) {  // it closes a quote around the whole command
        break;
      }
      open_quote = text[at];
    }
  }
  return std::min(at, text.size());
}

}  // namespace

std::string without_secrets(std::string_view text) {
  std::string safe;
  bool in_acl_rule = false;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find_first_of(" \t\r\n="));
    const std::string_view bare =
        word.substr(std::min(word.find_first_not_of("'\"\\"), word.size()));
    if (in_acl_rule && bare.size() > 1 && (bare[0] == '>' || bare[0] == '#')) {
      safe.append(1, bare[0]).append(kMask);
      text.remove_prefix(std::max(length_of_value(text), word.size()));
      continue;
    }
    const std::size_t next = std::min(text.find_first_not_of(" \t=", word.size() + 1), text.size());
    const bool ends_line = text.substr(word.size()).starts_with('\n');
    safe += text.substr(0, next);
    text.remove_prefix(next);
    in_acl_rule = !ends_line &&
                  (bare == "--user" || bare == "user" || (in_acl_rule && !bare.starts_with("--")));
    if (!ends_line && names_a_secret(bare) && !text.empty()) {
      safe += kMask;
      text.remove_prefix(length_of_value(text));
    }
  }
  return safe;
}

}  // namespace hllcheck
