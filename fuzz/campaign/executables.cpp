#include "fuzz/campaign/executables.hpp"

#include <fmt/core.h>

#include "harness/compile/kit.hpp"

namespace hllcheck::fuzz {
namespace {

constexpr const char* kCounters = "-fsanitize-coverage=inline-8bit-counters,pc-table";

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

// Its runtime, and its driver in libFuzzer's place. They are linked directly, since AFL++'s own
// compiler suits only the Clang that it was built for. Empty if they are not installed.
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

void require_installed(Engine engine) {
  if (engine == Engine::afl && afl_libraries().empty()) {
    throw CheckError(
        "--engine afl needs AFL++: afl-fuzz on PATH, and its runtime beside it or in $AFL_PATH. On "
        "Debian: apt-get install afl++");
  }
}

Arguments Executables::objects(const Sources& sources, const Arguments& flags) const {
  std::vector<Arguments> commands;
  for (const char* source : sources) {
    commands.push_back(tools_.kit_command(source, flags));
  }
  return tools_.objects(commands);
}

Arguments Executables::objects_of_every_program() const {
  return objects({unit_of_targets().c_str(), "fuzz/runtime/linked_target.cpp"});
}

Executables::Sources Executables::in_process_sources() const {
  return {"fuzz/units/core.cpp", "fuzz/units/oracle.cpp", "fuzz/runtime/body.cpp",
          code_->is_library() ? "fuzz/units/with_library.cpp" : "fuzz/units/with_server.cpp"};
}

fs::path Executables::link_fuzzer(const FuzzTarget& target, Engine engine) const {
  Sources plain{"fuzz/runtime/body.cpp"};
  Arguments guided;
  if (target.read != nullptr) {
    plain.push_back("fuzz/runtime/live.cpp");
    guided = objects({"fuzz/units/core.cpp", "fuzz/units/oracle.cpp"},
                     {kCounters, kSanitizers, "-fno-sanitize-recover=all"}) +
             Arguments{kSanitizers};
  } else if (code_ == nullptr) {
    plain.push_back("fuzz/units/core.cpp");
    guided = objects({"fuzz/units/oracle.cpp", "fuzz/runtime/live.cpp"}, {kCounters});
  } else {
    plain = in_process_sources();
    if (code_->is_plain_c()) {
      plain.push_back("fuzz/runtime/plain_new.cpp");
    }
  }
  if (engine == Engine::afl) {
    plain.push_back("fuzz/runtime/afl_counters.cpp");
  } else if (target.space != nullptr) {
    plain.push_back("fuzz/runtime/libfuzzer_mutator.cpp");
  }
  const Arguments ours = objects(plain) + objects_of_every_program() + guided +
                         (engine == Engine::afl ? afl_libraries() : Arguments{"-fsanitize=fuzzer"});
  return code_ != nullptr && target.read == nullptr
             ? code_->link("fuzzer", ours, Instrumentation::guidance)
             : tools_.make("fuzzer", tools_.clang_cxx() + ours);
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
    return tools_.make("mutator", tools_.clang_cxx() + Arguments{"-shared", "-fPIC"} +
                                      objects_of_every_program() +
                                      objects({"fuzz/units/core.cpp", "fuzz/units/oracle.cpp",
                                               "fuzz/runtime/afl_mutator.cpp"}));
  });
}

fs::path Executables::coverage_replayer(const FuzzTarget& target) const {
  return named(std::string(target.name), "replayer", [&] {
    Sources sources = in_process_sources();
    sources.push_back("fuzz/runtime/replay_main.cpp");
    return code_->link(
        "replayer",
        objects(sources) + objects_of_every_program() + Arguments{"-fprofile-instr-generate"},
        Instrumentation::line_coverage);
  });
}

fs::path Executables::work_meter() const {
  Sources sources = in_process_sources();
  sources.push_back("fuzz/runtime/work_meter.cpp");
  if (code_->is_plain_c()) {
    sources.push_back("fuzz/runtime/plain_new.cpp");
  }
  return code_->link("meter", objects(sources) + objects_of_every_program(), Instrumentation::work);
}

}  // namespace hllcheck::fuzz
