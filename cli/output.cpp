#include "cli/output.hpp"

#include <cstdio>

#include "harness/system/files.hpp"

namespace hllcheck {

Output::Output(OutputOptions options)
    : options_(std::move(options)), page_(output_takes_colour()), progress_(options_.quiet) {
  if (!options_.json.empty() && options_.json != "-") {
    require_writable(options_.json);
  }
}

void Output::finish(const Json& report) {
  progress_.clear();
  write_standard_output(options_.json == "-" ? json_text(report) : page_.text());
  if (!options_.json.empty() && options_.json != "-") {
    write_file(options_.json, json_text(report));
  }
}

void write_standard_output(std::string_view text) {
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  if (!written && errno != EPIPE) {
    throw CheckError("cannot write to standard output: " + system_reason());
  }
}

}  // namespace hllcheck
