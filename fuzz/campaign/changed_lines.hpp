// The lines that a change has touched, and what became of them in a campaign.
#pragma once

#include "fuzz/campaign/coverage.hpp"
#include "harness/triage/results.hpp"

namespace hllcheck::fuzz {

/// Comments and blanks are no change. Where lines were only removed, the next one counts.
struct ChangedFile {
  std::string name;
  /// Those that the preprocessor keeps here, and the others.
  std::vector<std::size_t> compiled;
  std::vector<std::size_t> not_compiled;
  /// Of those that are compiled. One that holds no statement is in neither.
  std::vector<std::size_t> ran;
  std::vector<std::size_t> not_run;
};

/// Of the files that are instrumented; others that differ are listed in `results` as not tested.
/// Throws CheckError.
std::vector<ChangedFile> changed_files(const UserCode& base, const UserCode& changed,
                                       Results& results);

void sort_by_coverage(ChangedFile& file, const Coverage& coverage);

/// A source file's lines, with blanks for its comments.
std::vector<std::string> lines_of_code(std::string_view text);
std::vector<std::string> lines_of_code(const UserCode::Source& source);

/// "3, 7-9"
std::string as_ranges(const std::vector<std::size_t>& numbers);

}  // namespace hllcheck::fuzz
