#include "cli/output.hpp"

#include <algorithm>
#include <charconv>

#include "harness/base/text.hpp"
#include "harness/report/formats.hpp"
#include "harness/system/files.hpp"
#include "harness/system/user_files.hpp"

namespace hllcheck::cli {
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
    throw InputError("--sarif-location must name a file in the current git repository, not " +
                     quote(given));
  }
  note_input(file);
  return location;
}

}  // namespace

Output::Output(OutputOptions options, Call call)
    : options_(std::move(options)),
      call_(std::move(call)),
      page_(output_takes_colour()),
      progress_(std::make_shared<Progress>(options_.quiet)) {
  page_.crash_cases = options_.crash_cases;
  const std::array files{options_.json, options_.html, options_.junit, options_.sarif,
                         options_.markdown};
  if (std::count(files.begin(), files.end(), "-") > 1) {
    throw InputError(
        "only one report can be written to standard output (-). Give the others a file name");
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

void Output::add_claimed_file(const fs::path& file, std::string text, std::size_t most) {
  writes_.emplace_back([file, most, text = std::move(text)] {
    if (text.size() > most) {
      throw InputError("cannot write " + file.string() + ": it would be larger than the limit of " +
                       std::to_string(most >> 20) + " MiB, so hllcheck could not read it again");
    }
    write_file(file, text);
  });
}

Status Output::finish(const Json& json, const Report& report) {
  is_finished_ = true;
  progress_->clear();
  readers_ = report.holds_user_data ? Readers::owner : Readers::anyone;
  using Writer = std::function<void(OutputFile&)>;
  const auto write_to = [](const std::string& path, Readers readers, const Writer& write) {
    OutputFile file(path, readers);
    write(file);
    file.finish();
  };
  std::function<void()> print = [&] { write_standard_output(page_.text()); };
  const auto add_report = [&](const std::string& path, const Writer& write) {
    if (!path.empty()) {
      (path == "-" ? print : writes_.emplace_back()) = [&, write] {
        write_to(path, readers_, write);
      };
    }
  };
  add_report(options_.json, [&](OutputFile& file) { write_json(file, json, report); });
  add_report(options_.html, [&](OutputFile& file) { file.write(to_html(report)); });
  add_report(options_.junit, [&](OutputFile& file) { write_junit(file, report); });
  add_report(options_.sarif, [&](OutputFile& file) {
    file.write(to_sarif(report, sarif_location_.uri ? sarif_location_
                                                    : SarifLocation{likeliest_location(
                                                          report, options_.baseline)}));
  });
  add_report(options_.markdown, [&](OutputFile& file) { file.write(to_markdown(report)); });
  writes_.push_back(print);  // last, since it may block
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
    report.add_gap({"The whole run", why});
    report.headline = "incomplete. An error stopped the run.";
    finish(to_json(report), report);
  }
}

void Output::finish_with_json_alone(const Json& json) {
  options_.json = options_.json.empty() ? "-" : options_.json;
  finish(json);
}

void write_standard_output(std::string_view text) { write_file("-", text); }

}  // namespace hllcheck::cli
