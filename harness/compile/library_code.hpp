// A library that defines the functions of hllcheck/library.h.
#pragma once

#include "harness/compile/user_code.hpp"

namespace hllcheck::harness {

inline constexpr std::string_view kLibraryPrefix = "library:";

class LibraryCode final : public UserCode {
 public:
  /// `arguments` are for the compiler, in the working folder. Throws InputError.
  LibraryCode(const Arguments& arguments, const Toolchain& tools);

  [[nodiscard]] fs::path link(const std::string& program, const Arguments& ours,
                              Instrumentation instrumentation) const override;
  [[nodiscard]] fs::path server() const override;
  [[nodiscard]] fs::path server_for_initialisation() const override;
  [[nodiscard]] const Toolchain& tools() const override { return tools_; }
  [[nodiscard]] bool is_library() const override { return true; }
  /// An archive may hold anything.
  [[nodiscard]] bool is_plain_c() const override { return false; }
  [[nodiscard]] std::vector<Source> sources() const override;
  [[nodiscard]] Arguments compiler_for(const Source& source,
                                       Instrumentation instrumentation) const override;
  [[nodiscard]] std::vector<fs::path> prebuilt() const override;
  [[nodiscard]] std::optional<std::string> own_file(const std::string& file) const override;

 private:
  [[nodiscard]] Arguments compile_command(const std::string& source,
                                          Instrumentation instrumentation) const;
  [[nodiscard]] Arguments objects(Instrumentation instrumentation) const;

  const Toolchain& tools_;
  fs::path folder_ = fs::current_path();
  Arguments sources_;
  /// Flags, archives and object files. Each command takes what it needs of them.
  Arguments others_;
};

}  // namespace hllcheck::harness
