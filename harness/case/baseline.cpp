#include "harness/case/baseline.hpp"

#include <set>

#include "harness/case/case_file.hpp"

namespace hllcheck::harness {
namespace {

constexpr std::string_view kBaselineMark = "hllcheck baseline ";

bool is_bare_target(std::string_view word) {
  return !word.empty() && std::ranges::all_of(word, [](char c) {
    return c > ' ' && c <= '~' && c != '"' && c != '\'' && c != '#';
  });
}

std::string take_word(std::string_view& rest) {
  const std::string_view word = rest.substr(0, rest.find_first_of(" \t#"));
  rest = trimmed(rest.substr(word.size()));
  return std::string(word);
}

std::string take_target(std::string_view& rest) {
  if (rest.starts_with('"') || rest.starts_with('\'')) {
    std::optional<std::string> target = take_quoted(rest);
    if (!target) {
      throw InputError("a closing quote is missing");
    }
    rest = trimmed(rest);
    return std::move(*target);
  }
  std::string target = take_word(rest);
  if (!is_bare_target(target)) {
    throw InputError("the target " + quote(abridged(target, 60)) +
                     " must be in straight double quotes");
  }
  return target;
}

BaselineEntry read_entry(std::string_view rest, bool names_crashes) {
  BaselineEntry entry{lower_case(take_word(rest))};
  if (!contains(entry.id, '.') ||
      entry.id.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") != std::string::npos) {
    throw InputError(quote(abridged(entry.id, 60)) +
                     " is not a valid id. Each line must have the form ID [TARGET] [# REASON]");
  }
  if (!rest.empty() && !rest.starts_with('#')) {
    entry.target = take_target(rest);
  }
  if (names_crashes && (rest.starts_with('"') || rest.starts_with('\''))) {
    entry.crash = take_target(rest);
  }
  if (!rest.empty() && !rest.starts_with('#')) {
    throw InputError("unexpected text " + quote(abridged(rest, 60)) +
                     " after the target. Start a reason with #, and put quotes around a target "
                     "that contains spaces");
  }
  entry.reason = printable(trimmed(rest.substr(rest.empty() ? 0 : 1)));
  return entry;
}

// Version 2 added the crash.
bool version_names_crashes(std::string_view version) {
  if (version != "1" && version != "2") {
    throw InputError(
        "this version of hllcheck reads versions 1 and 2 of the baseline format, not version " +
        quote(abridged(version, 20)));
  }
  return version == "2";
}

}  // namespace

bool BaselineEntry::is_for(std::string_view target_name) const {
  std::string_view pattern = target;
  for (bool first = true;; first = false) {
    const std::size_t star = pattern.find('*');
    const std::string_view part = pattern.substr(0, star);
    if (star == std::string_view::npos) {
      return first ? target_name == part : target_name.ends_with(part);
    }
    const std::size_t at = target_name.find(part);
    if (at == std::string_view::npos || (first && at != 0)) {
      return false;
    }
    target_name.remove_prefix(at + part.size());
    pattern.remove_prefix(star + 1);
  }
}

Baseline read_baseline(std::string_view text, std::string_view origin) {
  Baseline baseline;
  bool names_crashes = true;
  read_lines(text, origin, [&](std::string_view line) {
    if (!take_prefix(line, "#")) {
      baseline.push_back(read_entry(line, names_crashes));
    } else if (line = trimmed(line); take_prefix(line, kBaselineMark)) {
      names_crashes = version_names_crashes(trimmed(line));
    }
  });
  return baseline;
}

std::string to_text(const Baseline& baseline) {
  const bool names_crashes =
      std::ranges::any_of(baseline, [](const BaselineEntry& one) { return !one.crash.empty(); });
  std::string text = "# " + std::string(kBaselineMark) +
                     (names_crashes ? "2\n# Each line is ID [TARGET [\"CRASH\"]]"
                                    : "1\n# Each line is ID [TARGET]") +
                     " [# REASON]. In a target, * stands for any text.\n";
  for (const BaselineEntry& entry : baseline) {
    std::string reason = printable(entry.reason);
    std::ranges::replace(reason, '\n', ' ');
    text += entry.id + " " + (is_bare_target(entry.target) ? entry.target : quote(entry.target)) +
            (entry.crash.empty() ? "" : " " + quote(entry.crash)) +
            (reason.empty() ? "" : "  # " + reason) + "\n";
  }
  return text;
}

Baseline merged_baselines(Baseline first, const Baseline& second) {
  std::set<BaselineEntry> listed(first.begin(), first.end());
  for (const BaselineEntry& entry : second) {
    if (listed.insert(entry).second) {
      first.push_back(entry);
    }
  }
  return first;
}

}  // namespace hllcheck::harness
