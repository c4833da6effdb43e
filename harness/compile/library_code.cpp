// A library that defines the functions of hllcheck/library.h.
#include <fmt/format.h>
#include <glob.h>

#include <fstream>

#include "harness/base/text.hpp"
#include "harness/compile/kit.hpp"
#include "harness/compile/prebuilt.hpp"
#include "harness/compile/user_code.hpp"
#include "harness/system/digest.hpp"
#include "harness/system/parallel.hpp"
#include "harness/system/user_files.hpp"

namespace hllcheck::harness {
namespace {

bool is_cxx_source(const fs::path& file) {
  return is_among(file.extension().native(), {".cc", ".cpp", ".cxx", ".c++", ".C"});
}

bool is_source(const fs::path& file) {
  return is_cxx_source(file) || is_among(file.extension().native(), {".c", ".S"});
}

bool takes_a_value(std::string_view flag) {
  return is_among(flag, {"-I", "-L", "-l", "-D", "-U", "-x", "-include", "-isystem", "-iquote",
                         "-idirafter", "-Xlinker", "-Xclang", "-mllvm", "-target"});
}

// No shell sees the words of a target, so patterns and ~ are expanded here.
Arguments files_matching(const std::string& pattern) {
  if (std::error_code ignored; fs::is_regular_file(pattern, ignored)) {
    return {pattern};
  }
  glob_t matches{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&matches, globfree);
  if (glob(pattern.c_str(), GLOB_TILDE, nullptr, &matches) != 0) {
    throw InputError(fmt::format(
        "the library: target lists {}, but there is no such file. Check the path", pattern));
  }
  Arguments files(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  if (fs::is_directory(files[0])) {
    throw InputError(
        fmt::format("the library: target lists {0}, which is a folder. List its source files "
                    "instead, such as {0}/*.c. If it contains only headers, write -I {0}",
                    files[0]));
  }
  return files;
}

// A flag that does nothing, but makes a command new to the cache when its inputs have changed.
std::string cache_flag(const std::string& inputs) {
  return "-DHLLCHECK_INPUTS=" + short_digest(inputs);
}

// Covers archives and object files, whether they are named or lie in a folder that -L names.
std::string digests_of_link_inputs(const Arguments& words) {
  std::string digests;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool follows_flag = word != words.begin() && word[-1] == "-L";
    if (follows_flag || (word->starts_with("-L") && word->size() > 2)) {
      for (const fs::path& file : files_in(word->substr(follows_flag ? 0 : 2))) {
        digests += fmt::format("{} {}", file.string(),
                               fs::last_write_time(file).time_since_epoch().count());
      }
    } else if (std::error_code ignored; fs::is_regular_file(*word, ignored)) {
      digests += sha256_of_file(*word);
    }
  }
  return digests;
}

class LibraryCode final : public UserCode {
 public:
  LibraryCode(const Arguments& arguments, const Toolchain& tools) : UserCode(tools) {
    bool has_files = false;
    for (auto word = arguments.begin(); word != arguments.end(); ++word) {
      if (is_among(*word, {"-o", "-c", "-S", "-E", "-shared"})) {
        throw InputError(
            fmt::format("the flag {} is not allowed in a library: target, because hllcheck "
                        "compiles and links the program itself. Remove the flag",
                        *word));
      }
      if (word->starts_with('-') || (word != arguments.begin() && takes_a_value(word[-1]))) {
        has_files = has_files || word->starts_with("-l");
        others_.push_back(*word);
        continue;
      }
      has_files = true;
      for (const std::string& file : files_matching(*word)) {
        note_input(file);
        // A pattern may also match headers. They are skipped, or Clang would precompile them.
        if (is_source(file)) {
          sources_.push_back(file);
        } else if (!is_among(fs::path(file).extension().native(), {".h", ".hh", ".hpp"})) {
          others_.push_back(fs::absolute(file));
        }
      }
    }
    if (!has_files) {
      throw InputError(
          "the library: target lists no files. Put the source files after the colon, such as "
          "'library:glue.c hll.c -lm'");
    }
  }

  [[nodiscard]] fs::path link(const std::string& program, const Arguments& ours,
                              Instrumentation instrumentation) const override {
    // The optional functions are looked up by name, and may lie in an archive.
    const Arguments flags{
        sanitizers_for(instrumentation),
        "-Qunused-arguments",
        "-rdynamic",
        "-Wl,-u,hllcheck_count_union,-u,hllcheck_merge,-u,hllcheck_load,-u,hllcheck_dump",
        "-Wl,-u,hllcheck_text_only,-u,hllcheck_hello,-u,hllcheck_new_with,-u,hllcheck_add_hash",
        cache_flag(digests_of_link_inputs(others_))};
    return tools_.make(program, in_folder(folder_) + tools_.clang_cxx() + flags + ours +
                                    compiled(instrumentation).files + others_);
  }

  [[nodiscard]] fs::path server() const override {
    return link("library", tools_.objects({tools_.kit_command("harness/library/server_unit.cpp")}),
                Instrumentation::guidance);
  }

  // hllcheck's own code is not checked, since it uses the C++ library. All that it writes counts as
  // initialised.
  [[nodiscard]] fs::path server_for_initialisation() const override {
    require_all_code_instrumented(prebuilt(), compiled(Instrumentation::initialisation).files);
    const Arguments unchecked{
        "-O1", "-fsanitize=memory", "-fsanitize-memory-track-origins",
        "-fsanitize-ignorelist=" + cached_text("ignorelist", "fun:*\n").string()};
    return link("library",
                tools_.objects({tools_.kit_command("harness/library/server_unit.cpp", unchecked)}),
                Instrumentation::initialisation);
  }

