#include "harness/target/recipes.hpp"

#include <fmt/format.h>

#include "harness/system/secrets.hpp"
#include "harness/system/user_files.hpp"
#include "harness/target/target.hpp"

namespace hllcheck::harness {
namespace {

std::string socket_in(const fs::path& folder) { return folder / "s"; }

std::string filled_in(std::string_view word, const fs::path& folder, std::uint16_t port) {
  const std::array<std::pair<std::string_view, std::string>, 3> values{
      {{"{port}", std::to_string(port)}, {"{socket}", socket_in(folder)}, {"{dir}", folder}}};
  std::string filled;
  while (!word.empty()) {
    const auto* match = std::ranges::find_if(
        values, [&](const auto& value) { return word.starts_with(value.first); });
    filled += match == values.end() ? word.substr(0, 1) : match->second;
    word.remove_prefix(match == values.end() ? 1 : match->first.size());
  }
  return filled;
}

Recipe recipe_of_words(std::vector<std::string> words, bool on_socket, bool on_port) {
  return [words = std::move(words), on_socket, on_port](const fs::path& folder) {
    ServerLaunch how{
        {}, {on_socket ? socket_in(folder) : "", on_port ? free_port() : std::uint16_t{0}}};
    if (how.endpoint.socket_path.size() > kLongestSocketPath) {
      throw CheckError(
          "the path in TMPDIR is too long for a unix socket. Set TMPDIR to a shorter path, or use "
          "{port} instead of {socket} in the target");
    }
    for (const std::string& word : words) {
      how.launch.command.push_back(filled_in(word, folder, how.endpoint.port));
    }
    return how;
  };
}

// The server runs in another folder, so relative paths of files are made absolute. A plain word may
// be anything, such as an image's name, and stays as it is.
void anchor_paths(std::vector<std::string>& words) {
  for (std::string& word : words) {
    std::error_code ignored;
    if (word.find_first_of("./") != std::string::npos && fs::is_regular_file(word, ignored)) {
      word = fs::absolute(word);
    }
  }
}

}  // namespace

Recipe redis_recipe(const fs::path& program) {
  note_input(program);
  return [program](const fs::path& folder) {
    ServerLaunch how{{.command = {program}}, {socket_in(folder)}, "", true};
    std::vector<std::string>& command = how.launch.command;
    if (how.endpoint.socket_path.size() <= kLongestSocketPath) {
      extend(command, {"--port", "0", "--unixsocket", how.endpoint.socket_path});
    } else {
      how.endpoint = {"", free_port()};
      extend(command, {"--port", std::to_string(how.endpoint.port), "--bind", "127.0.0.1"});
    }
    extend(command, {"--dir", folder, "--save", "", "--appendonly", "no"});
    return how;
  };
}

Recipe changed_by(Recipe recipe, std::function<void(ServerLaunch&)> change) {
  return [recipe = std::move(recipe), change = std::move(change)](const fs::path& folder) {
    ServerLaunch how = recipe(folder);
    change(how);
    return how;
  };
}

Recipe sanitized_recipe(const fs::path& program, bool name_functions) {
  return changed_by(redis_recipe(program), [name_functions](ServerLaunch& how) {
    how.sanitizer_log = "sanitizer";
    const std::string common =
        fmt::format("log_path={}:symbolize={:d}", how.sanitizer_log, name_functions);
    how.launch.environment = {"ASAN_OPTIONS=" + common +
                                  ":detect_leaks=0:abort_on_error=1:malloc_context_size=8:"
                                  "quarantine_size_mb=32:allow_user_segv_handler=0",
                              "UBSAN_OPTIONS=" + common + ":report_error_type=1:print_summary=1"};
  });
}

Recipe recipe_with_flags(Recipe recipe, std::vector<std::string> flags) {
  return changed_by(std::move(recipe), [flags = std::move(flags)](ServerLaunch& how) {
    if (!how.takes_flags) {
      throw Untestable(kCannotChangeSettings);
    }
    how.launch.command.insert(how.launch.command.begin() + 1, flags.begin(), flags.end());
  });
}

Recipe kvrocks_recipe(const fs::path& program) {
  return recipe_of_words({program, "--bind", "127.0.0.1", "--port", "{port}", "--dir", "{dir}",
                          "--log-dir", "stdout", "--workers", "4", "--pidfile", "{dir}/pid"},
                         false, true);
}

Recipe fakeredis_recipe(const fs::path& python) {
  constexpr const char* kServe =
      "import sys, fakeredis; fakeredis.TcpFakeServer(('127.0.0.1', "
      "int(sys.argv[1]))).serve_forever()";
  return recipe_of_words({python, "-I", "-c", kServe, "{port}"}, false, true);
}

std::vector<std::string> command_words(std::string_view text, const std::string& form) {
  std::vector<std::string> command = split_words(text);
  if (command.empty()) {
    throw InputError(form + " must be followed by the command that starts the program");
  }
  const std::optional<fs::path> program = find_program(command.front());
  if (!program) {
    throw InputError(
        fmt::format("the {} target starts with {}, which is not an executable program. Start the "
                    "target with the path of a program, or with the name of a program on PATH",
                    form, shell_words(masked_command(text)).front().value));
  }
  command.front() = *program;
  for (const std::string& word : command) {
    std::error_code ignored;
    if (fs::is_regular_file(word, ignored)) {
      note_input(word);
    }
  }
  return command;
}

Recipe template_recipe(std::string_view words) {
  const bool on_socket = contains(words, "{socket}");
  if (!on_socket && !contains(words, "{port}")) {
    throw InputError(
        "a cmd: target must contain {port} or {socket}, which hllcheck replaces with the port or "
        "socket for the server to listen on. For example: 'cmd:my-server --port {port}'");
  }
  std::vector<std::string> command = command_words(words, "cmd:");
  anchor_paths(command);
  return recipe_of_words(std::move(command), on_socket, contains(words, "{port}"));
}

}  // namespace hllcheck::harness
