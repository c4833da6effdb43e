// Clang and AFL++, with everything that they make kept in the cache.
#pragma once

#include "harness/system/files.hpp"
#include "harness/system/progress.hpp"

namespace hllcheck {

using Arguments = std::vector<std::string>;

inline Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// A compiler or linker failed.
struct BuildError : CheckError {
  BuildError(const std::string& message, std::string whole_output)
      : CheckError(message), output(std::move(whole_output)) {}
  std::string output;
};

/// Any thread may use it.
class Toolchain {
 public:
  /// Throws CheckError, which says what to install.
  Toolchain(bool needs_afl, Progress& progress);

  /// The program that compiles C and C++ for an engine, or for none.
  [[nodiscard]] const std::string& clang() const { return clang_; }
  [[nodiscard]] const std::string& afl_clang() const { return afl_clang_; }
  /// One of LLVM's other programs, of Clang's version; nothing if it is not installed.
  [[nodiscard]] std::optional<fs::path> llvm_tool(const std::string& name) const;
  /// The folder of kit_files().
  [[nodiscard]] const fs::path& kit() const { return kit_; }

  /// Runs a compiler with -o `file`, unless it has been run before. The paths of its inputs must
  /// depend on their content, as those in the cache do. Throws BuildError.
  [[nodiscard]] fs::path make(const std::string& file, const Arguments& command) const;
  /// An object file for each command, made side by side.
  [[nodiscard]] Arguments objects(const std::vector<Arguments>& commands) const;

 private:
  std::string clang_;
  std::string afl_clang_;
  std::string versions_;
  fs::path kit_;
  Progress& progress_;
  mutable std::once_flag announced_;
};

/// A source file in the cache that holds this text.
fs::path cached_text(const std::string& file, const std::string& text);

}  // namespace hllcheck
