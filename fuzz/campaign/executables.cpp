#include "fuzz/campaign/executables.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include "harness/compile/kit.hpp"

namespace hllcheck::fuzz {
namespace {

constexpr const char* kCounters = "-fsanitize-coverage=inline-8bit-counters,pc-table";
constexpr const char* kCoreUnit = "fuzz/units/core.cpp";
constexpr const char* kOracleUnit = "fuzz/units/oracle.cpp";
constexpr const char* kBody = "fuzz/runtime/body.cpp";
constexpr const char* kLive = "fuzz/runtime/live.cpp";

// Every file of fuzz/targets, each of which registers its own target.
fs::path unit_of_targets() {
  std::string text = "#include \"fuzz/units/mutator.cpp\"\n";
  for (const KitFile& file : kit_files()) {
    if (file.path.starts_with("fuzz/targets/") && file.path.ends_with(".cpp")) {
      text += fmt::format("#include \"{}\"\n", file.path);
    }
  }
  return cached_text("targets.cpp", text);
}

// AFL++'s runtime, and its driver for libFuzzer's interface. They are linked directly, since
// AFL++'s own compiler suits only the Clang that it was built for. Empty if they are not installed.
Arguments afl_libraries() {
  const std::optional<fs::path> program = find_program("afl-fuzz");
  const fs::path home = program ? fs::canonical(*program).parent_path() : "";
  for (const fs::path& folder : {fs::path(environment("AFL_PATH")), home / "../lib/afl", home}) {
    Arguments files{folder / "afl-compiler-rt.o", folder / "libAFLDriver.a"};
    if (program && folder.is_absolute() && fs::exists(files[0]) && fs::exists(files[1])) {
      return files;
    }
  }
  return {};
}

}  // namespace

Engine installed(Engine engine) {
  if (engine == Engine::afl && afl_libraries().empty()) {
    throw CheckError(
        "--engine afl needs AFL++, which was not found. afl-fuzz must be on PATH, and its runtime "
        "libraries must be installed with it or be in $AFL_PATH. On Debian, install the package "
        "afl++");
  }
  return engine;
}

Arguments Executables::objects(const Sources& sources, const Arguments& flags) const {
  return tools_.objects(
      mapped(sources, [&](const fs::path& one) { return tools_.kit_command(one, flags); }));
}

Arguments Executables::in_process_objects(Sources more, bool uses_plain_new) const {
  extend(more,
         {unit_of_targets(), kCoreUnit, kOracleUnit, kBody,
          code_->is_library() ? "fuzz/units/with_library.cpp" : "fuzz/units/with_server.cpp"});
  if (uses_plain_new && code_->is_plain_c()) {
    more.emplace_back("fuzz/runtime/plain_new.cpp");
  }
  return objects(more);
}

fs::path Executables::link_fuzzer(const FuzzTarget& target, Engine engine) const {
  Sources plain;
  if (engine == Engine::afl || target.space != nullptr) {
    plain = {engine == Engine::afl ? "fuzz/runtime/afl_counters.cpp"
                                   : "fuzz/runtime/libfuzzer_mutator.cpp"};
  }
  const Arguments driver = engine == Engine::afl ? afl_libraries() : Arguments{"-fsanitize=fuzzer"};
  if (code_ != nullptr && target.read == nullptr) {
    return code_->link("fuzzer", in_process_objects(plain, true) + driver,
                       Instrumentation::guidance);
  }
  // Without code under test, the engine is guided by the reader or by the oracle.
  const bool is_reader = target.read != nullptr;
  extend(plain, {unit_of_targets(), kBody, is_reader ? kLive : kCoreUnit});
  const Arguments guided = is_reader
                               ? objects({kCoreUnit, kOracleUnit},
                                         {kCounters, kSanitizers, "-fno-sanitize-recover=all"}) +
                                     Arguments{kSanitizers}
                               : objects({kOracleUnit, kLive}, {kCounters});
  return tools_.make("fuzzer", tools_.clang_cxx() + objects(plain) + guided + driver);
}

fs::path Executables::named(const std::string& file, const std::string& kind,
                            const std::function<fs::path()>& link) const {
  const std::lock_guard lock(mutex_);
  fs::path& program = linked_[kind];
  if (program.empty()) {
    program = link();
  }
  fs::path path = program.parent_path() / file;
  std::error_code error;
  fs::create_hard_link(program, path, error);
  if (error && error != std::errc::file_exists) {
    fs::copy_file(program, path, fs::copy_options::skip_existing);
  }
  return path;
}

fs::path Executables::fuzzer(const FuzzTarget& target, Engine engine) const {
  return named(
      std::string(target.name),
      fmt::format("{} {} {}", name(engine), target.read != nullptr, target.space != nullptr),
      [&] { return link_fuzzer(target, engine); });
}

fs::path Executables::afl_mutator(const FuzzTarget& target) const {
  return named(fmt::format("{}.so", target.name), "mutator", [&] {
    const Arguments ours =
        objects({unit_of_targets(), kCoreUnit, kOracleUnit, "fuzz/runtime/afl_mutator.cpp"});
    return tools_.make("mutator", tools_.clang_cxx() + Arguments{"-shared", "-fPIC"} + ours);
  });
}

fs::path Executables::coverage_replayer(const FuzzTarget& target) const {
  return named(std::string(target.name), "replayer", [&] {
    const Arguments ours = in_process_objects({"fuzz/runtime/replay_main.cpp"}, false);
    return code_->link("replayer", ours + Arguments{"-fprofile-instr-generate"},
                       Instrumentation::line_coverage);
  });
}

fs::path Executables::work_meter() const {
  return code_->link("meter", in_process_objects({"fuzz/runtime/work_meter.cpp"}, true),
                     Instrumentation::work);
}

std::string read_output(const Process& program, Deadline deadline, std::optional<char> last) {
  std::string text;
  std::array<char, 1 << 12> chunk{};
  for (ssize_t got = 1; got != 0 && (text.empty() || text.back() != last) &&
                        wait_for(program.output(), POLLIN, deadline) != 0;) {
    got = read(program.output(), chunk.data(), chunk.size());
    text.append(chunk.data(), static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
  }
  return text;
}

}  // namespace hllcheck::fuzz
