// Line and branch coverage of a tree's HyperLogLog code, from replaying the corpus.
#pragma once

#include <set>

#include "fuzz/campaign/executables.hpp"

namespace hllcheck {

struct Coverage {
  std::size_t lines = 0;
  std::size_t branches = 0;
  /// Numbers of lines. A line stands once for each of its branches that was never taken.
  std::vector<std::size_t> missed_lines;
  std::vector<std::size_t> missed_branches;

  [[nodiscard]] std::size_t covered_lines() const { return lines - missed_lines.size(); }
  [[nodiscard]] std::size_t covered_branches() const { return branches - missed_branches.size(); }
};

/// Reads what `llvm-cov export -format=lcov` prints for one file.
Coverage read_lcov(std::string_view text);

/// For one thread at a time.
class CoverageMeter {
 public:
  explicit CoverageMeter(const Executables& executables);

  /// Whether there is a tree, and LLVM's tools are installed.
  [[nodiscard]] bool works() const { return merger_ && exporter_; }
  /// Replays those of the inputs that it has not seen. `settings` are those of the fuzzers.
  void replay(const FuzzTarget& target, const std::vector<fs::path>& inputs,
              const Arguments& settings);
  /// Nothing if no input could be replayed.
  [[nodiscard]] std::optional<Coverage> measure() const;

 private:
  void replay_batch(std::span<const std::string> inputs, const Arguments& settings);

  const Executables& executables_;
  std::optional<fs::path> merger_;
  std::optional<fs::path> exporter_;
  ScratchFolder profiles_;
  fs::path replayer_;
  std::set<fs::path> seen_;
};

}  // namespace hllcheck
