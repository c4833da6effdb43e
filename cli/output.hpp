// Where a command's results and progress go.
#pragma once

#include "harness/report/json.hpp"
#include "harness/report/page.hpp"
#include "harness/system/progress.hpp"

namespace hllcheck {

struct OutputOptions {
  // Where each report goes, if anywhere. One that goes to "-" takes the place of the page.
  std::string json;
  std::string html;
  std::string junit;
  std::string sarif;
  bool quiet = false;
};

class Output {
 public:
  /// Throws InputError if a report could not be written, before the work is done.
  explicit Output(OutputOptions options);

  Page& page() { return page_; }
  Progress& progress() { return progress_; }

  /// Prints the page and writes the reports.
  void finish(const Json& json, const Report& report = {});

  /// For a command that has no page: without --json, the JSON goes to standard output.
  void finish_with_json_alone(const Json& json);

 private:
  OutputOptions options_;
  Page page_;
  Progress progress_;
};

/// Throws CheckError, unless it is only that the reader has gone, as `head` does.
void write_standard_output(std::string_view text);

}  // namespace hllcheck
