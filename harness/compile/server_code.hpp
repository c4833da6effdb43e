// A tree's whole server, built by its own Makefile with ASan.
#pragma once

#include "harness/compile/source_tree.hpp"
#include "harness/compile/user_code.hpp"

namespace hllcheck::harness {

/// Its main() is hllcheck_server_main(). Whoever edits the HyperLogLog file and tries again waits
/// for that one file.
class ServerCode final : public UserCode {
 public:
  /// Builds the rest of the server. Throws CheckError.
  ServerCode(SourceTree tree, const Toolchain& tools);

  [[nodiscard]] fs::path link(const std::string& program, const Arguments& ours,
                              Instrumentation instrumentation) const override;
  [[nodiscard]] fs::path server() const override;
  [[nodiscard]] fs::path server_for_initialisation() const override;
  [[nodiscard]] const Toolchain& tools() const override { return tools_; }
  [[nodiscard]] bool is_library() const override { return false; }
  [[nodiscard]] bool is_plain_c() const override { return !is_cxx(); }
  [[nodiscard]] std::vector<Source> sources() const override;
  [[nodiscard]] Arguments compiler_for(const Source& source,
                                       Instrumentation instrumentation) const override;
  [[nodiscard]] std::optional<std::string> own_file(const std::string& file) const override;
  [[nodiscard]] fs::path users_path(const std::string& name) const override;
  [[nodiscard]] const SourceTree& tree() const { return tree_; }

 private:
  /// The src folder in which make built the rest of the server to go with such code.
  [[nodiscard]] fs::path parts_for(Instrumentation instrumentation) const;
  [[nodiscard]] bool is_cxx() const { return tree_.hll_file.extension() != ".c"; }

  SourceTree tree_;
  const Toolchain& tools_;
  fs::path parts_with_asan_;
};

}  // namespace hllcheck::harness
