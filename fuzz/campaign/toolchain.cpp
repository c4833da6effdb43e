#include "fuzz/campaign/toolchain.hpp"

#include <fmt/core.h>

#include "fuzz/campaign/kit_files.hpp"
#include "harness/base/text.hpp"
#include "harness/system/digest.hpp"
#include "harness/system/parallel.hpp"
#include "harness/system/process.hpp"

namespace hllcheck {
namespace {

constexpr const char* kClangAdvice = "On Debian: apt-get install clang libclang-rt-dev llvm";

Ending run_compiler(Arguments command) {
  return run_program({.command = std::move(command),
                      .environment = {"LC_ALL=C", "AFL_QUIET=1", "AFL_DONT_OPTIMIZE=1"}},
                     std::chrono::minutes(15));
}

std::string find_clang() {
  for (int version = 31; version >= 14; --version) {
    const std::string suffix = version == 31 ? "" : "-" + std::to_string(version);
    if (const std::optional<fs::path> found = find_program("clang++" + suffix)) {
      return *found;
    }
  }
  throw CheckError(
      fmt::format("fuzzing needs Clang, and clang++ is not on PATH. {}", kClangAdvice));
}

fs::path unpack_kit() {
  std::string all;
  for (const KitFile& file : kit_files()) {
    all.append(file.path).append(1, '\0').append(file.path.starts_with("corpus/") ? ""
                                                                                  : file.content);
  }
  return cached("fuzz/kit-" + short_digest(all), [](const fs::path& draft) {
    for (const KitFile& file : kit_files()) {
      if (!file.path.starts_with("corpus/")) {
        make_folder((draft / file.path).parent_path());
        write_file(draft / file.path, file.content);
      }
    }
  });
}

}  // namespace

Toolchain::Toolchain(bool needs_afl, Progress& progress)
    : clang_(find_clang()), progress_(progress) {
  versions_ = run_compiler({clang_, "--version"}).output;
  if (needs_afl) {
    afl_clang_ = find_program("afl-clang-fast++").value_or("");
    if (afl_clang_.empty() || !find_program("afl-fuzz")) {
      throw CheckError(
          "--engine afl needs AFL++, and afl-fuzz or afl-clang-fast++ is not on PATH. On Debian: "
          "apt-get install afl++");
    }
  }
  kit_ = unpack_kit();
  const fs::path probe = cached_text(
      "probe.cpp",
      "extern \"C\" int LLVMFuzzerTestOneInput(const char*, unsigned long) { return 0; }\n");
  try {
    static_cast<void>(make("probe", {clang_, "-fsanitize=fuzzer,address,undefined", probe}));
  } catch (const BuildError& error) {
    throw CheckError(
        fmt::format("this Clang cannot link libFuzzer and the sanitizers. {}\nIt says: {}",
                    kClangAdvice, last_lines(error.output, 2)));
  }
}

std::optional<fs::path> Toolchain::llvm_tool(const std::string& name) const {
  return find_program(
      std::string(trimmed(run_compiler({clang_, "-print-prog-name=" + name}).output)));
}

fs::path Toolchain::make(const std::string& file, const Arguments& command) const {
  const auto build = [&](const fs::path& draft) {
    std::call_once(announced_, [&] { progress_.say("Compiling the fuzz targets"); });
    const Ending ending = run_compiler(command + Arguments{"-o", draft / file});
    if (!ending.succeeded()) {
      throw BuildError(
          fmt::format("cannot build {}. The output ends:\n{}", file, last_lines(ending.output, 15)),
          ending.output);
    }
  };
  return cached("fuzz/" + short_digest(versions_ + joined(command, "\n")), build) / file;
}

Arguments Toolchain::objects(const std::vector<Arguments>& commands) const {
  Arguments made(commands.size());
  in_parallel(commands.size(), usable_cores(), [&](std::size_t i) {
    made[i] =
        make(fs::path(commands[i].back()).stem().string() + ".o", commands[i] + Arguments{"-c"});
  });
  return made;
}

fs::path cached_text(const std::string& file, const std::string& text) {
  const auto write = [&](const fs::path& draft) { write_file(draft / file, text); };
  return cached("fuzz/" + short_digest(file + "\n" + text), write) / file;
}

}  // namespace hllcheck
