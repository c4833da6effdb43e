// What other tools print: llvm-cov's export, and an installer's list of versions.

#include "fuzz/campaign/coverage.hpp"
#include "harness/base/reader_fuzzer.hpp"
#include "harness/target/conda.hpp"

using namespace hllcheck::fuzz;

bool read_fuzzed(std::string_view input) {
  const FileCoverage coverage = read_lcov(input).total;
  require(coverage.covered_lines() <= coverage.lines &&
              coverage.covered_branches() <= coverage.branches,
          "the covered lines and branches do not exceed their totals");
  const std::vector<std::string> versions = versions_listed(input);
  for (const std::string& version : versions) {
    require_printable(version);
    require(std::count(versions.begin(), versions.end(), version) == 1,
            "each version is listed once");
  }
  return coverage.lines > 0 || !versions.empty();
}
