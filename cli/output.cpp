#include "cli/output.hpp"

#include <cstdio>
#include <map>
#include <set>

#include "harness/report/html.hpp"
#include "harness/report/junit.hpp"
#include "harness/report/sarif.hpp"
#include "harness/system/files.hpp"

namespace hllcheck {

Output::Output(OutputOptions options)
    : options_(std::move(options)), page_(output_takes_colour()), progress_(options_.quiet) {
  std::set<std::string> taken;
  for (const std::string& file : {options_.json, options_.html, options_.junit, options_.sarif}) {
    if (!file.empty() && !taken.insert(file).second) {
      throw InputError("two reports cannot both go to " + file);
    }
    if (!file.empty() && file != "-") {
      require_writable(file);
    }
  }
}

void Output::finish(const Json& json, const Report& report) {
  progress_.clear();
  std::map<std::string, std::string> texts{{"-", page_.text()}};
  if (!options_.json.empty()) {
    texts[options_.json] = json_text(json);
  }
  for (const auto& [file, write] : {std::pair(options_.html, &to_html),
                                    {options_.junit, &to_junit},
                                    {options_.sarif, &to_sarif}}) {
    if (!file.empty()) {
      texts[file] = write(report);
    }
  }
  write_standard_output(texts.extract("-").mapped());
  for (const auto& [file, text] : texts) {
    write_file(file, text);
  }
}

void Output::finish_with_json_alone(const Json& json) {
  options_.json = options_.json.empty() ? "-" : options_.json;
  finish(json);
}

void write_standard_output(std::string_view text) {
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  if (!written && errno != EPIPE) {
    throw CheckError("cannot write to standard output: " + system_reason());
  }
}

}  // namespace hllcheck
