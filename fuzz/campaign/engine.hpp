// How each engine is started, and how it hands in its inputs when the targets are live.
#pragma once

#include "fuzz/campaign/executables.hpp"
#include "fuzz/runtime/channel.hpp"

namespace hllcheck::fuzz {

struct EngineRun {
  const FuzzTarget& target;
  fs::path corpus;
  /// The folder for the cases that the engine saves, and for its tally.
  fs::path work;
  /// With 0, the corpus is replayed once.
  std::chrono::seconds time{0};
  std::uint64_t seed = 1;
  /// Empty for none.
  fs::path dictionary;
  /// The variables of channel.hpp, except the work folder.
  Arguments settings;
};

Launch engine_launch(const Executables& executables, Engine engine, const EngineRun& run);

/// Empty if the code under test starts inside a fuzzer, and answers there. Otherwise it is
/// what describe_failure() says about the fuzzer.
std::string why_not_in_process(const Executables& executables);

/// How an engine ended, with the important lines of its output.
std::string describe_failure(const Ending& ending);

/// Copies to `kept` the fewest inputs of the corpus that reach all that it reaches.
Launch minimiser_launch(const Executables& executables, const EngineRun& run, const fs::path& kept);

/// The campaign's end of the socket over which a live fuzz target sends its cases.
class Bridge {
 public:
  /// Listens in the folder that the fuzzer will run in.
  explicit Bridge(const fs::path& folder);

  /// Answers cases until the deadline.
  void serve(Deadline deadline,
             const std::function<channel::Outcome(std::string_view text)>& answer);

 private:
  Descriptor listener_;
  /// AFL++ connects again from each new child.
  Descriptor fuzzer_;
  std::string request_;
};

}  // namespace hllcheck::fuzz
