#include "conformance/audit/audit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <future>

#include "conformance/audit/classify.hpp"
#include "conformance/audit/config_report.hpp"
#include "conformance/audit/decision.hpp"
#include "conformance/audit/exposure/exposure.hpp"
#include "conformance/audit/migration.hpp"
#include "conformance/audit/remedies.hpp"
#include "conformance/audit/server_checks.hpp"
#include "conformance/audit/user_data.hpp"
#include "conformance/audit/verdict.hpp"
#include "conformance/spec/check/error_plot.hpp"
#include "harness/base/text.hpp"
#include "harness/run/detect_profile.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck {
namespace {

// What the report calls each: what it says it is, unless another says the same.
std::vector<std::string> roles_of(std::span<const std::unique_ptr<Target>> targets) {
  const auto is_alone = [&](std::size_t i, std::string TargetFacts::*text) {
    return std::count_if(targets.begin(), targets.end(), [&](const auto& other) {
             return other->facts().*text == targets[i]->facts().*text;
           }) == 1;
  };
  std::vector<std::string> roles;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const TargetFacts& facts = targets[i]->facts();
    const std::string version =
        facts.version.empty() ? abridged(facts.name, 40)
                              : upper_case(facts.version.substr(0, 1)) + facts.version.substr(1);
    const std::string place =
        i == kFrom ? "today's" : (targets.size() == 2 ? "new" : fmt::format("candidate {}", i));
    const bool has_telling_name =
        facts.name.size() <= 28 && is_alone(i, &TargetFacts::name) && !facts.version.empty();
    roles.push_back(is_alone(i, &TargetFacts::version)
                        ? version
                        : fmt::format("{} ({})", version, has_telling_name ? facts.name : place));
  }
  return roles;
}

Curve error_curve(const Subject& subject, std::uint64_t seed, Duration timeout) {
  std::vector<std::uint64_t> sizes;
  const Case source = growing_set(fmt::format("{}:", seed), sizes);
  if (subject.target->obstacle_to(make_plan(source, false))) {
    return {};
  }
  const Transcript transcript = subject.target->run_for_set_up(source, false, timeout);
  Curve curve{subject.role};
  for (std::size_t at = 1; at < transcript.replies.size(); at += 2) {
    const auto size = static_cast<double>(sizes[at / 2]);
    curve.points.emplace_back(
        size, 100 * (static_cast<double>(transcript.replies[at].number) / size - 1));
  }
  return curve;
}

// Others may turn out to be incidental, which only their shrunk cases show.
bool is_settled(const Signature& signature) {
  return is_valid_data(signature.input) || signature.input == hll::InputClass::wrapping_total;
}

// Where only today's version departs from its profile, the two differ, and that is observed
// already. Where all fail alike, the report shows the candidate's case.
std::vector<Observation> those_reported(std::vector<Observation> all, std::size_t candidates) {
  std::erase_if(all, [](const Observation& one) {
    return one.comparison == Comparison{kFrom} && !one.signature.is_failure();
  });
  for (Observation& one : all) {
    const auto is_same = [&](const Observation& other) {
      return !other.comparison.against && other.signature == one.signature;
    };
    one.needs_shrinking =
        one.comparison != Comparison{kFrom} || !is_settled(one.signature) ||
        static_cast<std::size_t>(std::count_if(all.begin(), all.end(), is_same)) <= candidates;
  }
  return all;
}

// Without a version of today that works there is nothing to compare. A candidate that hangs at once
// is a finding.
bool must_stop_early(std::span<const std::unique_ptr<Target>> targets, Duration timeout) {
  Target& from = *targets[kFrom];
  if (require_pf_commands(from, timeout, false) && hangs_on_the_plainest_case(from, timeout)) {
    throw CheckError(from.facts().name +
                     " cannot be tested: it hangs on adding one element and counting it");
  }
  return std::any_of(targets.begin() + 1, targets.end(), [&](const std::unique_ptr<Target>& one) {
    return hangs_on_the_plainest_case(*one, timeout);
  });
}

std::vector<std::vector<Advisory>> advisories_of_each(CaseRunner runner, AdvisoryOptions options) {
  std::vector<std::vector<Advisory>> all;
  for (std::size_t subject = 0; subject < runner.subjects().size(); ++subject) {
    all.push_back(check_advisories(runner, subject, options));
  }
  return all;
}

