// Code under test that hllcheck compiles: a server's tree, or a library.
#pragma once

#include "harness/compile/toolchain.hpp"

namespace hllcheck::harness {

inline constexpr const char* kSanitizers = "-fsanitize=address,undefined";

/// What the HyperLogLog code records as it runs.
enum class Instrumentation {
  /// A counter for each branch, which guides a fuzzer, and the sanitizers' checks.
  guidance,
  /// A profile for llvm-cov.
  line_coverage,
  /// MemorySanitizer's checks, which cannot be had together with ASan's.
  initialisation,
  /// The number of instructions that it has run.
  work
};

/// For Clang.
Arguments flags_for(Instrumentation instrumentation);
/// What a program with such code is linked with.
const char* sanitizers_for(Instrumentation instrumentation);
/// An object file for each command, which has flags_for() and ends in its source file.
Arguments instrumented_objects(const Toolchain& tools, const std::vector<Arguments>& commands,
                               Instrumentation instrumentation);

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
  /// The same with MemorySanitizer. Throws Untestable if that would raise false alarms.
  [[nodiscard]] virtual fs::path server_for_initialisation() const = 0;
  [[nodiscard]] virtual const Toolchain& tools() const = 0;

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
  /// It compiles the file whose name is appended as one of those, and writes what further flags
  /// say.
  [[nodiscard]] virtual Arguments compiler_for(const Source& source,
                                               Instrumentation instrumentation) const = 0;
  /// Archives and object files that are linked as they are.
  [[nodiscard]] virtual std::vector<fs::path> prebuilt() const { return {}; }
  /// The name for people of a file that a stack names; nothing unless it is one of the user's own.
  [[nodiscard]] virtual std::optional<std::string> own_file(const std::string& file) const = 0;
  /// Where a file of that name is, from the working folder.
  [[nodiscard]] virtual fs::path users_path(const std::string& name) const { return name; }
};

}  // namespace hllcheck::harness
