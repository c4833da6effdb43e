#include "conformance/data/compare/compare.hpp"

#include <fmt/format.h>

#include <atomic>

#include "conformance/data/compare/matcher.hpp"
#include "conformance/data/source/open_source.hpp"
#include "harness/base/text.hpp"
#include "harness/report/terminal.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck {
namespace {

struct OtherSideFailed : std::exception {};

// Each server spends half of a scan waiting for us, so both are read at once.
void read_both(MoveSide& old_side, MoveSide& new_side, Progress& progress) {
  std::atomic<bool> has_failed = false;
  Progress quiet(true);
  in_parallel(2, 2, [&](std::size_t index) {
    MoveSide& side = index == 0 ? old_side : new_side;
    ValueVisitor visitor{[&](const StoredValue& stored) {
      if (has_failed) {
        throw OtherSideFailed();
      }
      ++side.values;
      side.spool.add(stored);
    }};
    if (&side == &new_side) {
      visitor.on_other_key = [&](std::uint32_t database, std::string_view key) {
        side.spool.add_other(database, key);
      };
    }
    try {
      side.source.read(visitor, side.reading, index == 0 ? progress : quiet);
    } catch (const OtherSideFailed&) {
      return;
    } catch (const std::exception&) {
      has_failed = true;
      throw;
    }
  });
}

std::string comparison_headline(const Report& report, const MoveTally& tally,
                                const MoveSide& old_side) {
  const std::string of_all =
      fmt::format("{} of {}", grouped(tally.arrived()), counted(old_side.values, "HyperLogLog"));
  if (tally.findings() > 0) {
    return fmt::format("{}; {} arrived whole.", counted(tally.findings(), "problem"), of_all);
  }
  if (!report.gaps.empty()) {
    return fmt::format(
        "the comparison is partial. {} So far, {} can be shown to have arrived whole.",
        gap_text(report.gaps.front()), of_all);
  }
  return fmt::format("nothing was lost in the move: {} arrived whole{}.", of_all,
                     tally.arrived() < old_side.values
                         ? ", and the rest had expired, or were deleted or damaged on the old side"
                         : "");
}

void describe_sides(Report& report, const MoveSide& old_side, const MoveSide& new_side) {
  for (const MoveSide* side : {&old_side, &new_side}) {
    const TargetReport& about = side->source.about;
    report.targets.push_back({about.name, about.version, "", {}, about.sha256});
    add_reading(report, side->reading);
    if (side->conflicts > 0) {
      report.add_gap({fmt::format("{} of {}", counted(side->conflicts, "key"), about.name),
                      "each is in several of its files, which differ; give the files of one time"});
    }
  }
  report.counts.insert({{"hll_keys", old_side.values}, {"new_hll_keys", new_side.values}});
  if (old_side.source.about.name == new_side.source.about.name) {
    report.add_note("Both sides are the same source.");
  }
}

}  // namespace

Report compare(const CompareOptions& options, Progress& progress) {
  const Clock::time_point start = Clock::now();
  check_source_names(std::vector{options.old_name, options.new_name}, options.source);
  Report report("compare");
  const DataSource old_source = open_source(options.old_name, options.source, progress);
  const DataSource new_source = open_source(options.new_name, options.source, progress);
  MoveSide old_side(*old_source);
  MoveSide new_side(*new_source);
  const std::string& old_name = old_source->about.name;
  MoveTally tally(old_name, new_source->about.name, options.most_keys);
  Matcher matcher(old_side, new_side, tally, options.source.rate);
  if (report.attempt("Every key", [&] { read_both(old_side, new_side, progress); })) {
    report.attempt("The rest of the keys", [&] { matcher.run(progress); });
  }
  describe_sides(report, old_side, new_side);
  tally.move_to(report);
  if (matcher.out_of_scope() > 0) {
    report.add_gap(
        {fmt::format("{} of {}", counted(matcher.out_of_scope(), "HyperLogLog"), old_name),
         "they are in other databases than the one that the new side's address names"});
  }
  if (old_side.values == 0 && report.gaps.empty()) {
    report.add_gap(
        {"The move", old_name + " shows no HyperLogLog, so there was nothing to compare"});
  }
  if (!options.source.match.empty()) {
    report.not_tested.push_back("Keys that do not match " + quote(options.source.match) + ".");
  }
  report.settle();
  report.headline = comparison_headline(report, tally, old_side);
  report.seconds = seconds_since(start);
  return report;
}

void print_comparison(Page& page, const Report& report) {
  print_verdict(page, report);
  if (!report.findings.empty()) {
    page.heading("Findings");
    print_findings(page, report.findings);
  }
  print_tables(page, report);
  print_targets(page, report, std::vector<std::string>{"OLD", "NEW"});
  print_remarks(page, report);
}

}  // namespace hllcheck
