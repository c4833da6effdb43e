#include "conformance/replay/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/base/text.hpp"
#include "harness/case/case_writer.hpp"
#include "harness/judge/contrast.hpp"
#include "harness/report/finding.hpp"
#include "harness/report/terminal.hpp"
#include "harness/run/advisories.hpp"
#include "harness/run/detect_profile.hpp"

namespace hllcheck {
namespace {

// Some faults take a pipeline, and one that corrupts memory need not show every time.
void run_until_it_shows(Bench& bench, Trial& trial, std::size_t subject) {
  const int tries = is_risky(*trial.observations[subject].forecast) ? 4 : 2;
  for (int attempt = 0; attempt < tries; ++attempt) {
    bench.run_on(subject, trial, {.fresh = true, .stepwise = attempt == 0});
    if (!trial.judgement({subject}).differences.empty()) {
      break;
    }
  }
}

void add_findings(Report& report, const Bench& bench, const Trial& trial, const Case& source,
                  Comparison comparison) {
  for (const Difference& difference : trial.judgement(comparison).differences) {
    const Signature& signature = difference.signature;
    const Transcript& transcript = trial.observations[comparison.target].transcript;
    Finding finding = make_finding({comparison, difference, source,
                                    signature.is_failure() ? transcript.failure : std::nullopt},
                                   bench.subjects());
    const auto known =
        std::find_if(report.findings.begin(), report.findings.end(),
                     [&](const Finding& other) { return other.signature == signature; });
    if (signature.field == kWordingField) {
      report.notes.push_back(fmt::format("Step {}: {} words its error as {}, not {}",
                                         difference.step + 1, finding.actual.who, difference.actual,
                                         difference.expected));
    } else if (known == report.findings.end()) {
      report.findings.push_back(std::move(finding));
    } else if (!comparison.against && known->targets.back() != finding.actual.who) {
      known->targets.push_back(finding.actual.who);
    }
  }
}

void add_outcomes(Replay& result, const Trial& trial, std::size_t subject) {
  const Transcript& transcript = trial.observations[subject].transcript;
  const std::string& who = result.report.targets[subject].name;
  for (std::size_t at = 0; at < transcript.replies.size(); ++at) {
    if (const Exchange& exchange = trial.plan.exchanges[at]; !exchange.is_readback) {
      result.steps[exchange.step].second.push_back({who, show(transcript.replies[at])});
    }
  }
  if (const std::optional<Failure>& failure = transcript.failure) {
    const std::size_t at = failure->exchange.value_or(trial.plan.exchanges.size() - 1);
    result.steps[trial.plan.exchanges[at].step].second.push_back({who, failure->detail});
  }
}

// Says which steps only survival was judged at, and returns whether anything was put to the test.
bool note_undefined(Report& report, const Trial& trial, std::size_t subject) {
  const Forecast& predictions = *trial.observations[subject].forecast;
  std::vector<std::string> undefined;
  bool tested = false;
  for (std::size_t at = 0; at < predictions.size(); ++at) {
    const Exchange& exchange = trial.plan.exchanges[at];
    if (!exchange.is_readback && !predictions[at].reply) {
      undefined.push_back(std::to_string(exchange.step + 1));
    }
    tested = tested ||
             (is_pf_command(exchange.command) && predictions[at].input != hll::InputClass::unknown);
  }
  if (!undefined.empty()) {
    report.not_tested.push_back(fmt::format(
        "The reply of {} at step{} {}: the oracle does not define it, so only survival was judged.",
        report.targets[subject].name, undefined.size() > 1 ? "s" : "",
        abridged(joined(undefined, ", "), 60)));
  }
  return tested;
}

void conclude(Report& report, const CaseFile& file, bool all_tested) {
  sort_findings(report.findings);
  const auto saved =
      std::find_if(report.findings.begin(), report.findings.end(),
                   [&](const Finding& one) { return one.signature.id() == file.id; });
  report.status = all_tested ? Status::nothing_to_act_on : Status::not_checked;
  if (saved != report.findings.end()) {
    report.headline = fmt::format("{} occurs on {}.", file.id, joined(saved->targets, " and "));
  } else if (!report.findings.empty()) {
    report.headline =
        (file.id.empty() ? "" : file.id + " does not occur, but ") + "the case shows " +
        counted(report.findings.size(), file.id.empty() ? "finding" : "other finding") + ".";
  } else if (!all_tested) {
    report.headline = "the case could not be judged on every target.";
  } else {
    report.headline =
        file.id.empty() ? "the case shows nothing wrong." : file.id + " does not occur.";
  }
  if (!report.findings.empty()) {
    report.status = Status::findings;
  }
}

}  // namespace

Replay replay(const CaseFile& file, std::vector<std::unique_ptr<Target>> targets,
              Duration timeout) {
  const Clock::time_point start = Clock::now();
  Replay result{{.command = "replay"}};
  Report& report = result.report;
  std::vector<Subject> subjects;
  for (std::unique_ptr<Target>& target : targets) {
    const hll::Profile* chosen = hll::find_profile(file.profile);
    const hll::Profile* profile = chosen != nullptr ? chosen : &detect_profile(*target, timeout);
    subjects.push_back({std::move(target), profile});
    report.targets.push_back(describe_target(subjects.back()));
    report.targets.back().advisories = unchecked_advisories("only an audit checks it");
  }
  for (const Step& step : file.content.steps) {
    result.steps.push_back({to_text(step), {}});
  }

  Bench bench(std::move(subjects), timeout);
  Trial trial = bench.prepare(file.content);
  if (trial.plan.read_back_interval > 1) {
    report.not_tested.push_back(fmt::format(
        "Stored values after most steps: so long a case is read back after 1 PF command "
        "in {}, and after the last.",
        grouped(trial.plan.read_back_interval)));
  }
  std::vector<std::size_t> ran;
  bool all_tested = true;
  for (std::size_t subject = 0; subject < bench.subjects().size(); ++subject) {
    const TargetFacts& facts = bench.subjects()[subject].facts();
    if (const auto obstacle = bench.subjects()[subject].target->obstacle_to(trial.plan)) {
      report.not_tested.push_back(fmt::format("{}: {}.", facts.name, obstacle->reason));
      all_tested = false;
      continue;
    }
    run_until_it_shows(bench, trial, subject);
    add_findings(report, bench, trial, file.content, {subject});
    add_outcomes(result, trial, subject);
    if (!note_undefined(report, trial, subject)) {
      report.not_tested.push_back(
          fmt::format("{} ran no PF command that the oracle can follow.", facts.name));
      all_tested = false;
    }
    ran.push_back(subject);
  }
  for (std::size_t i = 1; i < ran.size(); ++i) {
    add_findings(report, bench, trial, file.content, {ran[i], ran[0]});
  }
  conclude(report, file, all_tested);
  report.counts = {{"cases", 1}, {"commands", file.content.steps.size()}};
  report.seconds = seconds_since(start);
  return result;
}

void print_replay(Page& page, const Replay& result) {
  print_verdict(page, result.report);
  Report without_advisories{.targets = result.report.targets};
  for (TargetReport& target : without_advisories.targets) {
    target.advisories.clear();
  }
  print_targets(page, without_advisories);
  page.heading("Steps");
  for (std::size_t i = 0; i < result.steps.size(); ++i) {
    page.line(2, {fmt::format("{}. {}", i + 1, abridged(result.steps[i].first, 92))});
    std::vector<Row> rows;
    for (const Side& side : result.steps[i].second) {
      rows.push_back({{side.who, Tone::faint}, side.what});
    }
    page.table(6, rows);
  }
  if (!result.report.findings.empty()) {
    page.heading("Findings");
    print_findings(page, result.report.findings);
  }
  print_remarks(page, result.report);
}

}  // namespace hllcheck
