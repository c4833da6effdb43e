// A tree's whole server, built by its own Makefile with ASan.
#pragma once

#include "harness/compile/source_tree.hpp"
#include "harness/compile/user_code.hpp"

namespace hllcheck {

/// Its main() is hllcheck_server_main(). Whoever edits the HyperLogLog file and tries again waits
/// for that one file.
class ServerCode final : public UserCode {
 public:
  /// Builds the rest of the server. Throws CheckError.
  ServerCode(SourceTree tree, const Toolchain& tools);

  [[nodiscard]] fs::path link(const std::string& program, const Arguments& ours,
                              Instrumentation instrumentation) const override;
  [[nodiscard]] fs::path server() const override;
  [[nodiscard]] bool is_library() const override { return false; }
  [[nodiscard]] bool is_plain_c() const override { return !is_cxx(); }
  [[nodiscard]] std::vector<Source> sources() const override;

 private:
  [[nodiscard]] fs::path link_with(const std::string& program, const Arguments& start,
                                   const Arguments& hll_compiler, const Arguments& hll_flags) const;
  /// The arguments that the Makefile gave to a command, but for its output.
  [[nodiscard]] Arguments recorded(const char* file) const;
  [[nodiscard]] bool is_cxx() const { return tree_.hll_file.extension() != ".c"; }

  SourceTree tree_;
  const Toolchain& tools_;
  /// The src folder in which make ran.
  fs::path built_;
};

}  // namespace hllcheck
