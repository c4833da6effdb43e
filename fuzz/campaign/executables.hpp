// What each of a campaign's executables is made of.
#pragma once

#include <map>

#include "fuzz/targets/fuzz_target.hpp"
#include "harness/compile/user_code.hpp"

namespace hllcheck::fuzz {

enum class Engine { libfuzzer, afl };

inline constexpr std::array kEngines{Engine::libfuzzer, Engine::afl};

inline std::string_view name(Engine engine) { return engine == Engine::afl ? "afl" : "libfuzzer"; }

/// Throws CheckError, which says what to install.
void require_installed(Engine engine);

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
  /// It needs the code.
  [[nodiscard]] fs::path coverage_replayer(const FuzzTarget& target) const;
  /// The program of fuzz/runtime/work_meter.cpp. It needs the code.
  [[nodiscard]] fs::path work_meter() const;

 private:
  using Sources = std::vector<const char*>;

  [[nodiscard]] Arguments objects(const Sources& sources, const Arguments& flags = {}) const;
  [[nodiscard]] Arguments objects_of_every_program() const;
  [[nodiscard]] Sources in_process_sources() const;
  [[nodiscard]] fs::path link_fuzzer(const FuzzTarget& target, Engine engine) const;
  /// A program is linked once, and gets a name for each target that it serves.
  fs::path named(const std::string& file, const std::string& kind,
                 const std::function<fs::path()>& link) const;

  const Toolchain& tools_;
  const UserCode* code_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, fs::path> linked_;
};

}  // namespace hllcheck::fuzz
