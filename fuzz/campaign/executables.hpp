// What each of a campaign's executables is made of.
#pragma once

#include <map>

#include "fuzz/targets/fuzz_target.hpp"
#include "harness/compile/user_code.hpp"

namespace hllcheck::fuzz {

enum class Engine { libfuzzer, afl };

inline constexpr std::array kEngines{Engine::libfuzzer, Engine::afl};

inline std::string_view name(Engine engine) { return engine == Engine::afl ? "afl" : "libfuzzer"; }

/// Returns the engine if it is installed. Otherwise throws CheckError, which says what to install.
Engine installed(Engine engine);

/// Each is built when it is first asked for, by any thread. All throw CheckError.
class Executables {
 public:
  /// With `code`, cases run in the fuzzer's process; without, on the campaign's live servers.
  Executables(const Toolchain& tools, const UserCode* code) : tools_(tools), code_(code) {}

  [[nodiscard]] const Toolchain& tools() const { return tools_; }
  [[nodiscard]] const UserCode* code() const { return code_; }
  [[nodiscard]] bool in_process() const { return code_ != nullptr; }

  [[nodiscard]] fs::path fuzzer(const FuzzTarget& target, Engine engine) const;
  /// The library that AFL++ loads for a target with a search space.
  [[nodiscard]] fs::path afl_mutator(const FuzzTarget& target) const;
  /// Replays inputs for llvm-cov. It needs the code.
  [[nodiscard]] fs::path coverage_replayer(const FuzzTarget& target) const;
  /// The program of fuzz/runtime/work_meter.cpp. It needs the code.
  [[nodiscard]] fs::path work_meter() const;

 private:
  using Sources = std::vector<fs::path>;

  [[nodiscard]] Arguments objects(const Sources& sources, const Arguments& flags = {}) const;
  /// The object files that run cases on the code under test, and those of `more`.
  [[nodiscard]] Arguments in_process_objects(Sources more, bool uses_plain_new) const;
  [[nodiscard]] fs::path link_fuzzer(const FuzzTarget& target, Engine engine) const;
  /// A program is linked once, and gets a name for each target that it serves.
  fs::path named(const std::string& file, const std::string& kind,
                 const std::function<fs::path()>& link) const;

  const Toolchain& tools_;
  const UserCode* code_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, fs::path> linked_;
};

/// What a program that talks prints, until it ends, the deadline passes, or the text ends in
/// `last`.
std::string read_output(const Process& program, Deadline deadline, std::optional<char> last = {});

}  // namespace hllcheck::fuzz
