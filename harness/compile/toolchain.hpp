// The compilers, with everything that they make kept in the cache.
#pragma once

#include <mutex>

#include "harness/system/process.hpp"
#include "harness/system/run_context.hpp"

namespace hllcheck::harness {

using Arguments = std::vector<std::string>;

inline Arguments operator+(Arguments first, const Arguments& second) {
  extend(first, second);
  return first;
}

/// Any thread may use it.
class Toolchain {
 public:
  /// Throws CheckError, which says what to install.
  explicit Toolchain(Progress& progress);

  /// $CC, or else Clang, or else cc. It builds servers.
  [[nodiscard]] const Arguments& c_compiler() const { return c_compiler_; }
  /// The C++ compiler that goes with it.
  [[nodiscard]] Arguments cxx_compiler() const;
  [[nodiscard]] bool c_compiler_is_clang() const { return c_compiler_ == clang_; }

  /// $CC if that is Clang, or else the newest Clang that can link libFuzzer and the sanitizers.
  /// These two throw CheckError if there is none.
  [[nodiscard]] const Arguments& clang() const;
  [[nodiscard]] Arguments clang_cxx() const { return clang() + Arguments{"--driver-mode=g++"}; }
  /// One of LLVM's other programs, of Clang's version; nothing if it is not installed.
  [[nodiscard]] std::optional<fs::path> llvm_tool(const std::string& name) const;

  /// The flag that has Clang use a quicker linker than its usual one, if one is installed.
  [[nodiscard]] static Arguments quick_linker();

  /// It differs between compilers, and between their versions.
  [[nodiscard]] const std::string& identity() const { return identity_; }
  [[nodiscard]] Progress& progress() const { return progress_; }

  /// Runs a compiler with -o `file`, unless it has been run before. The command must change
  /// whenever its inputs do, as it does for those in the cache. Throws CheckError.
  [[nodiscard]] fs::path make(const std::string& file, const Arguments& command) const;
  /// An object file for each command, made in parallel. Each command ends in its source file.
  [[nodiscard]] Arguments objects(const std::vector<Arguments>& commands) const;
  /// The command that compiles a C++ file of the kit, or one that includes such files.
  [[nodiscard]] Arguments kit_command(const fs::path& source, const Arguments& flags = {}) const;

 private:
  void find_clang();
  /// Empty if it can link libFuzzer and the sanitizers.
  [[nodiscard]] std::string why_it_cannot_fuzz(const Arguments& clang) const;

  Arguments c_compiler_;
  Arguments clang_;
  std::string why_no_clang_;
  std::string identity_;
  Progress& progress_;
  mutable std::once_flag announced_;
};

/// The start of a command that runs in `folder`.
inline Arguments in_folder(const fs::path& folder) { return {"env", "-C", folder}; }

/// All of a linker's errors, or else the first error with the few lines that explain it, or else
/// the end of the log. It is safe to show.
std::string first_error_in(std::string_view log);

/// Runs a compiler or make. Throws CheckError, with the first error in its output, if it fails.
void run_build(const std::string& what, const Arguments& command);

/// A source file in the cache that holds this text.
fs::path cached_text(const std::string& file, const std::string& text);

}  // namespace hllcheck::harness
