// The lines that a change has touched, and what became of them in a campaign.
#pragma once

#include "fuzz/campaign/coverage.hpp"
#include "harness/triage/results.hpp"

namespace hllcheck::fuzz {

/// Comments and blanks are no change. Where lines were only removed, the next one counts.
struct ChangedFile {
  std::string name;
  /// The changed lines that the preprocessor keeps on this machine, and those that it drops.
  std::vector<std::size_t> compiled;
  std::vector<std::size_t> not_compiled;
  /// The compiled ones, by whether they ran. A line that holds no statement is in neither list.
  std::vector<std::size_t> ran;
  std::vector<std::size_t> not_run;
  /// The compiled lines among edited_lines(). Only these can change what the code does.
  std::vector<std::size_t> edited;
};

/// Compares the instrumented files. Other files that differ are listed in `results` as not tested.
/// Throws CheckError.
std::vector<ChangedFile> changed_files(const UserCode& base, const UserCode& changed,
                                       Results& results);

void sort_by_coverage(ChangedFile& file, const Coverage& coverage);

/// A source file's lines, with blanks for its comments.
using CodeLines = std::vector<std::string>;
CodeLines lines_of_code(std::string_view text);
CodeLines lines_of_code(const UserCode::Source& source);

/// The changed lines, without those in which only the layout differs, or only the name of something
/// that the file declares. Throws CheckError.
std::vector<std::size_t> edited_lines(const CodeLines& before, const CodeLines& now);

/// "3, 7-9"
std::string as_ranges(const std::vector<std::size_t>& numbers);

}  // namespace hllcheck::fuzz
