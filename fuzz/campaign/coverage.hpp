// Line and branch coverage of the code under test, from replaying the corpus.
#pragma once

#include <atomic>
#include <set>

#include "fuzz/campaign/executables.hpp"

namespace hllcheck::fuzz {

struct FileCoverage {
  std::string name;
  std::size_t lines = 0;
  std::size_t branches = 0;
  /// Line numbers. A line is listed once for each of its branches that was never taken.
  std::vector<std::size_t> missed_lines;
  std::vector<std::size_t> missed_branches;
  /// How often each line ran. Lines that hold no statement are left out.
  std::map<std::size_t, std::uint64_t> runs;

  [[nodiscard]] std::size_t covered_lines() const { return lines - missed_lines.size(); }
  [[nodiscard]] std::size_t covered_branches() const { return branches - missed_branches.size(); }
};

struct Coverage {
  /// For a tree, only its HyperLogLog file.
  std::vector<FileCoverage> files;
  /// The sum of all files, without `runs`.
  FileCoverage total;

  /// Nothing for a line that holds no statement.
  [[nodiscard]] std::optional<std::uint64_t> runs_of(const std::string& file,
                                                     std::size_t line) const;
};

/// Reads what `llvm-cov export -format=lcov` prints.
Coverage read_lcov(std::string_view text);

/// replay() and measure() are for one thread at a time.
class CoverageMeter {
 public:
  explicit CoverageMeter(const Executables& executables);

  /// Whether the code runs in process, and LLVM's tools are installed.
  [[nodiscard]] bool works() const { return merger_ && exporter_; }
  /// Whether an input hung the code. Other inputs would too, so nothing more is measured.
  [[nodiscard]] bool has_hung() const { return has_hung_; }
  /// Compiles what the other calls would have to wait for.
  void build() const;
  /// Replays the inputs that it has not yet seen in these circumstances. `settings` are the
  /// variables that the fuzzers get.
  void replay(const FuzzTarget& target, const std::vector<fs::path>& inputs,
              Circumstances circumstances, const Arguments& settings);
  /// What all replays so far have covered. Nothing if no input could be replayed, or if one hung.
  [[nodiscard]] std::optional<Coverage> measure() const { return measure(profiles_); }
  /// What just these cases cover. They do not count towards measure().
  [[nodiscard]] std::optional<Coverage> coverage_of(std::span<const Case> cases);

 private:
  [[nodiscard]] fs::path case_replayer() const;
  void replay_into(const ScratchFolder& profiles, const fs::path& replayer,
                   std::span<const std::string> inputs, const Arguments& settings);
  [[nodiscard]] std::optional<Coverage> measure(const ScratchFolder& profiles) const;

  const Executables& executables_;
  std::optional<fs::path> merger_;
  std::optional<fs::path> exporter_;
  std::atomic<bool> has_hung_ = false;
  ScratchFolder profiles_;
  std::set<std::pair<std::string, fs::path>> seen_;
};

}  // namespace hllcheck::fuzz
