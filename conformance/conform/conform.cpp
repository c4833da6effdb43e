#include "conformance/conform/conform.hpp"

#include <fmt/format.h>

#include <atomic>
#include <map>
#include <set>

#include "conformance/conform/error_plot.hpp"
#include "harness/base/text.hpp"
#include "harness/report/finding.hpp"
#include "harness/report/known.hpp"
#include "harness/run/advisories.hpp"
#include "harness/run/detect_profile.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck {
namespace {

// Each hang is waited out several times, so a target that keeps hanging is given up on.
constexpr int kMostHangs = 8;

void add_finding(Report& report, Finding finding) {
  const auto same =
      std::find_if(report.findings.begin(), report.findings.end(), [&](const Finding& other) {
        return other.id() == finding.id() && other.signature == finding.signature &&
               other.actual.what == finding.actual.what;
      });
  if (same == report.findings.end()) {
    report.findings.push_back(std::move(finding));
  } else {
    same->targets.push_back(finding.targets.front());
  }
}

void note_gaps(Report& report, std::span<const Requirement* const> chosen) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> gaps;
  for (const Check& check : report.checks) {
    if (check.result == Result::not_tested) {
      gaps[{check.target, check.detail}].push_back(check.id);
    }
  }
  for (const auto& [why, ids] : gaps) {
    report.not_tested.push_back(fmt::format("{} on {}: {} ({}).",
                                            counted(ids.size(), "requirement"), why.first,
                                            why.second, abridged(joined(ids, ", "), 120)));
  }
  const std::size_t usual = select_requirements({}).size();
  if (chosen.size() < usual) {
    report.not_tested.emplace_back("The requirements that --only leaves out.");
  }
  for (const Topic& topic : topics()) {
    for (const Requirement& one : topic.requirements) {
      if (one.is_opt_in && chosen.size() == usual) {
        report.not_tested.push_back(one.id + ", which runs only if --only names it.");
      }
    }
  }
}

void note_older_behaviour(Report& report) {
  std::map<std::string, std::set<std::string>> profiles;
  for (const Finding& finding : report.findings) {
    for (const std::string& target :
         finding.older_profile.empty() ? std::vector<std::string>() : finding.targets) {
      profiles[target].insert(fmt::format("{} ({})", finding.older_profile,
                                          hll::find_profile(finding.older_profile)->builds));
    }
  }
  for (const auto& [target, names] : profiles) {
    report.notes.push_back(
        fmt::format("Some failures of {} are the behaviour of another Redis: profile {}. --profile "
                    "judges it as such.",
                    target, joined(std::vector(names.begin(), names.end()), " and ")));
  }
}

void conclude_conform(Report& report, bool broke_down, bool is_exposed) {
  std::map<Result, std::size_t> totals;
  for (const Check& check : report.checks) {
    ++totals[check.result];
  }
  report.counts = {{"passed", totals[Result::passed]},
                   {"failed", totals[Result::failed]},
                   {"not_supported", totals[Result::not_supported]},
                   {"not_tested", totals[Result::not_tested]}};
  bool tested_each = !broke_down;
  for (std::size_t target = 0; target < report.targets.size(); ++target) {
    const std::span<const Check> checks = checks_of(report, target);
    tested_each = tested_each && std::any_of(checks.begin(), checks.end(), [](const Check& one) {
                    return one.result <= Result::failed;
                  });
  }
  std::set<std::string> failed;
  for (const Finding& finding : report.findings) {
    failed.insert(finding.id());
  }
  const std::string known = report.known.empty() ? "" : ", beyond those in the baseline";
  if (!failed.empty()) {
    report.status = Status::findings;
    report.headline = fmt::format("{} {} not met{}.", counted(failed.size(), "requirement"),
                                  failed.size() == 1 ? "is" : "are", known);
  } else if (is_exposed) {
    report.status = Status::findings;
    report.headline = "no requirement fails, but the probe shows a published fault.";
  } else if (!tested_each) {
    report.status = Status::not_checked;
    report.headline = "no failure was found, but the check could not be made in full.";
  } else {
    report.headline = fmt::format(
        "no requirement fails{}: {} passed, {} not supported, {} not tested.", known,
        totals[Result::passed], totals[Result::not_supported], totals[Result::not_tested]);
  }
  for (const Level level :
       report.targets.size() == 1 ? std::span(kLevels) : std::span<const Level>()) {
    if (const LevelResult result = level_result(report.checks, level); !result.verdict.empty()) {
      report.verdict.push_back({std::string(name(level)),
                                fmt::format("{}. {}", static_cast<int>(level) + 1, name(level)),
                                result.verdict, result.tally, result.verdict != "failed"});
    }
  }
}

}  // namespace