  [[nodiscard]] bool is_library() const override { return true; }
  // A prebuilt archive may contain C++ code.
  [[nodiscard]] bool is_plain_c() const override { return false; }

  [[nodiscard]] std::vector<Source> sources() const override {
    std::vector<Source> all = mapped(sources_, [&](const std::string& name) {
      return Source{name, (folder_ / name).lexically_normal()};
    });
    for (const auto& [path, header] : compiled(Instrumentation::guidance).headers) {
      const std::optional<std::string> name =
          header.is_of_the_system ? std::nullopt : own_file(path);
      if (name && !contains(sources_, *name)) {
        all.push_back({*name, path, header.includer});
      }
    }
    return all;
  }

  [[nodiscard]] std::vector<fs::path> included() const override {
    return mapped(compiled(Instrumentation::guidance).headers,
                  [](const auto& entry) { return entry.first; });
  }

  // The user's flags come last, so they override ours.
  [[nodiscard]] Arguments compiler_for(const Source& source,
                                       Instrumentation instrumentation) const override {
    const bool is_cxx = is_cxx_source(source.includer.empty() ? source.name : source.includer);
    Arguments command = in_folder(folder_) + (is_cxx ? tools_.clang_cxx() : tools_.clang()) +
                        flags_for(instrumentation) +
                        Arguments{"-Qunused-arguments", "-I", kit_folder() / "harness/library"};
    std::ranges::copy_if(others_, std::back_inserter(command), [&](const std::string& word) {
      const bool is_for_cxx = word.find("++") != std::string::npos;
      return !word.starts_with("-std=") || is_for_cxx == is_cxx;
    });
    return command;
  }

  [[nodiscard]] std::vector<fs::path> prebuilt() const override { return prebuilt_files(others_); }

  [[nodiscard]] std::optional<std::string> own_file(const std::string& file) const override {
    const fs::path path = (folder_ / file).lexically_normal();
    for (const std::string& source : sources_) {
      if ((folder_ / source).lexically_normal() == path) {
        return source;
      }
    }
    std::error_code ignored;
    if (!fs::is_regular_file(path, ignored) || path.native().starts_with("/usr/") ||
        path.native().starts_with(kit_folder().native())) {
      return std::nullopt;
    }
    const fs::path near = path.lexically_relative(folder_);
    return *near.begin() == ".." ? path : near;
  }

 private:
  struct Header {
    std::string includer;
    bool is_of_the_system = false;
  };
  using Headers = std::map<fs::path, Header>;

  struct Objects {
    std::mutex mutex;
    Arguments files;
    Headers headers;
  };

  // The preprocessor writes '# 1 "PATH" 1' where it enters a header, and adds 3 for the system's.
  [[nodiscard]] Headers headers_in(const fs::path& expanded, const std::string& source) const {
    Headers headers;
    std::ifstream lines(expanded);
    for (std::string line; std::getline(lines, line);) {
      std::string_view rest = line;
      const auto path = take_prefix(rest, "# 1 ") ? take_quoted(rest) : std::nullopt;
      if (path && rest.starts_with(" 1") && !path->starts_with('<')) {
        headers.emplace((folder_ / *path).lexically_normal(), Header{source, contains(rest, '3')});
      }
    }
    return headers;
  }

  [[nodiscard]] Arguments compile_command(const std::string& source,
                                          Instrumentation instrumentation, Headers& headers) const {
    const Arguments command = compiler_for({source}, instrumentation);
    // Only the preprocessor knows which headers it reads.
    const ScratchFolder scratch;
    const fs::path expanded = scratch.path() / "expanded";
    run_build(source, command + Arguments{"-E", source, "-o", expanded});
    headers = headers_in(expanded, source);
    return command +
           Arguments{cache_flag(sha256_of_file(expanded) + sha256_of_file(source)), source};
  }

  // A campaign links several programs from the same objects, so they are looked up only once.
  [[nodiscard]] const Objects& compiled(Instrumentation instrumentation) const {
    Objects& made = objects_.at(static_cast<std::size_t>(instrumentation));
    const std::lock_guard lock(made.mutex);
    if (made.files.empty() && !sources_.empty()) {
      std::vector<Arguments> commands(sources_.size());
      std::vector<Headers> headers(sources_.size());
      in_parallel(sources_.size(), usable_cores(), [&](std::size_t i) {
        commands[i] = compile_command(sources_[i], instrumentation, headers[i]);
      });
      made.files = instrumented_objects(tools_, commands, instrumentation);
      for (Headers& more : headers) {
        made.headers.merge(more);
      }
    }
    return made;
  }

  /// By kind of instrumentation.
  mutable std::array<Objects, static_cast<std::size_t>(Instrumentation::work) + 1> objects_;
  fs::path folder_ = fs::current_path();
  Arguments sources_;
  // Flags, archives and object files. Each command takes what it needs of them.
  Arguments others_;
};

}  // namespace

std::unique_ptr<UserCode> open_library_code(const Arguments& arguments, const Toolchain& tools) {
  return std::make_unique<LibraryCode>(arguments, tools);
}

}  // namespace hllcheck::harness
