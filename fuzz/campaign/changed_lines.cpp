#include "fuzz/campaign/changed_lines.hpp"

#include <fmt/format.h>

#include <sstream>
#include <utility>

#include "harness/base/text.hpp"

namespace hllcheck::fuzz {
namespace {

constexpr std::size_t kLargestSource = std::size_t{256} << 20;
constexpr std::string_view kLineMark = "hllcheck_line_";

// The length of the comment, string or character at the start of `rest`; else 1.
std::size_t length_of_token(std::string_view rest, char before) {
  if (rest.starts_with("/*")) {
    return std::min(rest.find("*/", 2), rest.size() - 2) + 2;
  }
  if (rest.starts_with("//")) {
    return std::min(rest.find('\n'), rest.size());
  }
  // In a number, a quote only separates the digits.
  if (rest[0] != '"' &&
      (rest[0] != '\'' || std::isxdigit(static_cast<unsigned char>(before)) != 0)) {
    return 1;
  }
  std::size_t at = 1;
  while (at < rest.size() && rest[at] != rest[0] && rest[at] != '\n') {
    at += rest[at] == '\\' ? 2U : 1U;
  }
  return std::min(at + 1, rest.size());
}

bool is_conditional(std::string_view line) {
  line = trimmed(line);
  const std::string_view word = line.starts_with('#') ? trimmed(line.substr(1)) : "";
  return word.starts_with("if") || word.starts_with("el") || word.starts_with("endif");
}

// Indexed by line number. A mark after each conditional shows whether the preprocessor keeps
// what follows. The conditional itself counts as kept if what comes before or after it is.
std::vector<bool> compiled_lines(const UserCode& code, const UserCode::Source& source,
                                 const CodeLines& lines) {
  std::string marked;
  std::vector<std::pair<std::size_t, std::size_t>> marks_around(1);
  std::size_t mark = 0;
  for (std::size_t at = 0; at < lines.size();) {
    std::size_t end = at + 1;
    while (end < lines.size() && lines[end - 1].ends_with('\\')) {
      ++end;
    }
    const std::size_t before = std::exchange(mark, is_conditional(lines[at]) ? end : mark);
    marks_around.insert(marks_around.end(), end - at, {before, mark});
    for (; at < end; ++at) {
      marked += lines[at] + "\n";
    }
    marked += mark == before ? "" : fmt::format("{}{}\n", kLineMark, mark);
  }
  const ScratchFolder folder;
  const fs::path copy = folder.path() / source.path.filename();
  write_file(copy, marked);
  // A header may depend on what its includer defines, so the copy takes its place there.
  const std::string unit = source.includer.empty() ? source.path.string() : source.includer;
  run_build(
      "a preprocessed copy of " + source.name + " to find its changed lines",
      code.compiler_for(source, Instrumentation::guidance) +
          Arguments{"-Xclang", "-remap-file", "-Xclang", source.path.string() + ";" + copy.string(),
                    "-E", "-P", unit, "-o", folder.path() / "out"});
  const std::string kept = read_file(folder.path() / "out", kLargestSource);
  std::set<std::size_t> kept_marks{0};
  for (std::size_t at = kept.find(kLineMark); at != std::string::npos;
       at = kept.find(kLineMark, at + 1)) {
    kept_marks.insert(std::strtoull(&kept[at + kLineMark.size()], nullptr, 10));
  }
  return mapped(marks_around, [&](const auto& marks) {
    return kept_marks.contains(marks.first) || kept_marks.contains(marks.second);
  });
}

std::vector<std::size_t> with_code(const CodeLines& lines, std::size_t first, std::size_t count) {
  std::vector<std::size_t> numbers;
  for (std::size_t number = first; number < first + count && number <= lines.size(); ++number) {
    if (!trimmed(lines[number - 1]).empty()) {
      numbers.push_back(number);
    }
  }
  return numbers;
}

// Line numbers count from 1, and blank lines are left out.
struct Hunk {
  std::vector<std::size_t> removed;
  std::vector<std::size_t> added;
  /// The new line that stands for the removed ones: the first with code from the hunk's start.
  std::size_t next = 0;
};

std::vector<Hunk> hunks_between(const CodeLines& before, const CodeLines& now) {
  const ScratchFolder folder;
  write_file(folder.path() / "before", joined(before, "\n") + "\n");
  write_file(folder.path() / "now", joined(now, "\n") + "\n");
  const Ending ending =
      run_program({{"diff", "--text", "--ignore-all-space",
                    "--unchanged-group-format=", "--changed-group-format=%df %dn %dF %dN\n",
                    folder.path() / "before", folder.path() / "now"}},
                  std::chrono::minutes(1));
  if (ending.exit_status > 1 || !ending.signal.empty()) {
    throw CheckError("cannot find the changed lines, because the program diff " +
                     ending.describe() + ": " + last_lines(ending.output, 1));
  }
  std::vector<Hunk> hunks;
  std::istringstream numbers(ending.output);
  for (std::size_t old_first = 0, old_count = 0, first = 0, count = 0;
       numbers >> old_first >> old_count >> first >> count;) {
    const std::vector<std::size_t> later = with_code(now, first, now.size());
    hunks.push_back({with_code(before, old_first, old_count), with_code(now, first, count),
                     later.empty() ? now.size() : later.front()});
  }
  return hunks;
}

ChangedFile changes_between(const UserCode& base, const UserCode::Source* old,
                            const UserCode& changed, const UserCode::Source& source) {
  const CodeLines before = old == nullptr ? CodeLines() : lines_of_code(*old);
  const CodeLines now = lines_of_code(source);
  ChangedFile file{source.name};
  if (before == now || now.empty()) {
    return file;
  }
  const std::vector<bool> is_compiled = compiled_lines(changed, source, now);
  std::vector<bool> was_compiled;
  std::map<std::size_t, bool> lines;
  for (const Hunk& hunk : hunks_between(before, now)) {
    for (const std::size_t number : hunk.added) {
      lines.try_emplace(number, is_compiled[number]);
    }
    if (!hunk.removed.empty() && was_compiled.empty()) {
      was_compiled = compiled_lines(base, *old, before);
    }
    // Removed code for another processor is untested here, even if its replacement is compiled.
    const bool is_unseen = std::ranges::any_of(
        hunk.removed, [&](std::size_t number) { return !was_compiled[number]; });
    if (is_unseen || (hunk.added.empty() && !hunk.removed.empty())) {
      lines[hunk.next] = lines.try_emplace(hunk.next, true).first->second && !is_unseen;
    }
  }
  for (const auto& [number, compiled] : lines) {
    (compiled ? file.compiled : file.not_compiled).push_back(number);
  }
  file.edited =
      filtered(edited_lines(before, now), [&](std::size_t line) { return is_compiled[line]; });
  return file;
}

using Tokens = std::vector<std::string>;
// The new name for each old name.
using Renames = std::map<std::string, std::string>;

bool is_word_character(char one) {
  return std::isalnum(static_cast<unsigned char>(one)) != 0 || one == '_';
}

bool is_identifier(const std::string& token) {
  return is_word_character(token[0]) && (token[0] < '0' || token[0] > '9');
}

Tokens tokens_of(std::string_view line) {
  Tokens tokens;
  while (!(line = trimmed(line)).empty()) {
    const auto word =
        static_cast<std::size_t>(std::ranges::find_if_not(line, is_word_character) - line.begin());
    line.remove_prefix(
        tokens.emplace_back(line.substr(0, word > 0 ? word : length_of_token(line, ' '))).size());
  }
  return tokens;
}

// Whether a line declares the name at `at`, as "int a = f(b), c;" declares a and c. This is a guess
// from the shape of the line, which is enough for a ranking.
bool declares(const Tokens& line, std::size_t at) {
  const std::size_t type = line[0] == "for" ? 2 : 0;
  if (at <= type || at + 1 == line.size() || line[at - 1] == "define") {
    return at > 0 && line[at - 1] == "define";
  }
  bool is_in_value = false;
  int depth = 0;
  for (const std::string& token : std::span(line).first(at)) {
    if (token == "=" || token == ";") {
      is_in_value = true;
      depth = 0;
    }
    depth +=
        (is_among(token, {"(", "[", "{"}) ? 1 : 0) - (is_among(token, {")", "]", "}"}) ? 1 : 0);
    is_in_value = is_in_value && (token != "," || depth > 0);
  }
  const bool starts_with_a_type =
      is_identifier(line[type]) &&
      !is_among(line[type], {"return", "else", "do", "goto", "case"}) &&
      (is_identifier(line[type + 1]) || is_among(line[type + 1], {"*", "&"}));
  return starts_with_a_type && !is_in_value &&
         is_among(line[at + 1], {"=", ",", ";", "(", ")", "["});
}

// If two lines differ only in names, adds those that they declare. A name that is only used is not
// renamed: the line now calls another function, or reads another variable.
bool add_renames(const Tokens& before, const Tokens& now, Renames& renames) {
  const bool has_same_shape =
      std::ranges::equal(before, now, [](const auto& one, const auto& other) {
        return one == other || (is_identifier(one) && is_identifier(other));
      });
  for (std::size_t at = 0; has_same_shape && at < now.size(); ++at) {
    if (before[at] != now[at] && declares(before, at)) {
      renames.emplace(before[at], now[at]);
    }
  }
  return has_same_shape;
}

Renames renames_between(const CodeLines& before, const CodeLines& now) {
  Renames renames;
  for (const Hunk& hunk : hunks_between(before, now)) {
    const auto removed =
        mapped(hunk.removed, [&](std::size_t line) { return tokens_of(before[line - 1]); });
    auto unpaired = removed.begin();
    for (const std::size_t line : hunk.added) {
      const Tokens added = tokens_of(now[line - 1]);
      const auto pair = std::find_if(unpaired, removed.end(), [&](const Tokens& old) {
        return add_renames(old, added, renames);
      });
      unpaired = pair == removed.end() ? unpaired : pair + 1;
    }
  }
  return renames;
}

// This is applied to both versions, since other functions may still use an old name.
CodeLines with_new_names(const CodeLines& lines, const Renames& renames) {
  return mapped(lines, [&](const std::string& line) {
    std::string renamed;
    for (const std::string& token : tokens_of(line)) {
      renamed += (renames.contains(token) ? renames.at(token) : token) + " ";
    }
    return renamed;
  });
}

// Two versions of a library are in different folders, so files are paired by the longest common end
// of their paths.
const UserCode::Source* counterpart(const UserCode::Source& source,
                                    const std::vector<UserCode::Source>& others) {
  const UserCode::Source* best = nullptr;
  std::ptrdiff_t longest = 0;
  for (const UserCode::Source& other : others) {
    const std::string& path = other.path.native();
    const std::ptrdiff_t alike =
        std::mismatch(path.rbegin(), path.rend(), source.path.native().rbegin(),
                      source.path.native().rend())
            .first -
        path.rbegin();
    if (other.path.filename() == source.path.filename() && alike > longest) {
      best = &other;
      longest = alike;
    }
  }
  return best;
}

void note_other_changed_files(const UserCode& base, const UserCode& changed, Results& results) {
  const UserCode::Digests before = base.other_files();
  std::vector<std::string> files;
  for (const auto& [file, digest] : changed.other_files()) {
    if (!before.contains(file) || before.at(file) != digest) {
      files.push_back(printable(file));
    }
  }
  if (!files.empty()) {
    results.leave_out(
        "The coverage and the performance of the changes in " + abridged(joined(files, ", "), 200),
        "hllcheck measures only the HyperLogLog source file", false);
  }
}

}  // namespace

CodeLines lines_of_code(std::string_view text) {
  std::string code;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view token =
        rest.substr(0, length_of_token(rest, code.empty() ? ' ' : code.back()));
    rest.remove_prefix(token.size());
    if (!token.starts_with("/*") && !token.starts_with("//")) {
      code += token;
      continue;
    }
    code += ' ';
    // A comment in a macro must not end it.
    for (const std::string_view line : lines_of(token.substr(0, token.rfind('\n') + 1))) {
      code += line.ends_with('\\') ? "\\\n" : "\n";
    }
  }
  const std::vector<std::string_view> lines = lines_of(code);
  return {lines.begin(), lines.end()};
}