void take_advisories_of_both(Move& move, std::span<const TargetReport> targets,
                             std::span<const Subject> subjects) {
  const auto exposure_of = [&](std::size_t subject, const std::string& id) {
    const std::vector<Advisory>& all = targets[subject].advisories;
    const auto found =
        std::find_if(all.begin(), all.end(), [&](const Advisory& one) { return one.id == id; });
    return found == all.end() ? Exposure::unknown : found->exposure;
  };
  for (const std::size_t subject : {move.to, kFrom}) {
    for (Finding& finding :
         take_advisories(move.report, targets[subject].name, targets[subject].advisories)) {
      const Exposure other = exposure_of(subject == kFrom ? move.to : kFrom, finding.advisory);
      if (other == Exposure::affected) {
        add_shared(move, std::move(finding), subjects);
      } else if (subject != kFrom) {
        const bool is_new = other == Exposure::fixed || finding.advisory.empty();
        add_with_change(move, std::move(finding), is_new ? Change::breaks : Change::remains);
      } else if (other == Exposure::fixed || finding.advisory.empty()) {
        add_with_change(move, std::move(finding), Change::fixes);
      } else {  // nothing shows that the candidate fixes it
        move.report.warnings.push_back(std::move(finding));
      }
    }
  }
}

class AuditRun {
 public:
  AuditRun(std::vector<std::unique_ptr<Target>> targets, const AuditOptions& options,
           Progress& progress)
      : options_(options),
        progress_(progress),
        configuration_(
            configure(targets, options.config_file, options.config, options.timeout, common_)),
        hangs_at_once_(must_stop_early(targets, options.timeout)),
        runner_(subjects_of(std::move(targets)), options.timeout),
        moves_(subjects().size() - 1) {
    for (std::size_t i = 0; i < subjects().size(); ++i) {
      targets_.push_back(describe_target(subjects()[i]));
      targets_.back().advisories = unchecked_advisories("the audit stopped first");
      all_ours_ = all_ours_ && subjects()[i].facts().is_ours;
    }
    for (std::size_t i = 0; i < moves_.size(); ++i) {
      moves_[i].to = i + 1;
    }
  }

