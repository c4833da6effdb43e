#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/compile/source_tree.hpp"
#include "harness/judge/leak.hpp"
#include "harness/system/secrets.hpp"
#include "harness/target/open_target.hpp"

namespace hllcheck::harness {
namespace {

// The server of a source tree. A case that runs step by step is also checked for memory leaks.
class TreeTarget final : public Target {
 public:
  explicit TreeTarget(std::unique_ptr<Target> server) : server_(std::move(server)) {
    set_up_runs_ = server_->set_up_runs();
  }

  [[nodiscard]] const TargetFacts& facts() const override { return server_->facts(); }
  void discard() override { server_->discard(); }
  [[nodiscard]] std::unique_ptr<Host> host(const HostOptions& options) const override {
    return server_->host(options);
  }
  [[nodiscard]] std::unique_ptr<Target> clone() const override {
    return std::make_unique<TreeTarget>(server_->clone());
  }
  [[nodiscard]] std::unique_ptr<Target> with_flags(
      const std::vector<std::string>& flags) const override {
    return std::make_unique<TreeTarget>(server_->with_flags(flags));
  }

  SkippedCircumstances arrange(Circumstances wanted) override { return server_->arrange(wanted); }
  [[nodiscard]] SkippedCircumstances known_to_lack(Circumstances wanted) const override {
    return server_->known_to_lack(wanted);
  }

  Transcript run(const Plan& plan, std::size_t count, const SendOptions& sending) override {
    Transcript transcript = server_->run(plan, count, sending);
    // A case in circumstances runs on other servers than the one that is asked about its memory.
    if (!sending.stepwise || transcript.failure || !plan.circumstances.empty() ||
        !is_cheap_to_repeat(plan) || leaked_by(plan, count, sending.timeout) == 0) {
      return transcript;
    }
    for (std::size_t at = 0; at < count && !transcript.failure; ++at) {
      if (const std::uint64_t bytes = leaked_by(plan, at + 1, sending.timeout)) {
        transcript.failure = {
            .type = Failure::Type::undefined_behaviour,
            .detail = fmt::format("leaks {} each time the case runs", counted(bytes, "byte")),
            .exchange = at,
            .check = "memory-leak"};
        transcript.replies.resize(at);
      }
    }
    return transcript;
  }

 private:
  std::uint64_t leaked_by(const Plan& plan, std::size_t count, Duration timeout) {
    const Plan question = memory_question();
    return bytes_leaked([&]() -> std::uint64_t {
      if (server_->run(plan, count, {false, timeout}).failure) {
        return 0;
      }
      const Transcript answer = server_->run(question, question.exchanges.size(), {false, timeout});
      return answer.replies.empty() ? 0 : used_memory_in(answer.replies.back());
    });
  }

  std::unique_ptr<Target> server_;
};

// Every crash and every report comes with a stack, and every stack with names and lines.
Recipe symbolising_recipe(const fs::path& program, const Toolchain& tools) {
  return [plain = sanitized_recipe(program, true),
          symbolising = symbolising_environment(tools)](const fs::path& folder) {
    ServerLaunch how = plain(folder);
    for (std::string& variable : how.launch.environment) {
      variable += variable.starts_with("ASAN_OPTIONS=") ? ":handle_abort=2:allow_addr2line=1" : "";
      variable += variable.starts_with("UBSAN_OPTIONS=") ? ":print_stacktrace=1" : "";
    }
    how.launch.environment = how.launch.environment + symbolising +
                             Arguments{"MSAN_OPTIONS=abort_on_error=1:allow_addr2line=1:log_path=" +
                                       std::string(how.sanitizer_log)};
    return how;
  };
}

}  // namespace

Arguments symbolising_environment(const Toolchain& tools) {
  Arguments variables{"DEBUGINFOD_URLS="};
  if (const auto symbolizer =
          tools.c_compiler_is_clang() ? tools.llvm_tool("llvm-symbolizer") : std::nullopt) {
    for (const char* variable : {"ASAN_SYMBOLIZER_PATH=", "MSAN_SYMBOLIZER_PATH="}) {
      variables.push_back(variable + symbolizer->string());
    }
  }
  return variables;
}

bool is_compiled_target(std::string_view name) {
  return name.starts_with(kSourcePrefix) || name.starts_with(kLibraryPrefix);
}

std::unique_ptr<UserCode> open_user_code(const std::string& name, const Toolchain& tools) {
  if (name.starts_with(kSourcePrefix)) {
    return open_server_code(name, tools);
  }
  return open_library_code(split_words(as_written(name).substr(kLibraryPrefix.size())), tools);
}

std::unique_ptr<Target> make_compiled_target(const std::string& target, const UserCode& code,
                                             Instrumentation instrumentation) {
  const std::string name = shown_name(as_written(target));
  const bool is_usual = instrumentation != Instrumentation::initialisation;
  const fs::path program = is_usual ? code.server() : code.server_for_initialisation();
  const auto start = [&] {
    return std::make_unique<TreeTarget>(
        make_managed_target(name, symbolising_recipe(program, code.tools())));
  };
  if (!code.is_library()) {
    return start();
  }
  // The hello comes first, since its errors say more than a server that does not start.
  const Hello hello = hello_of_library(is_usual ? program : code.server(), name);
  FilesRead files{mapped(code.units(), &UserCode::Source::path), code.units().size()};
  extend(files.paths, code.included());
  extend(files.paths, code.prebuilt());
  return make_library_target(start(), hello, std::move(files));
}

std::unique_ptr<Target> make_compiled_target(const std::string& name, Progress& progress) {
  const Toolchain tools(progress);
  return make_compiled_target(name, *open_user_code(name, tools));
}

}  // namespace hllcheck::harness