CodeLines lines_of_code(const UserCode::Source& source) {
  return lines_of_code(std::string_view(read_file(source.path, kLargestSource)));
}

std::vector<std::size_t> edited_lines(const CodeLines& before, const CodeLines& now) {
  const Renames renames = renames_between(before, now);
  const CodeLines old_code = with_new_names(before, renames);
  const CodeLines new_code = with_new_names(now, renames);
  const auto text_of = [](const CodeLines& code, const std::vector<std::size_t>& lines) {
    return joined(mapped(lines, [&](std::size_t line) { return code[line - 1]; }), "");
  };
  std::vector<std::size_t> edited;
  for (const Hunk& hunk : hunks_between(old_code, new_code)) {
    if (text_of(old_code, hunk.removed) != text_of(new_code, hunk.added)) {
      extend(edited, hunk.added.empty() ? std::vector{hunk.next} : hunk.added);
    }
  }
  return edited;
}

std::vector<ChangedFile> changed_files(const UserCode& base, const UserCode& changed,
                                       Results& results) {
  note_other_changed_files(base, changed, results);
  const std::vector<UserCode::Source> old_sources = base.sources();
  std::vector<ChangedFile> files;
  for (const UserCode::Source& source : changed.sources()) {
    const bool is_only =
        source.includer.empty() && base.units().size() == 1 && changed.units().size() == 1;
    ChangedFile file = changes_between(
        base, is_only ? old_sources.data() : counterpart(source, old_sources), changed, source);
    if (!file.compiled.empty() || !file.not_compiled.empty()) {
      files.push_back(std::move(file));
    }
  }
  return files;
}

void sort_by_coverage(ChangedFile& file, const Coverage& coverage) {
  for (const std::size_t line : file.compiled) {
    if (const std::optional<std::uint64_t> runs = coverage.runs_of(printable(file.name), line)) {
      (*runs > 0 ? file.ran : file.not_run).push_back(line);
    }
  }
}

std::string as_ranges(const std::vector<std::size_t>& numbers) {
  const std::set<std::size_t> all(numbers.begin(), numbers.end());
  std::string text;
  for (const std::size_t number : all) {
    if (!all.contains(number - 1)) {
      text += (text.empty() ? "" : ", ") + std::to_string(number);
    } else if (!all.contains(number + 1)) {
      text += "-" + std::to_string(number);
    }
  }
  return text;
}

}  // namespace hllcheck::fuzz
