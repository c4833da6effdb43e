// Line and branch coverage of the code under test, from replaying the corpus.
#pragma once

#include <atomic>
#include <memory>
#include <set>

#include "fuzz/campaign/executables.hpp"

namespace hllcheck::fuzz {

struct FileCoverage {
  std::string name;
  std::size_t lines = 0;
  std::size_t branches = 0;
  /// Numbers of lines. A line stands once for each of its branches that was never taken.
  std::vector<std::size_t> missed_lines;
  std::vector<std::size_t> missed_branches;
  /// How often each line ran. Those that hold no statement are left out.
  std::map<std::size_t, std::uint64_t> runs;
};

struct Coverage {
  /// A tree has one.
  std::vector<FileCoverage> files;
  std::size_t lines = 0;
  std::size_t branches = 0;
  std::size_t covered_lines = 0;
  std::size_t covered_branches = 0;

  /// Nothing for a line that holds no statement.
  [[nodiscard]] std::optional<std::uint64_t> runs_of(const std::string& file,
                                                     std::size_t line) const;
};

/// Reads what `llvm-cov export -format=lcov` prints.
Coverage read_lcov(std::string_view text);

/// For one thread at a time.
class CoverageMeter {
 public:
  explicit CoverageMeter(const Executables& executables);

  /// One that has replayed nothing yet.
  [[nodiscard]] CoverageMeter afresh() const {
    return {executables_, merger_, exporter_, has_hung_};
  }

  /// Whether the code runs in process, and LLVM's tools are installed.
  [[nodiscard]] bool works() const { return merger_ && exporter_; }
  /// An input hung the code. Others would too, so this meter and those made from it then rest.
  [[nodiscard]] bool has_hung() const { return *has_hung_; }
  /// Replays those of the inputs that it has not seen in these circumstances. `settings` are those
  /// of the fuzzers.
  void replay(const FuzzTarget& target, const std::vector<fs::path>& inputs,
              Circumstances circumstances, const Arguments& settings);
  /// Nothing if no input could be replayed, or if one hung.
  [[nodiscard]] std::optional<Coverage> measure() const;

 private:
  CoverageMeter(const Executables& executables, std::optional<fs::path> merger,
                std::optional<fs::path> exporter, std::shared_ptr<std::atomic<bool>> has_hung)
      : executables_(executables),
        merger_(std::move(merger)),
        exporter_(std::move(exporter)),
        has_hung_(std::move(has_hung)) {}

  void replay_batch(std::span<const std::string> inputs, const Arguments& settings);

  const Executables& executables_;
  std::optional<fs::path> merger_;
  std::optional<fs::path> exporter_;
  std::shared_ptr<std::atomic<bool>> has_hung_ = std::make_shared<std::atomic<bool>>(false);
  ScratchFolder profiles_;
  fs::path replayer_;
  std::set<std::pair<std::string, fs::path>> seen_;
};

}  // namespace hllcheck::fuzz
