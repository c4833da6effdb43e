// Code under test that hllcheck compiles: a server's tree, or a library.
#pragma once

#include "harness/compile/toolchain.hpp"

namespace hllcheck {

inline constexpr const char* kSanitizers = "-fsanitize=address,undefined";

/// What the HyperLogLog code records as it runs.
enum class Instrumentation {
  /// A counter for each branch, which guides a fuzzer, and the sanitizers' checks.
  guidance,
  /// A profile for llvm-cov.
  line_coverage
};

/// For Clang.
inline Arguments flags_for(Instrumentation instrumentation) {
  if (instrumentation == Instrumentation::line_coverage) {
    return {"-g1", "-O1", "-fprofile-instr-generate", "-fcoverage-mapping"};
  }
  // Hashes read unaligned words on purpose. Tracing comparisons would make each loop over the
  // registers four times slower. A chain of conditions must stay a chain of branches, or a fuzzer
  // cannot tell that it has met some of them.
  return {"-g1",
          "-O2",
          "-fno-omit-frame-pointer",
          "-fsanitize=address,undefined,fuzzer-no-link",
          "-fno-sanitize=alignment",
          "-fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth",
          "-mllvm",
          "-simplifycfg-branch-fold-threshold=0"};
}

class UserCode {
 public:
  UserCode() = default;
  UserCode(const UserCode&) = delete;
  UserCode& operator=(const UserCode&) = delete;
  virtual ~UserCode() = default;

  /// Links it with `ours`, which are flags and object files. Throws CheckError.
  [[nodiscard]] virtual fs::path link(const std::string& program, const Arguments& ours,
                                      Instrumentation instrumentation) const = 0;
  /// A program that takes redis-server's --unixsocket and --port, and runs this code with
  /// sanitizers.
  [[nodiscard]] virtual fs::path server() const = 0;

  [[nodiscard]] virtual bool is_library() const = 0;
  /// Whether its HyperLogLog code is known to have no use for C++'s operator new.
  [[nodiscard]] virtual bool is_plain_c() const = 0;

  struct Source {
    /// For people.
    std::string name;
    fs::path path;
  };
  /// The files that are instrumented.
  [[nodiscard]] virtual std::vector<Source> sources() const = 0;
};

}  // namespace hllcheck
