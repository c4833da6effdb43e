// Where a command's results and progress go.
#pragma once

#include <functional>

#include "cli/call.hpp"
#include "harness/report/formats.hpp"
#include "harness/report/json.hpp"
#include "harness/report/page.hpp"
#include "harness/system/files.hpp"
#include "harness/system/run_context.hpp"

namespace hllcheck::cli {

struct OutputOptions {
  // Where each report goes, if anywhere. One that goes to "-" takes the place of the page.
  std::string json;
  std::string html;
  std::string junit;
  std::string sarif;
  std::string markdown;
  /// FILE or FILE:LINE, as the user gave it.
  std::string sarif_location;
  /// Results are shown on it if neither the user nor a target names a file.
  std::string baseline;
  bool quiet = false;
  /// The page shows the evidence too.
  bool verbose = false;
  CrashCases crash_cases = CrashCases::all;
};

class Output {
 public:
  /// Throws InputError if a report could not be written, or would replace another.
  Output(OutputOptions options, Call call);

  [[nodiscard]] bool is_verbose() const { return options_.verbose; }
  [[nodiscard]] const Call& call() const { return call_; }
  Page& page() { return page_; }
  Progress& progress() { return *progress_; }
  /// A command's options, which extend RunContext, with this output's progress display.
  template <typename Options>
  [[nodiscard]] Options with_progress(Options options) const {
    options.progress = progress_;
    return options;
  }

  /// More for finish() to write: a file whose name only the work has shown, and that is as
  /// private as the reports,
  void add_file(const fs::path& file, std::string text);
  /// or one that claim_output() was given.
  void add_claimed_file(const fs::path& file, std::string text, std::size_t most = SIZE_MAX);

  /// Writes the files, prints the page, and gives the report's status. If one of them fails, the
  /// others are still written, and then it throws.
  Status finish(const Json& json, const Report& report = Report());
  /// For a command that stopped before it had a report. It writes a report with one gap, for the
  /// whole run.
  void finish_with_gap(const std::string& command, const std::string& why);

  /// For a command that has no page: without --json, the JSON goes to standard output.
  void finish_with_json_alone(const Json& json);

 private:
  OutputOptions options_;
  Call call_;
  SarifLocation sarif_location_;
  Page page_;
  std::shared_ptr<Progress> progress_;
  std::vector<std::function<void()>> writes_;
  Readers readers_ = Readers::anyone;
  bool is_finished_ = false;
};

/// Throws CheckError, unless it is only that the reader has gone, as `head` does.
void write_standard_output(std::string_view text);

}  // namespace hllcheck::cli
