// Code under test that hllcheck compiles: a server's tree, or a library.
#pragma once

#include <map>

#include "harness/compile/toolchain.hpp"

namespace hllcheck::harness {

inline constexpr const char* kSanitizers = "-fsanitize=address,undefined";

/// What the HyperLogLog code records as it runs.
enum class Instrumentation {
  /// A counter for each branch, which guides a fuzzer, and the sanitizers' checks.
  guidance,
  /// A profile for llvm-cov.
  line_coverage,
  /// MemorySanitizer's checks, which cannot be combined with ASan's.
  initialisation,
  /// The number of LLVM instructions that it has run. They are counted after optimising and
  /// vectorising, so the count is close to a processor's, and the same on every run.
  work
};

/// Clang's flags for a kind of instrumentation.
Arguments flags_for(Instrumentation instrumentation);
/// What a program with such code is linked with.
const char* sanitizers_for(Instrumentation instrumentation);
/// An object file for each command, which has flags_for() and ends in its source file.
Arguments instrumented_objects(const Toolchain& tools, const std::vector<Arguments>& commands,
                               Instrumentation instrumentation);
/// LLVM assembly with added calls of the counting functions in fuzz/runtime/work_meter.cpp.
std::string with_work_counted(std::string_view assembly);

class UserCode {
 public:
  explicit UserCode(const Toolchain& tools) : tools_(tools) {}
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
  [[nodiscard]] const Toolchain& tools() const { return tools_; }

  [[nodiscard]] virtual bool is_library() const = 0;
  /// Whether its HyperLogLog code is known to have no use for C++'s operator new.
  [[nodiscard]] virtual bool is_plain_c() const = 0;

  struct Source {
    /// The name to show.
    std::string name;
    fs::path path;
    /// For a header: the name of a source file that includes it.
    std::string includer;
  };
  /// The files that are instrumented, and then a library's own headers.
  [[nodiscard]] virtual std::vector<Source> sources() const = 0;
  /// The sources that are not headers.
  [[nodiscard]] std::vector<Source> units() const {
    return filtered(sources(), [](const Source& one) { return one.includer.empty(); });
  }
  /// All the headers of a library, with those of the system.
  [[nodiscard]] virtual std::vector<fs::path> included() const { return {}; }
  /// The start of the command that compiles one of those files. The caller appends the file and the
  /// flags for its output.
  [[nodiscard]] virtual Arguments compiler_for(const Source& source,
                                               Instrumentation instrumentation) const = 0;
  using Digests = std::map<std::string, std::string>;
  /// The digest of each file that is built but not instrumented, by its name.
  [[nodiscard]] virtual Digests other_files() const { return {}; }
  /// Archives and object files that are linked as they are.
  [[nodiscard]] virtual std::vector<fs::path> prebuilt() const { return {}; }
  /// The name to show for a file in a stack trace; nothing unless the file is one of the user's
  /// own.
  [[nodiscard]] virtual std::optional<std::string> own_file(const std::string& file) const = 0;
  /// Where a file of that name is, from the working folder.
  [[nodiscard]] virtual fs::path users_path(const std::string& name) const { return name; }

 protected:
  const Toolchain& tools_;
};

/// Builds the tree of a source: target, except its HyperLogLog file. Throws InputError or
/// CheckError.
std::unique_ptr<UserCode> open_server_code(const std::string& name, const Toolchain& tools);

inline constexpr std::string_view kLibraryPrefix = "library:";
/// `arguments` are for the compiler, in the working folder. Throws InputError.
std::unique_ptr<UserCode> open_library_code(const Arguments& arguments, const Toolchain& tools);

}  // namespace hllcheck::harness