  void examine(const DataSource& data) {
    const bool stops_early = hangs_at_once_ || options_.fails_fast;
    // These mostly wait, so they run beside the cases. But on a running server they would disturb
    // them, and an audit that stops early does not get to them.
    const std::launch when = stops_early || !all_ours_ ? std::launch::deferred : std::launch::async;
    auto advisories = std::async(when, advisories_of_each, runner_.clone(), options_.advisories);
    auto server_checks = std::async(when, run_server_checks, runner_.clone(), options_.seed);
    std::vector<std::future<std::vector<MigrationOutcome>>> migrations;
    for (const Move& move : moves_) {
      migrations.push_back(
          std::async(when, try_migrations, runner_.clone(), move.to, options_.seed));
    }
    const bool ran_to_its_end = run_cases(stops_early);
    if (ran_to_its_end && !survey_.tally().is_whole) {
      common_.add_gap({"All that comes after the first difference",
                       hangs_at_once_ ? "a candidate hangs on the plainest case"
                                      : "left out because of --fail-fast"});
      return;
    }
    progress_.show("Waiting for replicas and files", 0, 1);
    std::vector<std::vector<Advisory>> verdicts = advisories.get();
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      targets_[i].advisories = std::move(verdicts[i]);
    }
    const ServerOutcomes outcomes = server_checks.get();
    for (Move& move : moves_) {
      take_advisories_of_both(move, targets_, subjects());
      compare_server_checks(outcomes, subjects(), move);
      report_migrations(migrations[move.to - 1].get(), subjects(), move);
      if (counts_change(move.report)) {
        move.report.attempt("How far counts move", [&] {
          move.shifts = measure_shifts(*subjects()[kFrom].target, *subjects()[move.to].target,
                                       options_.seed, options_.timeout);
        });
      }
    }
    if (!options_.data.name.empty()) {
      common_.attempt("Your own keys", [&] {
        audit_user_data(runner_.clone(), data, options_.data, options_.most_keys, moves_,
                        progress_);
      });
    }
  }

  Audit conclude(const Baseline& baseline, const std::string& data) && {
    for (Move& move : moves_) {
      Report& report = move.report;
      report.take_in(common_);
      report.targets = targets_;
      report.threshold = options_.fail_on;
      report.seed = options_.seed;
      record_coverage(move, subjects(), survey_.tally());
      report_configuration(configuration_, subjects(), move);
    }
    measure_exposure();
    for (Move& move : moves_) {
      Report& report = move.report;
      add_remedies(move, subjects(), data);
      report.settle(baseline);
      give_answers(move, subjects(), survey_.tally());
      add_error_plot(report, errors_, false);
      for (const auto& [shifts, title, noun] :
           {std::tuple(&move.shifts, "How far counts move", "counts"),
            {&move.own_shifts, "How far the counts of your keys move", "keys"}}) {
        if (shifts->any()) {
          report.tables.push_back(shifts->table(title, noun));
        }
      }
      decide(move, subjects(), scope());
    }
    const std::size_t best = best_of(moves_);
    if (moves_.size() > 1) {
      compare_candidates(moves_, best, subjects());
    }
    moves_[best].report.seconds = seconds_since(start_);
    return {std::move(moves_), best, std::move(configuration_)};
  }

 private:
  [[nodiscard]] const std::vector<Subject>& subjects() const { return runner_.subjects(); }

  std::vector<Subject> subjects_of(std::vector<std::unique_ptr<Target>> targets) {
    progress_.show("Probing the targets", 0, targets.size());
    const std::vector<std::string> roles = roles_of(targets);
    std::vector<Subject> subjects(targets.size());
    errors_.resize(targets.size());
    in_parallel(targets.size(), options_.jobs, [&](std::size_t i) {
      const hll::Profile& profile = detect_profile(*targets[i], options_.timeout);
      subjects[i] = {std::move(targets[i]), &profile, roles[i]};
      errors_[i] =
          hangs_at_once_ ? Curve{} : error_curve(subjects[i], options_.seed, options_.timeout);
    });
    return subjects;
  }

  // On the side that has the fault, and on the candidate if both have.
  void measure_exposure() {
    progress_.show("Measuring exposure", 0, moves_.size());
    std::deque<ExposureMeter> meters;
    for (std::size_t i = 0; i < subjects().size(); ++i) {
      meters.emplace_back(runner_.clone(), i, configuration_.clients[i]);
    }
    in_parallel(moves_.size(), options_.jobs, [&](std::size_t i) {
      Move& move = moves_[i];
      for (Finding& finding : move.report.findings) {
        move.report.attempt("What some faults need", [&] {
          meters[finding.change == Change::fixes ? kFrom : move.to].measure(finding);
        });
      }
    });
  }

  [[nodiscard]] std::string scope() const {
    return fmt::format("This covers HyperLogLog alone, under {}. {}",
                       configuration_.origin.empty()
                           ? "the settings with which each server starts (--config takes yours)"
                           : configuration_.origin,
                       options_.data.name.empty()
                           ? "It read none of your keys: --data and hllcheck compare do."
                           : "Your keys were tried too.");
  }

  // Says whether nothing on our side cut it short.
  bool run_cases(bool stops_early) {
    const Generator generator(options_.seed, options_.random_cases, options_.sweeps);
    const std::size_t jobs = all_ours_ ? options_.jobs : 1;
    std::vector<Reproduction> once = triage_set_up(runner_, common_);
    const bool ran = common_.attempt("The rest of the cases", [&] {
      survey_.run(runner_, generator, jobs, progress_, stops_early);
    });
    std::vector<Reproduction> found =
        triage_cases(runner_, those_reported(survey_.observations(), moves_.size()), common_,
                     {jobs, &generator, &progress_});
    found.insert(found.end(), once.begin(), once.end());
    for (Move& move : moves_) {
      classify(runner_, found, move);
    }
    return ran;
  }

  const AuditOptions& options_;
  Progress& progress_;
  Clock::time_point start_ = Clock::now();
  /// What holds for every move.
  Results common_;
  Configuration configuration_;
  bool hangs_at_once_;
  std::vector<Curve> errors_;
  CaseRunner runner_;
  std::vector<Move> moves_;
  bool all_ours_ = true;
  std::vector<TargetReport> targets_;
  Survey survey_;
};

}  // namespace

Audit audit(std::vector<std::unique_ptr<Target>> targets, const AuditOptions& options,
            const Baseline& baseline, Progress& progress) {
  for (const std::unique_ptr<Target>& target : targets) {
    if (options.advisories.probes) {
      require_safe_to_probe(target->facts());
    }
    if (!options.data.name.empty() && !target->facts().is_ours) {
      throw InputError(
          "--data loads your values into each version, so all must be servers that hllcheck "
          "starts");
    }
  }
  const DataSource data =
      options.data.name.empty() ? DataSource() : open_source(options.data, progress);
  AuditRun run(std::move(targets), options, progress);
  run.examine(data);
  return std::move(run).conclude(baseline, data ? data->about.name : "");
}

}  // namespace hllcheck
