#include "cli/output.hpp"

#include <algorithm>
#include <charconv>

#include "harness/base/text.hpp"
#include "harness/report/html.hpp"
#include "harness/report/junit.hpp"
#include "harness/report/markdown.hpp"
#include "harness/report/sarif_location.hpp"
#include "harness/system/files.hpp"
#include "harness/system/user_files.hpp"

namespace hllcheck {
namespace {

SarifLocation sarif_location_named(const std::string& given) {
  SarifLocation location;
  std::string file = given;
  if (const std::size_t colon = given.rfind(':'); colon != std::string::npos) {
    const char* end = given.data() + given.size();
    std::uint32_t line = 0;
    if (std::from_chars(&given[colon + 1], end, line).ptr == end && line > 0) {
      location.line = line;
      file.resize(colon);
    }
  }
  location.uri = uri_in_repository(file);
  if (!location.uri) {
    throw InputError("--sarif-location takes a file of the repository that you are in, not " +
                     quote(given));
  }
  note_input(file);
  return location;
}

}  // namespace

Output::Output(OutputOptions options)
    : options_(std::move(options)), page_(output_takes_colour()), progress_(options_.quiet) {
  const std::array files{options_.json, options_.html, options_.junit, options_.sarif,
                         options_.markdown};
  if (std::count(files.begin(), files.end(), "-") > 1) {
    throw InputError("two reports cannot both go to -");
  }
  if (!options_.sarif_location.empty()) {
    sarif_location_ = sarif_location_named(options_.sarif_location);
  }
  for (const std::string& file : files) {
    if (!file.empty()) {
      claim_output(file);
    }
  }
}

void Output::add_file(const fs::path& file, std::string text) {
  writes_.emplace_back([this, file, text = std::move(text)] {
    claim_output(file);
    write_file(file, text, readers_);
  });
}

void Output::add_claimed_file(const fs::path& file, std::string text) {
  writes_.emplace_back([file, text = std::move(text)] { write_file(file, text); });
}

Status Output::finish(const Json& json, const Report& report) {
  is_finished_ = true;
  progress_.clear();
  readers_ = report.holds_user_data ? Readers::owner : Readers::anyone;
  std::string printed = page_.text();
  Readers printed_for = Readers::anyone;
  const auto add_report = [&](const std::string& file, const std::function<std::string()>& text) {
    if (file == "-") {
      printed = text();
      printed_for = readers_;
    } else if (!file.empty()) {
      writes_.emplace_back([&, text] { write_file(file, text(), readers_); });
    }
  };
  add_report(options_.json, [&] { return json_text(json); });
  add_report(options_.html, [&] { return to_html(report); });
  add_report(options_.junit, [&] { return to_junit(report); });
  add_report(options_.sarif, [&] {
    return to_sarif(report, sarif_location_.uri
                                ? sarif_location_
                                : SarifLocation{likeliest_location(report, options_.baseline)});
  });
  add_report(options_.markdown, [&] { return to_markdown(report); });
  writes_.emplace_back([&] { write_file("-", printed, printed_for); });  // last, since it may block
  std::exception_ptr first_error;
  for (const std::function<void()>& write : writes_) {
    try {
      write();
    } catch (const std::runtime_error&) {
      first_error = first_error ? first_error : std::current_exception();
    }
  }
  if (first_error) {
    std::rethrow_exception(first_error);
  }
  return report.status();
}

void Output::finish_with_gap(const std::string& command, const std::string& why) {
  if (!is_finished_) {
    Report report(command);
    report.add_gap({"All of it", why});
    report.headline = "the check could not be made.";
    finish(to_json(report), report);
  }
}

void Output::finish_with_json_alone(const Json& json) {
  options_.json = options_.json.empty() ? "-" : options_.json;
  finish(json);
}

void write_standard_output(std::string_view text) { write_file("-", text); }

}  // namespace hllcheck
