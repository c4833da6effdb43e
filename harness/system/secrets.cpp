#include "harness/system/secrets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "harness/base/text.hpp"
#include "harness/case/replies.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/system/files.hpp"
#include "harness/system/words.hpp"

namespace hllcheck::harness {
namespace {

constexpr std::string_view kMask = "***";
constexpr std::size_t kNowhere = std::string_view::npos;

// The words of such a target go to a compiler, and most are globs or flags with a value attached.
constexpr std::string_view kLibraryForm = "library:";

bool is_letter_or_digit(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

bool is_made_of(std::string_view word, int (*is_in_class)(int), std::string_view others) {
  return std::ranges::all_of(word, [&](char c) {
    return is_in_class(static_cast<unsigned char>(c)) != 0 || contains(others, c);
  });
}

// A long word after a single dash may be a short flag with its value attached, as in -psecret.
bool is_flag_name(std::string_view word) {
  constexpr std::size_t kLongestAfterOneDash = 7;
  return word.starts_with('-') &&
         (word.size() == 2 || (word.starts_with("--") && is_made_of(word, isalnum, "-_.")) ||
          (word.size() <= kLongestAfterOneDash && is_made_of(word, islower, "-")));
}

// This also accepts an IP address, a version or a size.
bool is_number(std::string_view word) {
  const std::size_t unit = word.find_first_not_of("0123456789.:-");
  return unit == kNowhere ||
         (unit > 0 && is_among(lower_case(word.substr(unit)), {"k", "m", "g", "kb", "mb", "gb"}));
}

// A password may look like a number or a path, so the value of such a name is never shown.
bool names_a_password(std::string_view word) {
  const std::string name = lower_case(word);
  return name == "-a" || name.ends_with("key") ||
         contains_any(name, {"pass", "pwd", "auth", "secret", "token"});
}

bool is_harmless(const std::string& word) {
  std::error_code ignored;
  return is_flag_name(word) || is_number(word) || fs::exists(word, ignored) ||
         is_among(word, {"yes", "no", "on", "off", "true", "false", "&&", "||", ";", "|", "&"});
}

class Masker {
 public:
  explicit Masker(bool shows_unknown_words) : shows_unknown_words_(shows_unknown_words) {}

  std::string mask(std::string_view text) {
    std::string shown;
    std::size_t copied = 0;
    std::string flag;
    for (const ShellWord& word : shell_words(text)) {
      const bool is_program = copied == 0 ? is_made_of(word.value, isalnum, "-_./+")
                                          : flag.empty() && find_program(word.value).has_value();
      const std::string_view written = text.substr(word.start, word.end - word.start);
      shown.append(text.substr(copied, word.start - copied));
      shown.append(is_program ? std::string(written) : mask_word(written, word.value, flag));
      flag = word.value.starts_with('-') && !contains(word.value, '=') ? word.value : "";
      // The first word of a quoted line of configuration is a flag without its dashes.
      flag = copied == 0 && is_among(word.value, {"requirepass", "masterauth"}) ? word.value : flag;
      copied = word.end;
    }
    return shown.append(text.substr(copied));
  }

  /// The parts of words that it has masked.
  std::vector<std::string> hidden;

 private:
  // `flag` is the flag or variable whose value the word may be.
  std::string mask_word(std::string_view written, const std::string& value,
                        const std::string& flag) {
    if (names_a_password(flag) && !value.empty() && !value.starts_with("--")) {
      return hide(value);
    }
    if (is_harmless(value)) {
      return std::string(written);
    }
    if (flag == "-c" && written.size() > 2 && is_among(written.substr(0, 1), {"'", "\""}) &&
        written.back() == written.front()) {
      return written.front() + mask(written.substr(1, written.size() - 2)) + written.back();
    }
    const std::string name = value.substr(0, value.find('='));
    const bool is_a_name = name.starts_with('-') ? is_made_of(name, isalnum, "-_.")
                                                 : is_made_of(name, isupper, "_0123456789");
    if (const std::size_t at = written.find('=') + 1;
        is_a_name && !name.empty() && name.size() + 1 < value.size()) {
      return std::string(written.substr(0, at)) +
             mask_word(written.substr(at), value.substr(name.size() + 1), name);
    }
    for (const std::string_view placeholder : {"{port}", "{socket}", "{dir}"}) {
      if (const std::size_t at = value.find(placeholder), from = written.find(placeholder);
          at != kNowhere && from != kNowhere) {
        return mask_word(written.substr(0, from), value.substr(0, at), "") +
               std::string(placeholder) +
               mask_word(written.substr(from + placeholder.size()),
                         value.substr(at + placeholder.size()), "");
      }
    }
    return shows_unknown_words_ ? std::string(written) : hide(value);
  }

  std::string hide(const std::string& value) {
    hidden.push_back(value);
    return std::string(kMask);
  }

  bool shows_unknown_words_;
};

std::string mask_target(std::string_view written, std::vector<std::string>& hidden) {
  const std::string_view form =
      written.substr(0, is_command_target(written) ? written.find(':') + 1 : 0);
  Masker masker(form == kLibraryForm);
  const std::string shown = masker.mask(written.substr(form.size()));
  hidden = std::move(masker.hidden);
  return std::string(form) + shown;
}

// Calls `visit` with each run of letters and digits, and with each stretch between two runs.
template <typename Visit>
void for_each_run(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const bool is_run = is_letter_or_digit(text.front());
    const auto* end =
        std::ranges::find_if(text, [&](char c) { return is_letter_or_digit(c) != is_run; });
    visit(std::string_view(text.begin(), end), is_run);
    text = std::string_view(end, text.end());
  }
}

struct KnownTargets {
  std::mutex mutex;
  /// The targets as they were written, by the names that are shown.
  std::map<std::string, std::string> written;
  /// A program may quote, escape or split a word, so its runs are looked for, in lower case.
  std::set<std::string> hidden_runs;

