#include "fuzz/campaign/corpus_checks.hpp"

#include "harness/base/text.hpp"
#include "harness/case/case_file.hpp"
#include "harness/generate/generator.hpp"
#include "harness/system/parallel.hpp"
#include "harness/triage/own_code.hpp"

namespace hllcheck::fuzz {
namespace {

constexpr std::size_t kFirstCostTries = 1000;
constexpr std::size_t kCostTriesForASecond = 100;
constexpr Extent kLargestChecked{200'000, 5000};

// A setting holds for one server only, and PFDEBUG is not for scripts or replicas. Empty if it is
// too large.
Case fit_for_circumstances(Case source) {
  source = without_command(without_command(std::move(source), "CONFIG"), "PFDEBUG");
  const Extent extent = extent_of(source);
  return extent.bytes <= kLargestChecked.bytes && extent.arguments <= kLargestChecked.arguments
             ? source
             : Case{};
}

}  // namespace

const std::vector<Case>& CorpusChecks::corpus() {
  const auto add = [&](const Case& source) {
    if (Case plain = plain_form(setup_.runner, source);
        !plain.steps.empty() && extent_of(plain).bytes <= 4 * kLargestChecked.bytes) {
      corpus_.push_back(std::move(plain));
    }
  };
  // Earlier findings about cost or uninitialised memory can only be reproduced by these checks.
  for (const fs::path& file : setup_.judge.not_seen_again()) {
    if (read_.insert(file).second) {
      add(read_case(read_text(file), file.string()).content);
    }
  }
  for (const FuzzTarget* target : setup_.fuzz_targets) {
    for (const fs::path& file : target->space == nullptr
                                    ? std::vector<fs::path>()
                                    : files_in(setup_.folder.corpus(*target))) {
      if (const auto source =
              read_.insert(file).second ? target->to_case(read_input(file)) : nullptr) {
        add(*source);
      }
    }
  }
  return corpus_;
}

InitialisationCheck* CorpusChecks::initialisation() {
  if (!initialisation_ && setup_.code != nullptr) {
    initialisation_ = try_initialisation_check(*setup_.code, setup_.runner.subjects()[0],
                                               setup_.options.timeout, of_initialisation_);
  }
  return initialisation_ ? initialisation_->get() : nullptr;
}

void CorpusChecks::check_initialisation(std::span<const Case> cases) {
  InitialisationCheck* const check = initialisation();
  if (check == nullptr) {
    return;
  }
  checked_for_initialisation_ += check->run(filtered(cases, [&](const Case& one) {
    return !setup_.judge.would_repeat_a_crash(setup_.runner.prepare(one));
  }));
  Results found;
  found.findings = check->take_findings(of_initialisation_);
  found.settle();
  if (setup_.base != nullptr) {
    take_known_uninitialised(found, *setup_.base, check->subject(), setup_.options);
  }
  for (Finding& finding : std::exchange(found.findings, {})) {
    setup_.judge.sightings().add(std::move(finding));
  }
  extend(of_initialisation_.known, found.known);
  of_initialisation_.take_in(std::move(found));
}

// Some circumstances wait for a disk or a clock at each command, so each set has only so long.
void CorpusChecks::run_in(Circumstances wanted, std::span<const Case> cases) {
  CaseRunner runner = setup_.runner.clone();
  const SkippedCircumstances lacking = runner.arrange(wanted);
  const Deadline deadline = after(std::chrono::seconds(3 + setup_.options.seconds / 30));
  std::size_t ran = 0;
  auto one = cases.begin();
  for (; one != cases.end() && !wanted.empty() && Clock::now() < deadline &&
         !setup_.judge.has_seen_enough();
       ++one) {
    const Case source{fit_for_circumstances(*one).steps, wanted};
    ran += !source.steps.empty() && setup_.judge.try_in_circumstances(runner, source) ? 1U : 0U;
  }
  const std::lock_guard lock(mutex_);
  run_in_circumstances_ += ran;
  left_for_time_ += Clock::now() < deadline ? 0 : static_cast<std::size_t>(cases.end() - one);
  for (const auto& [circumstance, skip_reason] : lacking) {
    of_the_rest_.leave_out("Running the corpus " + phrase_of({circumstance}), skip_reason);
  }
}

void CorpusChecks::run(When when) {
  const bool is_last = when == When::at_the_end;
  const std::size_t early_cost_tries = when == When::before_fuzzing ? 0 : kFirstCostTries;
  const std::span<const Case> all = corpus();
  const std::span<const Case> fresh = all.subspan(std::exchange(checked_, all.size()));
  std::vector<std::pair<std::string, std::function<void()>>> checks;
  if (setup_.base_code != nullptr && setup_.executables.in_process()) {
    checks.emplace_back("The performance of the change", [&] {
      (costs_ ? *costs_ : costs_.emplace(setup_))
          .search(fresh,
                  is_last ? kCostTriesForASecond * setup_.options.seconds : early_cost_tries);
    });
  }
  const bool are_servers = setup_.runner.all_have(Feature::keyspace);
  if (are_servers && (setup_.code != nullptr || setup_.options.only.empty())) {
    checks.emplace_back("Replication and client notifications for the inputs in the corpus",
                        [&] { run_in(circumstances_of_effects(), fresh); });
  }
  checks.emplace_back("The use of uninitialised memory", [&] { check_initialisation(fresh); });
  Random random(setup_.options.seed);
  const std::vector<Circumstances> combinations =
      are_servers && is_last && setup_.options.only.empty() ? draw_combinations(random)
                                                            : std::vector<Circumstances>();
  // Each input runs in one of them, and another seed gives it another.
  std::vector<std::vector<Case>> shares(combinations.size());
  for (const Case& source : shares.empty() ? std::span<const Case>() : all) {
    shares[random.below(shares.size())].push_back(source);
  }
  // The first ones hold the clusters, which take longest to come up.
  for (std::size_t at = combinations.size(); at-- > 0;) {
    checks.emplace_back("The corpus in different circumstances, such as a cluster or a script",
                        [&, at] { run_in(combinations[at], shares[at]); });
  }
  std::atomic<std::size_t> done{0};
  in_parallel(all.empty() ? 0 : checks.size(), setup_.options.jobs, [&](std::size_t i) {
    setup_.options.progress->show("Checking the corpus", done++, checks.size());
    if (Results trouble;
        !setup_.judge.has_seen_enough() && !trouble.attempt(checks[i].first, checks[i].second)) {
      const std::lock_guard lock(mutex_);
      of_the_rest_.take_in(std::move(trouble));
    }
  });
}

void CorpusChecks::conclude(Report& report) {
  if (std::ranges::any_of(report.findings, may_be_of_uninitialised_memory)) {
    report.attempt("The use of uninitialised memory", [&] {
      if (InitialisationCheck* const check = initialisation()) {
        check->explain(report);
      }
    });
  }
  if (costs_) {
    costs_->add_costs(report);
  } else if (setup_.base != nullptr &&
             (setup_.base_code == nullptr || !setup_.executables.in_process())) {
    report.leave_out("The performance of the change, and the coverage of the changed lines",
                     "to measure these, the target and the base must both be source: or both be "
                     "library: targets, without --live",
                     false);
  }
  report.take_in(of_initialisation_);
  report.take_in(of_the_rest_);
  report.counts["checked_for_initialisation"] = checked_for_initialisation_;
  report.counts["run_in_circumstances"] = run_in_circumstances_;
  if (left_for_time_ > 0) {
    report.leave_out(counted(left_for_time_, "input") +
                         " of the corpus under special conditions, such as in a cluster",
                     "the time ran out. Increase --time to run more of them", false);
  }
}

}  // namespace hllcheck::fuzz
