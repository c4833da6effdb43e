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
          " For {}, only counts were compared, to within 5%, because NEW does not expose the bytes "
          "of its HyperLogLogs.",
          counted(tally_.by_count(), "key"));
    }
    suggest_renames(problems);
    report_.seconds = seconds_since(start);
    Json json = to_json(report_);
    json["totals"] = {{"old", totals_json(old_.reading)}, {"new", totals_json(new_.reading)}};
    return {std::move(report_), std::move(json), suggestion_, tally_.script_for_missing_keys()};
  }

 private:
  void describe_sides() {
    // The keys of OLD were looked up by name, so only the keys that exist only in NEW are unknown.
    for (const Gap& gap : std::exchange(new_.reading.unlisted, {})) {
      report_.leave_out(gap.what + " (only the keys that are not in OLD)", gap.why,
                        options_.is_exact);
    }
    for (const ComparedSide* side : {&old_, &new_}) {
      for (const DataSource& source : side->sources) {
        const TargetReport& about = source->about;
        report_.targets.push_back({about.name, about.version, "", {}, about.sha256});
        if (source->live() == nullptr) {
          report_.leave_out(
              fmt::format("Writes to {} after its backup was saved", side == &old_ ? "OLD" : "NEW"),
              "a backup does not contain later writes. To include them, compare the running server",
              false);
        }
      }
      add_reading(report_, side->reading);
      report_.tables.push_back(totals_table(
          side == &old_ ? "What was read from OLD" : "What was read from NEW", side->reading));
      if (side->conflicts > 0) {
        report_.add_gap({fmt::format("{} in {}", counted(side->conflicts, "key"), side->name()),
                         "several backup files contain the same key with different values or "
                         "expiries. Compare only files that were saved at the same time"});
      }
    }
    report_.counts.insert({{"hll_keys", old_.values}, {"new_hll_keys", new_.values}});
    if (!options_.match.empty()) {
      report_.not_tested.push_back("Keys that are excluded by --match " + quote(options_.match) +
                                   ".");
    }
  }

  // The suggested options come last, so that they are easy to copy.
  void suggest_renames(KeyFindings::Totals problems) {
    if (suggestion_.empty()) {
      return;
    }
    const std::string hint =
        "Keys were probably renamed, not lost: many are missing, and NEW has similar keys with a "
        "different prefix. To match them, run the comparison again and add " +
        suggestion_;
    if (problems.unknown > 0) {
      report_.headline += " " + hint;
    } else {
      report_.add_note(hint);
    }
  }

  void require_evidence(KeyFindings::Totals problems) {
    const std::uint64_t unseen = tally_.unmatched();
    if (report_.gaps.empty() && tally_.arrived() == 0 &&
        (old_.values == 0 || problems.unknown == 0)) {
      report_.add_gap(
          {"The migration",
           old_.values == 0
               ? "no HyperLogLog was found in " + old_.name() + ", so there was nothing to compare"
               : "no HyperLogLog is intact in both OLD and NEW, so there was nothing to compare"});
    } else if (unseen > std::min(2 + old_.values / 4, old_.values / 2)) {
      report_.add_gap(
          {fmt::format("{} of {} in OLD", grouped(unseen), counted(old_.values, "HyperLogLog")),
           2 * tally_.of(KeyStatus::expired) > unseen
               ? "most of these keys had expired. Compare a newer backup, or the old server itself"
               : "these keys were already damaged in OLD, were deleted from OLD, or had expired"});
    }
  }

  [[nodiscard]] std::string headline(KeyFindings::Totals problems) const {
    const std::string of_all =
        fmt::format("{} of {}", grouped(tally_.arrived()), counted(old_.values, "HyperLogLog"));
    if (problems.unknown > 0) {
      return fmt::format("the comparison found {}. {} kept all of their elements in NEW.",
                         counted(problems.unknown, "problem"), of_all);
    }
    if (!report_.gaps.empty()) {
      return fmt::format(
          "the comparison is incomplete (see \"Not examined\"). So far, it confirmed that {} "
          "arrived intact in NEW.",
          of_all);
    }
    if (problems.known > 0) {
      return fmt::format(
          "the comparison found no new problems. {} arrived intact in NEW. The baseline covers {}.",
          of_all, counted(problems.known, "known problem"));
    }
    return fmt::format(
        "{}: {} arrived{} in NEW.{}",
        tally_.by_count() > 0 ? "no loss was found" : "nothing was lost in the migration", of_all,
        tally_.by_count() > 0 ? "" : " intact",
        tally_.arrived() < old_.values
            ? " The other keys had expired, were deleted from OLD, or were already damaged in OLD."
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
