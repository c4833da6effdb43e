#include "harness/compile/toolchain.hpp"

#include <fmt/format.h>

#include <iterator>
#include <map>
#include <sstream>

#include "harness/base/text.hpp"
#include "harness/compile/kit.hpp"
#include "harness/system/digest.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck::harness {
namespace {

constexpr const char* kClangAdvice =
    "Install Clang with libFuzzer and the sanitizers. On Debian, the packages are clang, "
    "libclang-rt-dev and llvm";
constexpr int kOldestClang = 14;
constexpr int kNewestClang = 40;

// The user's own flags would end up in some parts of a tree and not in others.
Ending run_compiler(Arguments command) {
  return run_program(
      {.command = std::move(command),
       .environment = {"LC_ALL=C", "MAKEFLAGS=", "CFLAGS=", "CXXFLAGS=", "LDFLAGS="}},
      std::chrono::minutes(60));
}

// The variable is read as make reads it: an optional launcher, a program, and its flags.
Arguments compiler_named_by(const char* variable) {
  std::istringstream words(environment(variable));
  Arguments command{std::istream_iterator<std::string>(words), {}};
  if (!command.empty()) {
    const std::optional<fs::path> program = find_program(command.front());
    if (!program) {
      throw CheckError(
          fmt::format("the environment variable {} is set to {}, which is not an executable "
                      "program. Set it to a compiler, or unset it",
                      variable, quote(command.front())));
    }
    command.front() = *program;
  }
  return command;
}

// Clang takes tens of milliseconds to start, so a compiler is asked each question only once.
std::string answer_of(const Arguments& compiler, const std::string& question) {
  static std::mutex mutex;
  static std::map<Arguments, std::string> answers;
  const Arguments command = compiler + Arguments{question};
  const std::lock_guard lock(mutex);
  if (!answers.contains(command)) {
    answers.emplace(command, run_compiler(command).output);
  }
  return answers.at(command);
}

std::string version_of(const Arguments& compiler) { return answer_of(compiler, "--version"); }

// Newest first, since new trees need new compilers.
std::vector<Arguments> installed_clangs() {
  std::vector<std::pair<long, std::string>> found;
  for (int version = kOldestClang; version <= kNewestClang; ++version) {
    if (const std::optional<fs::path> program = find_program(fmt::format("clang-{}", version))) {
      found.emplace_back(version, *program);
    }
  }
  if (const std::optional<fs::path> program = find_program("clang")) {
    const std::string version = answer_of({*program}, "-dumpversion");
    found.emplace_back(std::strtol(version.c_str(), nullptr, 10), *program);
  }
  std::sort(found.rbegin(), found.rend());
  return mapped(found, [](const auto& one) { return Arguments{one.second}; });
}

// Unlike -march=native, these flags differ between processors, so machines can share a cache.
Arguments vector_flags() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) {
    return {"-mavx2"};
  }
#endif
  return {};
}

}  // namespace

Toolchain::Toolchain(Progress& progress)
    : c_compiler_(compiler_named_by("CC")), progress_(progress) {
  find_clang();
  if (c_compiler_.empty()) {
    c_compiler_ = clang_.empty() && find_program("cc") ? Arguments{*find_program("cc")} : clang();
  }
  identity_ = joined(c_compiler_, " ") + version_of(c_compiler_) +
              (clang_.empty() || c_compiler_is_clang() ? "" : version_of(clang_));
}

void Toolchain::find_clang() {
  const bool is_named =
      !c_compiler_.empty() && version_of(c_compiler_).find("clang") != std::string::npos;
  why_no_clang_ = "clang is not on PATH";
  for (const Arguments& candidate :
       is_named ? std::vector<Arguments>{c_compiler_} : installed_clangs()) {
    why_no_clang_ = why_it_cannot_fuzz(candidate);
    if (why_no_clang_.empty()) {
      clang_ = candidate;
      return;
    }
  }
}

std::string Toolchain::why_it_cannot_fuzz(const Arguments& clang) const {
  const Arguments command =
      clang + Arguments{"--driver-mode=g++", "-fsanitize=fuzzer,address,undefined",
                        cached_text("probe.cpp",
                                    "extern \"C\" int LLVMFuzzerTestOneInput(const char*, "
                                    "unsigned long) { return 0; }\n")};
  const fs::path mark = cache_folder() / "fuzz" /
                        ("works-" + short_digest(version_of(clang) + joined(command, "\n")));
  if (!fs::exists(mark)) {
    if (const Ending ending = run_compiler(command); !ending.succeeded()) {
      return fmt::format("{} cannot link libFuzzer and the sanitizers ({})", clang.front(),
                         last_lines(first_error_in(ending.output), 1));
    }
    write_file(mark, "");
  }
  return "";
}

const Arguments& Toolchain::clang() const {
  if (clang_.empty()) {
    throw CheckError(fmt::format("hllcheck needs Clang to compile the code, but {}. {}",
                                 why_no_clang_, kClangAdvice));
  }
  return clang_;
}

Arguments Toolchain::cxx_compiler() const {
  if (c_compiler_is_clang()) {
    return clang_cxx();
  }
  const Arguments named = compiler_named_by("CXX");
  return named.empty() ? Arguments{"c++"} : named;
}

std::optional<fs::path> Toolchain::llvm_tool(const std::string& name) const {
  return find_program(std::string(trimmed(answer_of(clang(), "-print-prog-name=" + name))));
}

Arguments Toolchain::quick_linker() {
  return find_program("ld.lld") ? Arguments{"-fuse-ld=lld"} : Arguments{};
}

fs::path Toolchain::make(const std::string& file, const Arguments& command) const {
  const auto build = [&](const fs::path& folder) {
    std::call_once(announced_, [&] { progress_.say("Compiling with sanitizers"); });
    run_build(contains(file, '.') ? file : "the " + file, command + Arguments{"-o", folder / file});
  };
  return cached("fuzz/" + short_digest(identity_ + joined(command, "\n")), build) / file;
}

Arguments Toolchain::objects(const std::vector<Arguments>& commands) const {
  Arguments made(commands.size());
  in_parallel(commands.size(), usable_cores(), [&](std::size_t i) {
    made[i] =
        make(fs::path(commands[i].back()).stem().string() + ".o", commands[i] + Arguments{"-c"});
  });
  return made;
}

Arguments Toolchain::kit_command(const fs::path& source, const Arguments& flags) const {
  const fs::path& kit = kit_folder();
  return clang_cxx() + Arguments{"-std=c++20", "-O2", "-g1", "-fPIC",       "-ffp-contract=off",
                                 "-I",         kit,   "-I",  kit / "oracle"} +
         vector_flags() + flags + Arguments{kit / source};
}

void run_build(const std::string& what, const Arguments& command) {
  if (const Ending ending = run_compiler(command); !ending.succeeded()) {
    const std::string error = first_error_in(ending.output);
    const char* advice =
        starts_with_any(error, {"undefined reference", "undefined symbol"})
            ? " Check that the target includes every source file and library that the code needs."
            : "";
    throw CheckError(
        fmt::format("cannot build {}.{} The build reported:\n{}", what, advice, error));
  }
}

fs::path cached_text(const std::string& file, const std::string& text) {
  const auto write = [&](const fs::path& folder) { write_file(folder / file, text); };
  return cached("fuzz/" + short_digest(file + "\n" + text), write) / file;
}

}  // namespace hllcheck::harness
