#include "fuzz/campaign/changed_lines.hpp"

#include <fmt/core.h>

#include <sstream>
#include <utility>

#include "harness/base/text.hpp"
#include "harness/compile/server_code.hpp"

namespace hllcheck::fuzz {
namespace {

constexpr std::size_t kLargestSource = std::size_t{256} << 20;
constexpr std::string_view kLineMark = "hllcheck_line_";

using CodeLines = std::vector<std::string>;

// The length of the comment, string or character at the start of `rest`; else 1.
std::size_t length_of_token(std::string_view rest, char before) {
  if (rest.starts_with("/*")) {
    return std::min(rest.find("*/", 2), rest.size() - 2) + 2;
  }
  if (rest.starts_with("//")) {
    return std::min(rest.find('\n'), rest.size());
  }
  // In a number, a quote only parts the digits.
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

// By the number of each line. A mark after each conditional shows whether the preprocessor keeps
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
  run_build("the changed lines of " + source.name,
            code.compiler_for(source, Instrumentation::guidance) +
                Arguments{"-iquote", source.path.parent_path(), "-E", "-P", copy, "-o",
                          folder.path() / "out"});
  const std::string kept = read_file(folder.path() / "out", kLargestSource);
  std::set<std::size_t> kept_marks{0};
  for (std::size_t at = kept.find(kLineMark); at != std::string::npos;
       at = kept.find(kLineMark, at + 1)) {
    kept_marks.insert(std::strtoull(&kept[at + kLineMark.size()], nullptr, 10));
  }
  std::vector<bool> compiled;
  for (const auto& [before, after] : marks_around) {
    compiled.push_back(kept_marks.contains(before) || kept_marks.contains(after));
  }
  return compiled;
}

// Lines count from 1. Where there are none, `first` is that of the line that follows.
struct Hunk {
  std::size_t old_first = 0;
  std::size_t old_count = 0;
  std::size_t first = 0;
  std::size_t count = 0;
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
    throw CheckError("diff " + ending.describe() + ": " + last_lines(ending.output, 1));
  }
  std::vector<Hunk> hunks;
  std::istringstream numbers(ending.output);
  for (Hunk one; numbers >> one.old_first >> one.old_count >> one.first >> one.count;) {
    hunks.push_back(one);
  }
  return hunks;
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
    const std::vector<std::size_t> added = with_code(now, hunk.first, hunk.count);
    const std::vector<std::size_t> removed = with_code(before, hunk.old_first, hunk.old_count);
    for (const std::size_t number : added) {
      lines.try_emplace(number, is_compiled[number]);
    }
    if (removed.empty()) {
      continue;
    }
    if (was_compiled.empty()) {
      was_compiled = compiled_lines(base, *old, before);
    }
    // What takes the place of code for another processor may well be compiled here.
    const bool is_unseen =
        std::ranges::any_of(removed, [&](std::size_t number) { return !was_compiled[number]; });
    if (added.empty() || is_unseen) {
      const std::vector<std::size_t> later = with_code(now, hunk.first, now.size());
      const std::size_t next = later.empty() ? now.size() : later.front();
      lines[next] = lines.try_emplace(next, true).first->second && !is_unseen;
    }
  }
  for (const auto& [number, compiled] : lines) {
    (compiled ? file.compiled : file.not_compiled).push_back(number);
  }
  return file;
}

// Two versions of a library lie in different folders, so its file is the one whose path ends most
// alike.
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
  const auto* before = dynamic_cast<const ServerCode*>(&base);
  const auto* now = dynamic_cast<const ServerCode*>(&changed);
  if (before == nullptr || now == nullptr) {
    return;
  }
  std::vector<std::string> files;
  for (const auto& [file, digest] : now->tree().digests) {
    const auto old = before->tree().digests.find(file);
    if (old == before->tree().digests.end() || old->second != digest) {
      files.push_back(printable(file));
    }
  }
  if (!files.empty()) {
    results.leave_out(
        "Which changed lines ran, and what they cost, in " + abridged(joined(files, ", "), 200),
        "only the HyperLogLog file is measured", false);
  }
}

}  // namespace

std::vector<std::string> lines_of_code(std::string_view text) {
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

std::vector<std::string> lines_of_code(const UserCode::Source& source) {
  return lines_of_code(std::string_view(read_file(source.path, kLargestSource)));
}

std::vector<ChangedFile> changed_files(const UserCode& base, const UserCode& changed,
                                       Results& results) {
  note_other_changed_files(base, changed, results);
  const std::vector<UserCode::Source> old_sources = base.sources();
  std::vector<ChangedFile> files;
  for (const UserCode::Source& source : changed.sources()) {
    const bool is_only = old_sources.size() == 1 && changed.sources().size() == 1;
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
