#include "cli/baselines.hpp"

#include <algorithm>
#include <set>

#include "harness/case/case_file.hpp"
#include "harness/net/address.hpp"
#include "harness/system/user_files.hpp"

namespace hllcheck::cli {
namespace {

constexpr std::size_t kLargestBaseline = std::size_t{256} << 20;

// In batches, since the findings may be too many to hold whole.
Baseline with_findings_of(const Report& report, Baseline baseline) {
  std::vector<Finding> batch;
  for_each_finding(report.findings, report.more_findings, [&](const Finding& finding) {
    batch.push_back(finding);
    // The id has only a digest of the key, so the entry's comment names it.
    batch.back().title += finding.evidence.key ? ": " + place_of_key(finding) : "";
    for (std::string& target : batch.back().targets) {  // a backup has another name each night
      target = finding.is_of_stored_key() && !is_address(target) ? "*" : target;
    }
    if (batch.size() > baseline.size() / 8) {
      baseline = extended_baseline(std::exchange(batch, {}), std::move(baseline));
    }
  });
  return extended_baseline(batch, std::move(baseline));
}

}  // namespace

Baselines::Baselines(BaselineFiles files) : files_(std::move(files)) {
  if (!files_.cases.empty()) {
    make_folder(files_.cases);
    require_writable(fs::path(files_.cases) / "any.case");
  }
  const std::string& written = files_.write_baseline;
  std::error_code ignored;
  if (!written.empty()) {
    claim_output(written);
  }
  if (fs::is_regular_file(written, ignored)) {
    entries_to_keep_ = read_baseline(decoded_text(read_file(written, kLargestBaseline)), written);
  }
  if (fs::equivalent(files_.baseline, written, ignored)) {  // it is extended, and loses nothing
    baseline_ = entries_to_keep_;
  } else if (!files_.baseline.empty()) {
    baseline_ = read_baseline(read_text_file(files_.baseline, kLargestBaseline), files_.baseline);
  }
  entries_to_keep_ = merged_baselines(std::move(entries_to_keep_), baseline_);
}

void Baselines::add_to(Output& output, const Report& report) const {
  std::map<fs::path, std::string> cases;
  std::set<std::string> saved;
  CaseFileNames names;
  for (const std::vector<Finding>* findings :
       {&report.findings, &report.warnings, &report.quirks, &report.known}) {
    for (const Finding& finding : *findings) {
      // Any other case would not replay as the finding that it is named after.
      if (!files_.cases.empty() && finding.evidence.has_case() &&
          finding.evidence.shown_by.id == finding.id &&
          saved.insert(to_text(finding.evidence.shown_by)).second) {
        cases[fs::path(files_.cases) / names.next_for(finding.id)] =
            to_text(finding.evidence.shown_by);
      }
    }
  }
  for (auto& [file, text] : cases) {
    output.add_file(file, std::move(text));
  }
  if (!cases.empty()) {
    const std::string first = cases.begin()->first.string();
    output.page().line(
        0, {"The cases were saved in the folder " + files_.cases + ". To run one of them again:"});
    output.page().line(2, {{shell_command({"hllcheck", "replay", first, "TARGET"}), Tone::strong}});
  }
  if (!files_.write_baseline.empty()) {
    output.add_claimed_file(files_.write_baseline,
                            to_text(with_findings_of(report, entries_to_keep_)), kLargestBaseline);
  }
}

}  // namespace hllcheck::cli
