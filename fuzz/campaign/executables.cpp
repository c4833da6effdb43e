#include "fuzz/campaign/executables.hpp"

#include <set>

#include "harness/base/text.hpp"
#include "harness/system/process.hpp"

namespace hllcheck {
namespace {

constexpr const char* kSanitizers = "-fsanitize=address,undefined";

// A compiler and the flags that say how it instruments.
Arguments guided_by(const Toolchain& tools, Engine engine) {
  if (engine == Engine::afl) {
    return {tools.afl_clang()};
  }
  // Tracing comparisons would make each loop over the registers four times slower.
  return {tools.clang(), "-fsanitize-coverage=inline-8bit-counters,pc-table"};
}

Arguments ours(const Toolchain& tools, const Arguments& compiler, const std::string& source) {
  return compiler + Arguments{"-std=c++20",
                              "-O2",
                              "-g1",
                              "-fPIC",
                              "-ffp-contract=off",
                              "-I",
                              tools.kit(),
                              "-I",
                              tools.kit() / "oracle",
                              tools.kit() / "fuzz" / source};
}

std::vector<Arguments> uninstrumented(const Toolchain& tools,
                                      std::initializer_list<const char*> sources) {
  std::vector<Arguments> commands;
  for (const char* source : sources) {
    commands.push_back(ours(tools, {tools.clang()}, source));
  }
  return commands;
}

// The stand-ins are not what is fuzzed, so `compiler` instruments only the tree's own two files.
void add_tree(std::vector<Arguments>& commands, const Toolchain& tools, const SourceTree& tree,
              const Arguments& compiler, const Arguments& checks) {
  Arguments flags{"-x",
                  "c",
                  "-fno-sanitize=alignment",
                  "-std=gnu11",
                  "-O2",
                  "-g1",
                  "-w",
                  "-fno-strict-aliasing",
                  "-fno-omit-frame-pointer",
                  "-DREDIS_STATIC=",
                  "-DSERVER_STATIC=",
                  "-I",
                  tree.root / "src"};
  for (const char* dependency :
       {"lua/src", "hiredis", "hdr_histogram", "fpconv", "fast_float", "xxhash"}) {
    flags = flags + Arguments{"-I", tree.root / "deps" / dependency};
  }
  for (const char* file : {"hyperloglog.c", "sds.c"}) {
    commands.push_back(compiler + checks + flags + Arguments{tree.root / "src" / file});
  }
  const Arguments plain = Arguments{tools.clang()} + flags;
  commands.push_back(plain + Arguments{tree.root / "src/zmalloc.c"});
  commands.push_back(plain +
                     Arguments{"-I", tools.kit(), tools.kit() / "fuzz/standins/standins.c"});
  commands.push_back(ours(tools, {tools.clang()}, "standins/tree_server.cpp"));
}

std::string name_source(const FuzzTarget& target) {
  return cached_text(
      "name.cpp", "extern \"C\" const char hllcheck_target_name[] = " + quote(target.name) + ";\n");
}

}  // namespace

fs::path Executables::fuzzer(const FuzzTarget& target, Engine engine) const {
  const Arguments guided = guided_by(tools, engine);
  std::vector<Arguments> parts = uninstrumented(tools, {"units/targets.cpp", "runtime/body.cpp"});
  if (target.read != nullptr) {
    for (const char* unit : {"units/core.cpp", "units/oracle.cpp"}) {
      parts.push_back(
          ours(tools, guided + Arguments{kSanitizers, "-fno-sanitize-recover=all"}, unit));
    }
    parts.push_back(ours(tools, {tools.clang()}, "runtime/live.cpp"));
  } else if (tree) {
    for (const char* source : {"units/core.cpp", "units/oracle.cpp", "runtime/in_process.cpp",
                               "runtime/plain_new.cpp"}) {
      parts.push_back(ours(tools, {tools.clang()}, source));
    }
    add_tree(parts, tools, *tree, guided, {kSanitizers});
  } else {
    parts.push_back(ours(tools, {tools.clang()}, "units/core.cpp"));
    for (const char* source : {"units/oracle.cpp", "runtime/live.cpp"}) {
      parts.push_back(ours(tools, guided, source));
    }
  }
  if (engine == Engine::libfuzzer && target.focus != nullptr) {
    parts.push_back(ours(tools, {tools.clang()}, "runtime/libfuzzer_mutator.cpp"));
  }
  // AFL++'s compiler links its own driver, which is persistent, in libFuzzer's place.
  Arguments link{guided.front(), "-fsanitize=fuzzer", name_source(target)};
  if (tree || target.read != nullptr) {
    link.emplace_back(kSanitizers);
  }
  return tools.make(std::string(target.name), link + tools.objects(parts));
}

fs::path Executables::afl_mutator(const FuzzTarget& target) const {
  const Arguments objects =
      tools.objects(uninstrumented(tools, {"units/targets.cpp", "units/core.cpp",
                                           "units/oracle.cpp", "runtime/afl_mutator.cpp"}));
  return tools.make("mutator.so",
                    Arguments{tools.clang(), "-shared", "-fPIC", name_source(target)} + objects);
}

fs::path Executables::stand_in_server() const {
  std::vector<Arguments> parts =
      uninstrumented(tools, {"units/core.cpp", "units/oracle.cpp", "standins/server_main.cpp"});
  add_tree(parts, tools, tree.value(), guided_by(tools, Engine::libfuzzer), {kSanitizers});
  return tools.make("stand-in-server",
                    Arguments{tools.clang(), kSanitizers} + tools.objects(parts));
}

fs::path Executables::coverage_replayer(const FuzzTarget& target) const {
  constexpr const char* kProfiled = "-fprofile-instr-generate";
  std::vector<Arguments> parts = uninstrumented(
      tools, {"units/targets.cpp", "units/core.cpp", "units/oracle.cpp", "runtime/body.cpp",
              "runtime/in_process.cpp", "runtime/replay_main.cpp"});
  add_tree(parts, tools, tree.value(), {tools.clang(), kProfiled, "-fcoverage-mapping"}, {});
  return tools.make(
      std::string(target.name),
      Arguments{tools.clang(), kProfiled, name_source(target)} + tools.objects(parts));
}

std::string what_is_missing(const BuildError& error) {
  constexpr std::string_view kUndefined = "undefined reference to `";
  std::set<std::string> symbols;
  std::string first_error;
  for (const std::string_view line : lines_of(error.output)) {
    if (const std::size_t at = line.find(kUndefined); at != std::string_view::npos) {
      const std::string_view rest = line.substr(at + kUndefined.size());
      symbols.emplace(rest.substr(0, rest.find('\'')));
    } else if (const std::size_t words = line.find("error: ");
               first_error.empty() && words != std::string_view::npos) {
      first_error = line.substr(words);
    }
  }
  if (symbols.empty()) {
    return printable(first_error.empty() ? last_lines(error.output, 1) : first_error);
  }
  return printable("there is none for " + joined(Arguments(symbols.begin(), symbols.end()), ", "));
}

}  // namespace hllcheck