std::span<const Check> checks_of(const Report& report, std::size_t target) {
  const std::size_t each = report.checks.size() / report.targets.size();
  return std::span(report.checks).subspan(target * each, each);
}

LevelResult level_result(std::span<const Check> checks, Level level) {
  std::map<Result, std::size_t> totals;
  for (const Check& check : checks) {
    if (check.level == name(level)) {
      ++totals[check.result];
    }
  }
  std::vector<std::string> parts;
  for (const auto& [result, count] : totals) {
    parts.push_back(fmt::format("{} {}", count, name(result)));
  }
  for (const Result result :
       {Result::failed, Result::not_tested, Result::passed, Result::not_supported}) {
    if (totals.contains(result)) {
      const bool is_partial = result == Result::not_tested && totals.contains(Result::passed);
      return {std::string(is_partial ? "partial" : name(result)), joined(parts, ", ")};
    }
  }
  return {};
}

Report conform(std::vector<std::unique_ptr<Target>> targets,
               std::span<const Requirement* const> requirements, const ConformOptions& options,
               const Baseline& baseline, Progress& progress) {
  const Clock::time_point start = Clock::now();
  Report report{.command = "conform", .seed = options.exam.seed};
  std::vector<std::atomic<int>> hangs_left(targets.size());
  std::vector<Subject> subjects;
  std::size_t jobs = options.jobs;
  for (std::unique_ptr<Target>& target : targets) {
    if (options.probes) {
      require_safe_to_probe(target->facts());
    }
    // A target that cannot add one element and count it would fail everything, slowly.
    const bool is_broken = require_pf_commands(*target, options.timeout, true).has_value();
    target->discard();
    hangs_left[subjects.size()] = is_broken ? 0 : kMostHangs;
    // A running server's settings are shared, and its other clients come first.
    jobs = target->facts().is_ours ? jobs : 1;
    subjects.push_back({std::move(target), options.profile});
  }
  Bench bench(std::move(subjects), options.timeout);

  std::vector<Grade> grades(bench.subjects().size() * requirements.size());
  std::atomic<std::size_t> done{0};
  in_parallel(grades.size(), jobs, [&](std::size_t task) {
    const std::size_t target = task / requirements.size();
    const std::size_t place = task % requirements.size();
    progress.show("Checking requirements", done++, grades.size());
    Grade& grade = grades[task];
    if (place > 0 && hangs_left[target] <= 0) {
      grade = {Result::not_tested, "the target fails too often to go on", std::nullopt, true};
      return;
    }
    grade = examine(*requirements[place], *bench.subjects()[target].target, *options.profile,
                    options.exam, options.timeout);
    hangs_left[target] -= grade.finding && grade.finding->signature.kind == Kind::hang ? 1 : 0;
  });

  bool broke_down = false;
  bool is_exposed = false;
  std::vector<Curve> errors;
  for (std::size_t target = 0; target < bench.subjects().size(); ++target) {
    report.targets.push_back(describe_target(bench.subjects()[target]));
    report.targets.back().advisories =
        check_advisories(bench, target,
                         {.probes = options.probes,
                          .sends_triggers = requirements.size() >= select_requirements({}).size() &&
                                            hangs_left[target] > 0});
    for (const Advisory& advisory : report.targets.back().advisories) {
      // On our own servers, a requirement fails for it too.
      is_exposed = is_exposed || (advisory.exposure == Exposure::affected &&
                                  !bench.subjects()[target].facts().is_ours);
    }
    Curve& curve = errors.emplace_back(Curve{report.targets.back().name});
    for (std::size_t place = 0; place < requirements.size(); ++place) {
      const Requirement& requirement = *requirements[place];
      Grade& grade = grades[target * requirements.size() + place];
      report.checks.push_back({requirement.id, std::string(name(requirement.level)),
                               requirement.sentence, curve.name, grade.result, grade.detail});
      curve.points.insert(curve.points.end(), grade.errors.points.begin(),
                          grade.errors.points.end());
      broke_down = broke_down || grade.is_breakdown;
      if (grade.finding) {
        add_finding(report, std::move(*grade.finding));
      }
    }
  }
  add_error_plot(report, std::move(errors), true);
  add_matrix(report);
  apply_baseline(report, baseline);
  sort_findings(report.findings);
  note_older_behaviour(report);
  note_gaps(report, requirements);
  conclude_conform(report, broke_down, is_exposed);
  report.seconds = seconds_since(start);
  return report;
}

}  // namespace hllcheck
