// Where a command's results and progress go.
#pragma once

#include "harness/report/json.hpp"
#include "harness/report/page.hpp"
#include "harness/system/progress.hpp"

namespace hllcheck {

struct OutputOptions {
  /// Where the JSON report goes, if anywhere. With "-" it takes the place of the page.
  std::string json;
  bool quiet = false;
};

class Output {
 public:
  /// Throws InputError if a report could not be written, before the work is done.
  explicit Output(OutputOptions options);

  Page& page() { return page_; }
  Progress& progress() { return progress_; }

  /// Prints the page and writes the report.
  void finish(const Json& report);

 private:
  OutputOptions options_;
  Page page_;
  Progress progress_;
};

/// Throws CheckError, unless it is only that the reader has gone, as `head` does.
void write_standard_output(std::string_view text);

}  // namespace hllcheck
