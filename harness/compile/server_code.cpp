#include "harness/compile/server_code.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/compile/kit.hpp"
#include "harness/system/digest.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck {
namespace {

constexpr const char* kMakeGoal = "hllcheck-parts";
constexpr std::size_t kLargestMakefile = 1 << 20;

// Clang stops at some of the habits of old C unless it is told to see none.
Arguments without_warnings(bool is_clang) { return {is_clang ? "-Wno-everything" : "-w"}; }

// UBSan is kept from the rest of the server, whose own oddities would be blamed on a case.
Arguments make_settings(const Toolchain& tools) {
  return {"CC=" + joined(tools.c_compiler(), " "), "CXX=" + joined(tools.cxx_compiler(), " "),
          "HLLCHECK_FLAGS=-fsanitize=address -fno-omit-frame-pointer -g1 " +
              without_warnings(tools.c_compiler_is_clang()).front(),
          "HLLCHECK_STRING_FLAGS=-fsanitize=undefined -fno-sanitize=alignment"};
}

}  // namespace

ServerCode::ServerCode(SourceTree tree, const Toolchain& tools)
    : tree_(std::move(tree)), tools_(tools) {
  if (!find_program("make")) {
    throw CheckError("building a source: target needs make. On Debian: apt-get install make");
  }
  const fs::path makefile = kit_folder() / "harness/compile/server.mk";
  const Arguments settings = make_settings(tools);
  const std::string digest = short_digest(tools.identity() + joined(settings, "\n") +
                                          read_file(makefile, kLargestMakefile));
  // It is built where it stays, because a Makefile may use whole paths.
  built_ = cached(fmt::format("builds/{}-{}", tree_.family, digest),
                  [&](const fs::path& draft) { copy_tree(tree_.root, draft); }) /
           "src";
  const FileLock lock(built_ / "hllcheck.lock");
  if (!fs::exists(built_ / kMakeGoal)) {
    tools.progress().say("Building the server of " + tree_.name + " with sanitizers");
    fs::copy_file(makefile, built_ / "hllcheck.mk", fs::copy_options::overwrite_existing);
    run_build("the server of " + tree_.name,
              Arguments{"make", "-C", built_, "-f", "hllcheck.mk",
                        "-j" + std::to_string(usable_cores()), kMakeGoal} +
                  settings);
  }
}

Arguments ServerCode::recorded(const char* file) const {
  const std::string text = read_file(built_ / file, kLargestMakefile);
  const std::vector<std::string_view> lines = lines_of(text);
  return {lines.begin(), lines.end()};
}

fs::path ServerCode::link_with(const std::string& program, const Arguments& start,
                               const Arguments& hll_compiler, const Arguments& hll_flags) const {
  const Arguments hll_object =
      tools_.objects({in_folder(built_) + hll_compiler + recorded("hllcheck-compile.txt") +
                      hll_flags + Arguments{tree_.root / tree_.hll_file}});
  return tools_.make(program,
                     in_folder(built_) + start + hll_object + recorded("hllcheck-link.txt"));
}

fs::path ServerCode::link(const std::string& program, const Arguments& ours,
                          Instrumentation instrumentation) const {
  Arguments flags = without_warnings(true) + flags_for(instrumentation);
  if (instrumentation == Instrumentation::line_coverage) {
    flags.emplace_back("-fno-sanitize=all");
  } else {  // reports name the file as it is in the user's tree, not the copy in the cache
    flags = flags + Arguments{"-fsanitize-undefined-strip-path-components=-2",
                              "-fdebug-compilation-dir=.",
                              "-fdebug-prefix-map=" + tree_.root.string() + "/="};
  }
  return link_with(program, tools_.clang_cxx() + Arguments{kSanitizers} + ours,
                   is_cxx() ? tools_.clang_cxx() : tools_.clang(), flags);
}

// With Clang, it shares its HyperLogLog object file with the fuzzers.
fs::path ServerCode::server() const {
  const Arguments as_main{"-Wl,--defsym=main=hllcheck_server_main"};
  if (tools_.c_compiler_is_clang()) {
    return link("server", as_main, Instrumentation::guidance);
  }
  const Arguments& compiler = is_cxx() ? tools_.cxx_compiler() : tools_.c_compiler();
  return link_with(
      "server", compiler + Arguments{kSanitizers} + as_main, compiler,
      {"-O1", kSanitizers, "-fsanitize=float-cast-overflow", "-fno-sanitize=alignment"});
}

std::vector<UserCode::Source> ServerCode::sources() const {
  return {{tree_.hll_file, tree_.root / tree_.hll_file}};
}

}  // namespace hllcheck
