#include "harness/compile/prebuilt.hpp"

#include "harness/base/text.hpp"

namespace hllcheck::harness {
namespace {

constexpr std::size_t kLargestArchive = std::size_t{2} << 30;

// The value of each "-X VALUE" and "-XVALUE".
Arguments values_of_flag(const Arguments& words, std::string_view flag) {
  Arguments values;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == flag && word + 1 != words.end()) {
      values.push_back(*++word);
    } else if (word->starts_with(flag)) {
      values.push_back(word->substr(flag.size()));
    }
  }
  return values;
}

// Whether this is a function of the C++ library whose writes MemorySanitizer would miss. Those that
// only throw or set up the streams write nothing that the caller reads.
bool writes_unseen(std::string_view symbol) {
  const auto has = [&](const char* part) { return symbol.find(part) != std::string_view::npos; };
  const bool is_standard =
      symbol.starts_with("_ZSt") || symbol.starts_with("_ZNS") || symbol.starts_with("_ZNKS");
  return is_standard && !has("__throw") && !has("ios_base4Init") && !has("ios_base_library_init") &&
         !has("terminate") && !has("nothrow") && !has("_error") && !has("exception") &&
         !has("invalid_argument") && !has("out_of_range") && !has("bad_alloc");
}

}  // namespace

std::vector<fs::path> prebuilt_files(const Arguments& words) {
  std::vector<fs::path> files;
  for (const fs::path word : words) {
    if (word.extension() == ".a" || word.extension() == ".o" || word.extension() == ".so") {
      files.push_back(word);
    }
  }
  for (const std::string& name : values_of_flag(words, "-l")) {
    for (const fs::path folder : values_of_flag(words, "-L") + Arguments{"/usr/local/lib"}) {
      files.insert(files.end(), {folder / ("lib" + name + ".so"), folder / ("lib" + name + ".a")});
    }
  }
  std::erase_if(files, [](const fs::path& file) { return !fs::is_regular_file(file); });
  return files;
}

bool has_asan_checks(const fs::path& file) {
  return read_file(file, kLargestArchive).find("__asan_report_") != std::string::npos;
}

void require_all_code_instrumented(const std::vector<fs::path>& prebuilt,
                                   const Arguments& objects) {
  if (!prebuilt.empty()) {
    throw Untestable(
        "MemorySanitizer works only if hllcheck compiles all of the code, but " +
        prebuilt[0].filename().string() +
        " is prebuilt. To run this check, list its source files in the target instead");
  }
  for (const std::string& object : objects) {
    const Ending listed = run_program({{"nm", "--undefined-only", "--format=just-symbols", object}},
                                      std::chrono::minutes(1));
    if (const std::vector<std::string_view> symbols = lines_of(listed.output);
        std::ranges::any_of(symbols, writes_unseen)) {
      throw Untestable(
          "the code calls prebuilt parts of the C++ standard library, for which MemorySanitizer "
          "would report false errors");
    }
  }
}

}  // namespace hllcheck::harness
