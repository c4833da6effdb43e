#include "conformance/data/compare/compare.hpp"

#include <fmt/format.h>

#include "conformance/data/compare/matcher.hpp"
#include "harness/base/text.hpp"
#include "harness/report/report_parts.hpp"

namespace hllcheck::conformance {
namespace {

// --match applies to the old names, so it cannot filter renamed keys.
SourceOptions options_for_new_side(const CompareOptions& options) {
  SourceOptions source = options;
  source.match = options.renames.empty() ? source.match : "";
  return source;
}

class SideComparison {
 public:
  SideComparison(const CompareOptions& options, const Baseline& baseline)
      : options_(options),
        renames_(options.renames),
        old_({&options.old_name, 1}, options),
        new_(options.new_names, options_for_new_side(options)),
        tally_(old_, new_, options, baseline) {}

  DataReport run(Clock::time_point start) {
    require_distinct_servers(old_, new_, report_);
    suggestion_ = match_keys(old_, new_, renames_, tally_, options_, report_);
    const KeyFindings::Totals problems = tally_.move_to(report_);
    describe_sides();
    require_evidence(problems);
    report_.headline = headline(problems);
    if (tally_.by_count() > 0) {
      report_.headline += fmt::format(
          " For {}, only counts were compared, to within 5%: the new side hides its bytes.",
          counted(tally_.by_count(), "key"));
    }
    report_.seconds = seconds_since(start);
    Json json = to_json(report_);
    json["totals"] = {{"old", totals_json(old_.reading)}, {"new", totals_json(new_.reading)}};
    return {std::move(report_), std::move(json)};
  }

 private:
  void describe_sides() {
    // The old side's keys were looked up by name, so only what is new there is unknown.
    for (const Gap& gap : std::exchange(new_.reading.unlisted, {})) {
      report_.leave_out("Keys that only the new side has, which could not be listed. " + gap.what,
                        gap.why, options_.is_exact);
    }
    for (const ComparedSide* side : {&old_, &new_}) {
      for (const DataSource& source : side->sources) {
        const TargetReport& about = source->about;
        report_.targets.push_back({about.name, about.version, "", {}, about.sha256});
        if (source->live() == nullptr) {
          report_.leave_out(
              fmt::format("Later writes to the {} side", side == &old_ ? "old" : "new"),
              "it is a backup, so what was written after it was saved cannot be seen", false);
        }
      }
      add_reading(report_, side->reading);
      report_.tables.push_back(
          totals_table(side == &old_ ? "Read of OLD" : "Read of NEW", side->reading));
      if (side->conflicts > 0) {
        report_.add_gap(
            {fmt::format("{} of {}", counted(side->conflicts, "key"), side->name()),
             "each is in several of its files, which differ; give the files of one time"});
      }
    }
    report_.counts.insert({{"hll_keys", old_.values}, {"new_hll_keys", new_.values}});
    if (!options_.match.empty()) {
      report_.not_tested.push_back("Keys that do not match " + quote(options_.match) + ".");
    }
    if (!suggestion_.empty()) {
      report_.add_note(
          "Many keys are missing, and about as many are new. If they were renamed, add " +
          suggestion_);
    }
  }

  void require_evidence(KeyFindings::Totals problems) {
    const std::uint64_t unseen = tally_.unmatched();
    if (report_.gaps.empty() && tally_.arrived() == 0 &&
        (old_.values == 0 || problems.unknown == 0)) {
      report_.add_gap(
          {"The move", old_.values == 0
                           ? old_.name() + " shows no HyperLogLog, so there was nothing to compare"
                           : "no key is whole on both sides, so there was nothing to compare"});
    } else if (unseen > std::min(2 + old_.values / 4, old_.values / 2)) {
      report_.add_gap(
          {fmt::format("{} of {}", grouped(unseen), counted(old_.values, "HyperLogLog")),
           2 * tally_.of(KeyStatus::expired) > unseen
               ? "they had expired, so compare a newer backup or the old server itself"
               : "they were deleted or damaged on the old side"});
    }
  }

  [[nodiscard]] std::string headline(KeyFindings::Totals problems) const {
    const std::string of_all =
        fmt::format("{} of {}", grouped(tally_.arrived()), counted(old_.values, "HyperLogLog"));
    if (problems.unknown > 0) {
      return fmt::format(
          "{}; {} arrived whole.{}", counted(problems.unknown, "problem"), of_all,
          suggestion_.empty() ? "" : " If the keys were renamed, add " + suggestion_);
    }
    if (!report_.gaps.empty()) {
      return fmt::format(
          "the comparison is partial. {} So far, {} can be shown to have arrived whole.",
          gap_text(report_.gaps.front()), of_all);
    }
    if (problems.known > 0) {
      return fmt::format("no new problem, beside {} in the baseline; {} arrived whole.",
                         grouped(problems.known), of_all);
    }
    return fmt::format(
        "{}: {} arrived{}{}.",
        tally_.by_count() > 0 ? "no loss was found" : "nothing was lost in the move", of_all,
        tally_.by_count() > 0 ? "" : " whole",
        tally_.arrived() < old_.values
            ? ", and the rest had expired, or were deleted or damaged on the old side"
            : "");
  }

  const CompareOptions& options_;
  Report report_{"compare"};
  Renames renames_;
  ComparedSide old_;
  ComparedSide new_;
  ComparisonTally tally_;
  std::string suggestion_;
};

}  // namespace

DataReport compare(const CompareOptions& options, const Baseline& baseline) {
  const Clock::time_point start = Clock::now();
  std::vector<std::string> names = options.new_names;
  names.push_back(options.old_name);
  check_source_names(names, options);
  return SideComparison(options, baseline).run(start);
}

void print_comparison(Page& page, const Report& report) {
  const ReportParts parts(report, page);
  page.add(parts.verdict());
  page.add(parts.findings());
  page.add(parts.tables());
  std::vector<std::string> roles(report.targets.size(), "NEW");
  roles.at(0) = "OLD";
  page.add(parts.targets(roles));
  page.add(parts.remarks());
}

}  // namespace hllcheck::conformance