  void hide(const std::string& word) {
    for (const std::string& form : {word, quote(word)}) {
      for_each_run(form, [&](std::string_view run, bool is_run) {
        // Next to other text, a short number is a part of an address, and no password.
        if (is_run && (run.size() > 3 || run == word || !is_number(run))) {
          hidden_runs.insert(lower_case(run));
        }
      });
    }
  }
};

KnownTargets& known_targets() {
  static KnownTargets known;
  return known;
}

// Masks secrets from a wrapper's own script or files, which are not on any target's command line.
std::string without_named_secrets(std::string_view line) {
  constexpr std::string_view kQuotedDirective = ">>> '";
  if (const std::size_t at = line.find(kQuotedDirective); at != kNowhere) {
    const std::string_view rest = line.substr(at + kQuotedDirective.size());
    return fmt::format("{}{}'", line.substr(0, line.size() - rest.size()),
                       Masker(false).mask(rest.substr(0, rest.rfind('\''))));
  }
  for (std::size_t at = 0, end = 0; at < line.size(); at = end + 1) {
    end = std::min(line.find_first_of(" \t='\"", at), line.size());
    const std::string_view word = line.substr(at, end - at);
    const bool is_setting = word.starts_with('-') ||
                            is_among(word, {"requirepass", "masterauth"}) ||
                            line.substr(end).starts_with('=');
    if (is_setting && names_a_password(word) && line.find_first_not_of(" '\"", end) != kNowhere) {
      return std::string(line.substr(0, end + 1)).append(kMask);
    }
    const bool is_acl_password = word.size() > 1 && (word[0] == '>' || word[0] == '#') && at > 0 &&
                                 (line[at - 1] == '\'' || line.find("user") < at);
    if (is_acl_password || (contains(word, "://") && contains(word, '@'))) {
      return std::string(line.substr(0, at)).append(kMask);
    }
  }
  return std::string(line);
}

}  // namespace

bool is_command_target(std::string_view written) {
  return starts_with_any(written, {"cmd:", "adapter:", kLibraryForm});
}

std::string masked_command(std::string_view written) {
  std::vector<std::string> hidden;
  return mask_target(written, hidden);
}

std::vector<std::string> shown_names(std::span<const std::string> written) {
  KnownTargets& known = known_targets();
  const std::lock_guard lock(known.mutex);
  std::vector<std::string> names;
  for (const std::string& target : written) {
    const auto earlier =
        std::ranges::find_if(known.written, [&](const auto& one) { return one.second == target; });
    if (earlier != known.written.end() || !is_command_target(target)) {
      names.push_back(earlier != known.written.end() ? earlier->first : target);
      continue;
    }
    std::vector<std::string> hidden;
    const std::string masked = mask_target(target, hidden);
    std::ranges::for_each(hidden, [&](const std::string& word) { known.hide(word); });
    if (!hidden.empty()) {
      error_mask = without_secrets;
    }
    const bool has_twin = std::ranges::any_of(written, [&](const auto& other) {
      return other != target && masked_command(other) == masked;
    });
    std::string name = has_twin ? masked + " (1)" : masked;
    for (int number = 2; !known.written.try_emplace(name, target).second; ++number) {
      name = fmt::format("{} ({})", masked, number);
    }
    names.push_back(std::move(name));
  }
  return names;
}

std::string shown_name(const std::string& written) { return shown_names({&written, 1}).front(); }

std::string as_written(const std::string& name) {
  KnownTargets& known = known_targets();
  const std::lock_guard lock(known.mutex);
  const auto found = known.written.find(name);
  return found == known.written.end() ? name : found->second;
}

std::string without_secrets(std::string_view log) {
  KnownTargets& known = known_targets();
  const std::lock_guard lock(known.mutex);
  std::string safe;
  for (std::size_t at = 0, end = 0; at < log.size(); at = end + 1) {
    end = std::min(log.find('\n', at), log.size());
    const std::string_view line = log.substr(at, end - at);
    // These lines identify a crash, so the names of functions in them must not be masked.
    if (is_about_code(line)) {
      safe += line;
    } else {
      for_each_run(without_named_secrets(line), [&](std::string_view run, bool is_run) {
        safe += is_run && known.hidden_runs.contains(lower_case(run)) ? kMask : run;
      });
    }
    safe += log.substr(end, 1);
  }
  return safe;
}

}  // namespace hllcheck::harness
